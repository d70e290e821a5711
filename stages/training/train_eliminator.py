"""Trains stage 2, the eliminator, to tell right options from wrong ones over what the filter keeps.

accelerate launch -m stages.training.train_eliminator --train DATA --filter TRAINED \
    --model MODEL --output_dir OUT
"""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
from transformers import set_seed

from stages.chain.case import Case
from stages.chain.eliminator import Eliminator
from stages.chain.wording import read_logic
from stages.question import Question
from stages.scorers.local.backbone import starting_point
from stages.scorers.local.catalogue import SCORERS
from stages.scorers.local.lora import make_trainable
from stages.scorers.local.prompts import PromptBuilder
from stages.settings import QuestionKind
from stages.training.calibration import settling_threshold, sparing_threshold, tradeoff
from stages.training.examples import Example, ExamplesOf, as_the_recipe_reads, option_examples
from stages.training.fitting import Fitting, Labelled, option_labels
from stages.training.launch import open_run, push_run
from stages.training.learning import load_trained, make_datasets, pretrain, save_trained
from stages.training.outcome import save_run
from stages.training.plan import ready_stage
from stages.training.run import Run
from stages.training.trainer import Collator, Resumable, ScorerTrainer, accuracy


def main(argv: Sequence[str] | Run) -> int:
    """Train the eliminator, from a command line or as one step of the run that `stages train` opened."""
    # 1. The arguments: a recipe and its flags, checked against the data and the models.
    with open_run(argv, alone="eliminator") as run:
        recipe, plan = run.arguments.recipe.eliminator, run.plans["eliminator"]
        assert recipe is not None

        if recipe.trains and not plan.is_trained():
            # 2. The tokenizer, and the model with its head and any LoRA adapter.
            set_seed(plan.arguments().seed)
            checkpoint, new_weights = starting_point(plan.backbone, plan.scorer)
            checkpoint.model = make_trainable(checkpoint.model, new_weights, recipe)

            # 3. The examples: every option, over the sentences that the filter keeps.
            scorer = SCORERS[plan.scorer.kind](checkpoint, plan.scorer)
            eliminator, earlier = Eliminator(scorer, plan.with_fixed_rules()), run.stages
            examples_of: ExamplesOf = partial(examples, eliminator)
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

        # 5. The rule, fitted on the held-out questions: a calibration, then the threshold for dropping.
        stage = Eliminator(*load_trained(run, plan)) if recipe.trains else ready_stage(plan)
        if recipe.fits:
            fitting = Fitting(run, plan, stage)
            for kind, labelled in fitting.held_out().items():
                fitting.calibrate_options(kind, labelled)
                choose_threshold(fitting, kind, labelled, recipe.fit.spare)
                if recipe.fit.settle is not None and kind == "select_one":
                    choose_accept(fitting, labelled, recipe.fit.settle)
            fitting.finish()
        run.stages.append(stage)

        # 6. Saving and pushing, which in a whole pipeline are left to its last stage.
        if run.has_all_stages:
            save_run(run)
            push_run(run.arguments)
    return 0


def examples(eliminator: Eliminator, question: Question, case: Case) -> list[Example]:
    return option_examples(eliminator, case, case.survivors, question.answers or ())


def choose_threshold(fitting: Fitting, kind: QuestionKind, labelled: Labelled, spare: float) -> None:
    """Drops all that it can while sparing that share of right options. A fixed count needs no threshold."""
    rule, labels = getattr(fitting.stage.settings, kind), option_labels(labelled, "eliminator")
    scores = np.concatenate(
        [_at_stake(case.probabilities["eliminator"], rule.min_options) for _, case in labelled]
    )
    fitting.set_rule(
        kind, labelled, threshold=0.0 if rule.drop else sparing_threshold(scores[labels == 1], spare)
    )

    survived = np.array(
        [index in case.survivors for _, case in labelled for index in case.logits["eliminator"]]
    )
    dropped, spared = 1 - survived.mean(), survived[labels == 1].mean() if labels.any() else 1.0
    fitting.record(kind, options_dropped=dropped, right_options_spared=spared)
    curve = tradeoff(scores, labels)
    points = {"in use": (dropped, spared)}
    fitting.draw(kind, ("options dropped", 1 - curve.kept), ("right options spared", curve.recall), points)


def choose_accept(fitting: Fitting, labelled: Labelled, settle: float) -> None:
    """Settles as many select-one questions as it can, while that share of them is right."""
    defers_logic = fitting.stage.settings.select_one.defers_logic
    chances = [
        (question, case.probabilities["eliminator"])
        for question, case in labelled
        if not (defers_logic and read_logic(question))
    ]
    scores = np.array([max(own.values()) for _, own in chances])
    right = np.array([max(own, key=own.__getitem__) in (q.answers or ()) for q, own in chances], dtype=int)
    fitting.set_rule("select_one", labelled, accept=settling_threshold(scores, right, settle))
    fitting.record("select_one", settled=sum(bool(case.accepted) for _, case in labelled) / len(labelled))


def _at_stake(probabilities: dict[int, float], always_spared: int) -> np.ndarray:
    """The scores that a threshold meets: the best few count as 1, since they are always spared."""
    scores = np.array(list(probabilities.values()))
    scores[np.argsort(-scores, kind="stable")[:always_spared]] = 1.0
    return scores


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
