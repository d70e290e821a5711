"""The steps around a script's Trainer: its datasets, pretraining, and saving and reloading the weights."""

import json
from collections.abc import Sequence
from typing import Any

from datasets import Dataset
from safetensors.torch import load_file, save_file

from stages.cards.metadata import StageMetadata
from stages.chain.rules import StageSettings
from stages.errors import InputError
from stages.files import atomic_path
from stages.processes import on_first, process_count
from stages.scorers.local.catalogue import LocalModels
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.lora import save_weights
from stages.scorers.local.prompts import PromptBuilder
from stages.storage.saving import fingerprint
from stages.training.arguments import chosen_values, data_seed
from stages.training.curves import Curve
from stages.training.data import Split, digest
from stages.training.examples import Example, ExamplesOf, draw_examples, draw_mix
from stages.training.folder import write_text
from stages.training.passing import hashed_fields
from stages.training.plan import Plan
from stages.training.recipe_files import TINY_MODEL
from stages.training.run import Run
from stages.training.teaching import Teacher
from stages.training.trainer import Collator, Resumable, ScorerTrainer, as_dataset

_SHAPES_PRETRAINING = ("model", "lora", "freeze_embeddings", "dropout", "pretrain")
_SHOWN_ON_CARD = {"lora", "freeze_embeddings", "dropout", "evidence_tokens", "context_tokens"}
_TINY_NOTE = "Started from a tiny model with random weights: good for trying things out, and no more."


def make_datasets(
    run: Run, plan: Plan, earlier: Sequence[Any], examples_of: ExamplesOf
) -> tuple[Dataset, Dataset | None]:
    """Make examples of what `earlier` stages pass on: to train on, and to evaluate on if that is asked."""
    arguments = plan.arguments()
    splits = [plan.data.train, *plan.data.mix]
    train = _dataset(run, plan, splits, earlier, examples_of, plan.recipe.max_examples, plan.teacher)
    if arguments.eval_strategy == "no" and not arguments.eval_on_start:
        return train, None
    return train, _dataset(run, plan, [plan.data.held_out], earlier, examples_of, None)


def pretrain(
    run: Run, plan: Plan, checkpoint: Checkpoint, earlier: Sequence[Any], examples_of: ExamplesOf
) -> list[str]:
    """Trains on the recipe's `pretrain` questions, if it has any, and returns a note for the card.

    Stages that pretrain alike share the work through the cache.
    """
    recipe, split, model = plan.recipe.pretrain, plan.pretraining, checkpoint.model
    if recipe is None or split is None:
        return []
    filtered = recipe.filtered or plan.role == "filter"
    before = [stage for stage in earlier if filtered and stage.role == "filter"]
    task = [plan.role == "filter", hashed_fields(plan.scorer), fingerprint(before), process_count()]
    if before and plan.role == "eliminator":
        task.append([plan.with_fixed_rules().rule(multi).token_budget for multi in (True, False)])
    identity = plan.identity()
    folder = run.cache / f"pretrained-{digest([*task, *(identity[key] for key in _SHAPES_PRETRAINING)])[:32]}"

    def save(examples: int) -> None:
        with atomic_path(folder) as staged:
            staged.mkdir()
            learnt = {name: w.detach().cpu() for name, w in model.named_parameters() if w.requires_grad}
            save_file(learnt, staged / "weights.safetensors")
            (staged / "examples").write_text(str(examples), encoding="utf-8")

    if not on_first(folder.is_dir):
        dataset = _dataset(run, plan, [split], before, examples_of, recipe.max_examples)
        trainer = ScorerTrainer(
            plan,
            model=model,
            args=plan.arguments(pretraining=True),
            train_dataset=dataset,
            data_collator=Collator(PromptBuilder(checkpoint.tokenizer, plan.scorer)),
            callbacks=[Resumable()],
        )
        trainer.train(resume_from_checkpoint=run.last_snapshot(trainer.args))
        trainer.release_memory()
        on_first(lambda: save(len(dataset)))
    model.load_state_dict(load_file(folder / "weights.safetensors"), strict=False)
    examples = int((folder / "examples").read_text(encoding="utf-8"))
    return [f"First trained on {examples:,} examples from {split.name}."]


def save_trained(trainer: ScorerTrainer, checkpoint: Checkpoint, notes: list[str]) -> None:
    """Keeps the weights and the log in the run's folder, where a stopped run finds them again."""
    plan = trainer.plan
    log = {
        "facts": _metadata(trainer, notes),
        "seconds": trainer.seconds,
        "history": trainer.state.log_history,
    }
    # All processes take part, as the weights may be spread over them.
    weights = trainer.accelerator.get_state_dict(trainer.model_wrapped)
    trainer.release_memory()

    def save() -> None:
        write_text(plan.folder / "log.json", json.dumps(log, indent=1))
        with atomic_path(plan.folder / "trained") as staged:
            save_weights(checkpoint, weights, plan.backbone, plan.recipe.lora, staged)

    on_first(save)


def load_trained(run: Run, plan: Plan) -> tuple[Any, StageSettings[Any]]:
    """Read the scorer back, so that fitting sees exactly what is published, with its unfitted settings."""
    scorer = LocalModels(run.device, None).scorer(plan.folder / "trained", None, plan.scorer)
    log = json.loads((plan.folder / "log.json").read_text(encoding="utf-8"))
    losses = {entry["step"]: entry["loss"] for entry in log["history"] if "loss" in entry}
    run.curves.append(Curve(plan.role, "training", ("step", list(losses)), ("loss", list(losses.values()))))
    return scorer, plan.with_fixed_rules().model_copy(update={"facts": log["facts"]})


def _dataset(
    run: Run,
    plan: Plan,
    splits: Sequence[Split],
    earlier: Sequence[Any],
    examples_of: ExamplesOf,
    cap: int | None,
    teacher: Teacher | None = None,
) -> Dataset:
    arguments = plan.arguments()

    def draw(split: Split, cap: int | None) -> list[Example]:
        examples = draw_examples(
            split, earlier, examples_of, cap=cap, seed=data_seed(arguments), cache=run.cache, teacher=teacher
        )
        if not examples:
            raise InputError(
                f"{split.name}: gives the {plan.role} no examples; check its labels against its context"
            )
        return examples

    return as_dataset(draw_mix(splits, draw, cap), plan.scorer, arguments)


def _metadata(trainer: ScorerTrainer, notes: list[str]) -> dict[str, Any]:
    plan, arguments = trainer.plan, trainer.args
    origin, recipe = plan.backbone.origin, plan.recipe
    # A value may be the path of a configuration file, which has no place on a card.
    chosen = {k: v for k, v in chosen_values(recipe.training, arguments).items() if "/" not in str(v)}
    chosen |= {
        "learning_rate": arguments.learning_rate,
        "batch_size": trainer.get_total_train_batch_size(arguments),
        "steps": trainer.state.global_step,
        "epochs": round(trainer.state.epoch or 0, 2),
        "seed": arguments.seed,
        "world_size": arguments.world_size,
    }
    chosen |= recipe.model_dump(mode="json", include=_SHOWN_ON_CARD, exclude_none=True)
    if chosen.get("lora", {}).pop("start_from", None):
        notes = [*notes, "Training went on from an earlier adapter; these figures are of this round."]
    if plan.teacher:
        notes = [*notes, f"It also learnt from the scores of the teacher {plan.teacher.name}."]
    if recipe.model == TINY_MODEL:
        notes = [*notes, _TINY_NOTE]
    return StageMetadata(
        base_model=origin.repo if origin else None,
        base_revision=origin.commit if origin else None,
        method="lora" if recipe.lora else "full",
        datasets=[split.name for split in (plan.pretraining, plan.data.train, *plan.data.mix) if split],
        examples=trainer.example_count,
        hyperparameters=chosen,
        notes=notes,
    ).to_json()
