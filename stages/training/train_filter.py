"""Trains stage 1, the context filter, on evidence labels or on answer spans.

accelerate launch -m stages.training.train_filter --train multirc:train --model MODEL --output_dir OUT
"""

import sys
from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from transformers import set_seed

from stages.chain.case import Case
from stages.chain.context_filter import ContextFilter, sentence_request
from stages.chain.retrieval import lexical_scores
from stages.question import Question
from stages.scorers.local.backbone import starting_point
from stages.scorers.local.lora import make_trainable
from stages.scorers.local.prompts import PromptBuilder
from stages.settings import QuestionKind
from stages.training.calibration import fit_sigmoid, ranking_skill, tradeoff
from stages.training.data import gold_sentences
from stages.training.examples import Example
from stages.training.fitting import Fitting, Labelled
from stages.training.launch import open_run, push_run
from stages.training.learning import load_trained, make_datasets, pretrain, save_trained
from stages.training.outcome import save_run
from stages.training.plan import ready_stage
from stages.training.recipe import QUESTION_KINDS, FilterFit
from stages.training.run import Run
from stages.training.trainer import Collator, Resumable, ScorerTrainer, accuracy


def main(argv: Sequence[str] | Run) -> int:
    """Train the filter, from a command line or as one step of the run that `stages train` opened."""
    # 1. The arguments: a recipe and its flags, checked against the data and the models.
    with open_run(argv, alone="filter") as run:
        recipe, plan = run.arguments.recipe.filter, run.plans["filter"]
        assert recipe is not None

        if recipe.trains and not plan.is_trained():
            # 2. The tokenizer, and the model with its head and any LoRA adapter.
            set_seed(plan.arguments().seed)
            checkpoint, new_weights = starting_point(plan.backbone, plan.scorer)
            checkpoint.model = make_trainable(checkpoint.model, new_weights, recipe)

            # 3. The examples: evidence against the other sentences of the passage, or of the shortlist.
            earlier = [ContextFilter(None, plan.with_fixed_rules(), plan.retriever)]  # it only shortlists
            notes = pretrain(run, plan, checkpoint, earlier, examples)
            train_dataset, eval_dataset = make_datasets(run, plan, earlier, examples)

            # 4. Training.
            trainer = ScorerTrainer(
                plan,
                model=checkpoint.model,
                args=plan.arguments(),
                train_dataset=train_dataset,
                eval_dataset=eval_dataset,
                data_collator=Collator(PromptBuilder(checkpoint.tokenizer, plan.scorer)),
                compute_metrics=accuracy,
                callbacks=[Resumable()],
            )
            trainer.train(resume_from_checkpoint=run.last_snapshot(trainer.args))
            save_trained(trainer, checkpoint, notes)

        # 5. The rule, fitted on the held-out questions: a calibration, then the threshold for keeping.
        stage = (
            ContextFilter(*load_trained(run, plan), plan.retriever) if recipe.trains else ready_stage(plan)
        )
        if recipe.fits:
            fitting = Fitting(run, plan, stage)
            fitted = {
                kind: calibrate(fitting, kind, labelled, recipe.fit)
                for kind, labelled in with_evidence(fitting).items()
            }
            for kind, labelled in with_evidence(fitting).items():  # again, as new weights change the logits
                fitted[kind]["threshold"] = choose_threshold(fitting, kind, labelled, recipe.fit)
            # Relevance is the same for both kinds of question, so one's fit can stand in for the other's.
            for kind in QUESTION_KINDS:
                if kind in fitted or (fitted and kind not in stage.settings.fitted_for):
                    fitting.set_rule(kind, [], **fitted.get(kind, next(iter(fitted.values()))))
            fitting.finish()
        run.stages.append(stage)

        # 6. Saving and pushing, which in a whole pipeline are left to its last stage.
        if run.has_all_stages:
            save_run(run)
            push_run(run.arguments)
    return 0


def examples(question: Question, case: Case) -> list[Example]:
    gold = gold_sentences(question, case.context)
    return [
        Example(sentence_request(case.question, case.context.sentences[index].text), (int(index in gold),))
        for index in (sorted({*case.logits["filter"], *gold}) if gold else ())
    ]


def with_evidence(fitting: Fitting) -> dict[QuestionKind, Labelled]:
    by_kind = {
        kind: [(question, case) for question, case in labelled if gold_sentences(question, case.context)]
        for kind, labelled in fitting.held_out().items()
    }
    return {kind: labelled for kind, labelled in by_kind.items() if labelled}


def calibrate(fitting: Fitting, kind: QuestionKind, labelled: Labelled, fit: FilterFit) -> dict[str, float]:
    """Fits the scale and bias, and with `fit.weights` the weights that the recipe leaves open."""
    rule = getattr(fitting.stage.settings, kind)
    rows = [
        (number, case, index) for number, (_, case) in enumerate(labelled) for index in case.logits["filter"]
    ]
    logits = np.array([case.logits["filter"][index] for _, case, index in rows])
    open_weights = {"lexical_weight", "retrieval_weight", "neighbour_weight"} if fit.weights else set()
    open_weights -= set(fitting.plan.recipe.fixed(kind))
    scores = _side_scores(fitting.stage, labelled, open_weights)
    for name, values in scores.items():
        logits = logits - getattr(rule, name) * values  # leaves the model's own logit
    place = {
        (number, index): row for row, (number, case, index) in enumerate(rows) if case.context.kind == "prose"
    }
    before, after = (np.array([place.get((n, index + step), -1) for n, _, index in rows]) for step in (-1, 1))
    fits_neighbours = "neighbour_weight" in open_weights and bool(place)

    def fused(scale: float, bias: float, weights: np.ndarray) -> np.ndarray:
        side = sum(weight * values for weight, values in zip(weights, scores.values(), strict=False))
        own = scale * logits + bias + side
        chances = np.append(expit(own), 0.0)  # row -1 is the neighbour that isn't there
        weight = weights[-1] if fits_neighbours else rule.neighbour_weight
        return own + weight * np.maximum(chances[before], chances[after])

    scale, bias, weights = fit_sigmoid(fused, _labels(labelled), len(scores) + fits_neighbours)
    fitted = {"scale": scale, "bias": bias}
    fitted |= {name: weight / scale for name, weight in zip(scores, weights, strict=False)}
    fitted |= {"neighbour_weight": weights[-1]} if fits_neighbours else {}
    fitting.set_rule(kind, [], **fitted)
    return fitted


def choose_threshold(fitting: Fitting, kind: QuestionKind, labelled: Labelled, fit: FilterFit) -> float:
    """Records both points of the precision-recall curve, and returns the one that the recipe asks for."""
    relevance = np.array([score for _, case in labelled for score in case.probabilities["filter"].values()])
    labels = _labels(labelled)
    fitting.record_skill(kind, "auc", *ranking_skill(relevance, labels))
    curve = tradeoff(relevance, labels)
    points = {"precision": curve.at_precision(fit.precision), "recall": curve.at_recall(fit.recall)}
    for name, at in points.items():
        figures = {"threshold": curve.thresholds, "precision": curve.precision, "recall": curve.recall}
        fitting.record(kind, **{f"{name}_point_{figure}": values[at] for figure, values in figures.items()})
    named = {
        f"{name} point, {curve.thresholds[at]:.2f}": (curve.recall[at], curve.precision[at])
        for name, at in points.items()
    }
    fitting.draw(kind, ("recall of the evidence", curve.recall), ("precision", curve.precision), named)
    # With none of the evidence on the shortlists there is no curve, and nothing is dropped.
    return float(curve.thresholds[points[fit.point]]) if labels.any() else 0.0


def _labels(labelled: Labelled) -> np.ndarray:
    golds = ((gold_sentences(question, case.context), case) for question, case in labelled)
    return np.array([int(index in gold) for gold, case in golds for index in case.logits["filter"]])


def _side_scores(stage: ContextFilter, labelled: Labelled, names: set[str]) -> dict[str, np.ndarray]:
    """For each named weight, the sentences' scores that it multiplies, unless all of those are 0."""
    columns: dict[str, list[float]] = {"lexical_weight": [], "retrieval_weight": []}
    for _, case in labelled if names else ():
        (shortlist,) = stage.retriever.shortlists([case.question], case.context)
        nothing = [0.0] * len(case.logits["filter"])
        terms = stage.retriever.settings.terms
        columns["lexical_weight"] += (
            nothing if shortlist else lexical_scores(case.question, case.context, terms).tolist()
        )
        columns["retrieval_weight"] += shortlist.values() if shortlist else nothing
    return {name: np.array(values) for name, values in columns.items() if name in names and any(values)}


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
