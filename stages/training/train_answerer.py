"""Trains stage 3, the answerer, on the sentences and options that the earlier stages pass on.

accelerate launch -m stages.training.train_answerer --train DATA --filter TRAINED --eliminator TRAINED \
    --model MODEL --output_dir OUT
"""

import math
import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import logit
from transformers import set_seed

from stages.chain.answerer import Answerer
from stages.chain.case import Case
from stages.chain.wording import read_logic
from stages.evaluation import arithmetic
from stages.question import Question
from stages.scorers.local.backbone import starting_point
from stages.scorers.local.catalogue import SCORERS
from stages.scorers.local.lora import make_trainable
from stages.scorers.local.prompts import PromptBuilder
from stages.settings import QuestionKind
from stages.training.calibration import fit_sigmoid
from stages.training.examples import Example, ExamplesOf, as_the_recipe_reads, option_examples
from stages.training.fitting import Fitting, Labelled, option_labels
from stages.training.launch import open_run, push_run
from stages.training.learning import load_trained, make_datasets, pretrain, save_trained
from stages.training.outcome import save_run
from stages.training.plan import in_role_of, ready_stage
from stages.training.run import Run
from stages.training.trainer import Collator, Resumable, ScorerTrainer, accuracy

_THRESHOLDS = [step / 50 for step in range(1, 50)]
_ELIMINATOR_WEIGHTS = [step / 20 for step in range(21)]
_LEAST_CHANCE = 1e-6
_SUREST = 0.9999  # the answerer clips its probabilities here too
_CONFIDENCE_BINS = 5
_FEWEST_WRONG_OPTIONS = 10


def main(argv: Sequence[str] | Run) -> int:
    """Train the answerer, from a command line or as one step of the run that `stages train` opened."""
    # 1. The arguments: a recipe and its flags, checked against the data and the models.
    with open_run(argv, alone="answerer") as run:
        recipe, plan = run.arguments.recipe.answerer, run.plans["answerer"]
        assert recipe is not None

        if recipe.trains and not plan.is_trained():
            # 2. The tokenizer, and the model with its head and any LoRA adapter.
            set_seed(plan.arguments().seed)
            checkpoint, new_weights = starting_point(plan.backbone, plan.scorer)
            checkpoint.model = make_trainable(checkpoint.model, new_weights, recipe)

            # 3. The examples: the right options and the hardest wrong ones, as earlier stages pass them on.
            scorer = SCORERS[plan.scorer.kind](checkpoint, plan.scorer)
            answerer, earlier = Answerer(scorer, plan.with_fixed_rules()), run.stages
            examples_of: ExamplesOf = partial(examples, answerer, recipe.wrong_per_right)
            notes = pretrain(run, plan, checkpoint, earlier, examples_of)
            examples_of, readers = as_the_recipe_reads(examples_of, earlier, recipe, scorer.count_tokens)
            train_dataset, eval_dataset = make_datasets(run, plan, readers, examples_of)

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

        # 5. The rule, fitted on the held-out questions: a calibration, then the threshold for answering.
        if recipe.same_model:
            stage = in_role_of(plan, run.stages[-1])
        else:
            stage = Answerer(*load_trained(run, plan)) if recipe.trains else ready_stage(plan)
        if recipe.fits:
            fitting = Fitting(run, plan, stage)
            for kind, labelled in fitting.held_out().items():
                calibrate(fitting, kind, labelled)
                if recipe.fit.weights:
                    choose_eliminator_weight(fitting, kind, labelled)
                if kind == "select_all":
                    choose_threshold(fitting, labelled, recipe.fit.metric)
                else:
                    draw_reliability(fitting, labelled)
                if recipe.fit.confidence:
                    fit_confidence(fitting, kind, labelled)
            fitting.finish()
        run.stages.append(stage)

        # 6. Saving and pushing: the whole pipeline, or this stage if the script ran alone.
        save_run(run)
        push_run(run.arguments)
    return 0


def examples(answerer: Answerer, wrong_per_right: float, question: Question, case: Case) -> list[Example]:
    options = options_to_learn_from(question, case, wrong_per_right)
    return option_examples(answerer, case, options, question.answers or ())


def options_to_learn_from(question: Question, case: Case, wrong_per_right: float) -> list[int]:
    """The right options, and the wrong ones that the eliminator finds most plausible.

    An eliminator is too good on the questions that it was trained on: taken at its word, it would leave
    the answerer hardly a wrong option to learn from, though plenty get past it on new questions.
    """
    if "eliminator" not in case.logits:
        return case.survivors
    right, logits = list(question.answers or ()), case.logits["eliminator"]
    wrong = sorted((index for index in logits if index not in right), key=lambda index: -logits[index])
    if question.multi:
        wanted = max(len(set(wrong) & set(case.survivors)), math.ceil(wrong_per_right * len(right)))
    else:
        wanted = len(case.survivors) - 1
    return right + wrong[: max(1, wanted)]


def calibrate(fitting: Fitting, kind: QuestionKind, labelled: Labelled) -> None:
    # Behind an eliminator that leaves hardly a wrong option, calibration would trust anything.
    starved = (option_labels(labelled, "answerer") == 0).sum() < _FEWEST_WRONG_OPTIONS
    asked = fitting.held_out(skip="eliminator")[kind] if starved else labelled
    if getattr(fitting.stage.settings, kind).logic:  # such questions are judged on a scale of their own
        asked = [(question, case) for question, case in asked if not (case.kept and read_logic(question))]
    fitting.calibrate_options(kind, asked)
    fitting.set_rule(kind, labelled)


def choose_eliminator_weight(fitting: Fitting, kind: QuestionKind, labelled: Labelled) -> None:
    """Takes the weight with the least log loss; accuracy would jump about on so few questions."""

    def log_loss(weight: float) -> float:
        fitting.set_rule(kind, labelled, eliminator_weight=weight)
        chances = [
            verdict if index in (question.answers or ()) else 1 - verdict
            for question, case in labelled
            for index, verdict in case.verdicts.items()
            if question.multi or index in (question.answers or ())
        ]
        return -np.log(np.maximum(chances, _LEAST_CHANCE)).sum()

    fitting.set_rule(kind, labelled, eliminator_weight=min(_ELIMINATOR_WEIGHTS, key=log_loss))


def choose_threshold(fitting: Fitting, labelled: Labelled, metric: str) -> None:
    """Take the best threshold for the whole pipeline, nearest to 0.5 if several are equally good."""

    def score(threshold: float) -> float:
        rule = fitting.stage.settings.select_all.model_copy(update={"threshold": threshold})
        for _, case in labelled:
            fitting.stage.decide(case, rule)
        tallies = (
            arithmetic.select_all_tally(case.answers, q.answers or (), len(q.options)) for q, case in labelled
        )
        return arithmetic.select_all_scores(arithmetic.add_up(tallies))[metric]

    scores = {threshold: score(threshold) for threshold in _THRESHOLDS}
    fitting.set_rule("select_all", [], threshold=max(scores, key=lambda t: (scores[t], -abs(t - 0.5))))
    in_use = fitting.stage.settings.select_all.threshold
    reached = score(in_use)
    fitting.record("select_all", **{metric: reached})
    points = {"in use": (in_use, reached)}
    fitting.draw("select_all", ("threshold", _THRESHOLDS), (metric, list(scores.values())), points)


def fit_confidence(fitting: Fitting, kind: QuestionKind, labelled: Labelled) -> None:
    """Fits how often a whole answer is right, by its probability and its support. It comes last."""
    fitting.set_rule(kind, labelled, confidence=None)
    chances = [(case.confidence, 0.5 if case.support is None else case.support) for _, case in labelled]
    answer, support = logit(np.clip(np.array(chances, dtype=float), 1 - _SUREST, _SUREST)).T
    right = np.array([set(case.answers) == set(q.answers or ()) for q, case in labelled], dtype=int)
    scale, bias, (weight,) = fit_sigmoid(lambda a, b, own: a * answer + own[0] * support + b, right, 1)
    fitting.set_rule(kind, labelled, confidence={"scale": scale, "bias": bias, "support_weight": weight})


def draw_reliability(fitting: Fitting, labelled: Labelled) -> None:
    """Draw how often an answer of each score is right, since select-one has no threshold to show."""
    answered = ((case.to_result(), question) for question, case in labelled)
    outcomes = np.array(
        sorted((r.options[r.answers[0]].score, r.answers == list(q.answers or ())) for r, q in answered)
    )
    fitting.record("select_one", accuracy=outcomes[:, 1].mean())
    bins = np.array([part.mean(0) for part in np.array_split(outcomes, min(_CONFIDENCE_BINS, len(outcomes)))])
    fitting.draw("select_one", ("score of the answer", bins[:, 0]), ("share right", bins[:, 1]), {})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
