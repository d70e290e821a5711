"""A `Trainer` for scorers: one loss for both heads and both kinds of question, with any option counts."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_pt_utils import get_length_grouped_indices

from stages.errors import notice
from stages.processes import from_all, is_first_process
from stages.scorers.local.batching import pad_rows
from stages.scorers.local.prompts import PromptBuilder
from stages.scorers.local.training_step import (
    LABEL_READS,
    candidate_logits,
    hold_frozen_weights_in_bfloat16,
    label_reads,
    speed_up,
)
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings
from stages.training.arguments import data_seed
from stages.training.data import digest
from stages.training.examples import CHARACTERS_PER_TOKEN, Example
from stages.training.folder import WHOLE
from stages.training.plan import Plan

_NO_LABEL = -100  # what the Trainer pads with


@dataclass
class Collator:
    """Tokenizes examples with any option counts as one batch. `sizes` counts each label's candidates."""

    prompts: PromptBuilder

    # A spawned data loader worker gets a pickled collator, and the builder's cache can't be pickled.
    def __getstate__(self) -> tuple[Any, ScorerSettings]:
        return self.prompts.tokenizer, self.prompts.settings

    def __setstate__(self, state: tuple[Any, ScorerSettings]) -> None:
        self.prompts = PromptBuilder(*state)

    def __call__(self, examples: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        requests = (
            Request(e["context"], e["question"], tuple(e["candidates"]), e["multi"]) for e in examples
        )
        encodings = [self.prompts.encode(request) for request in requests]
        rows = [row for encoding in encodings for row in encoding.rows]
        labels = [torch.tensor(example["labels"]) for example in examples]
        sizes = [len(e["candidates"]) // len(e["labels"]) for e in examples for _ in e["labels"]]
        batch = pad_rows(rows, self.prompts.tokenizer.pad_token_id or 0) | {
            "sizes": torch.tensor(sizes),
            "labels": pad_sequence(labels, batch_first=True, padding_value=_NO_LABEL),
        }
        if self.prompts.settings.kind == "seq2seq":
            batch[LABEL_READS] = label_reads(
                self.prompts, encodings, [len(e["candidates"]) for e in examples]
            )
        if "targets" in examples[0]:
            batch["targets"] = torch.tensor([target for e in examples for target in e["targets"]])
        return batch


class ScorerTrainer(Trainer):
    """Trains one stage's model. It takes the stage's `plan`, then the arguments of a plain `Trainer`."""

    def __init__(self, plan: Plan, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.plan, self.seconds = plan, 0.0
        speed_up(self.model, self.args)
        if self.args.bf16 and self.args.device.type == "cpu" and plan.saves_adapter:
            hold_frozen_weights_in_bfloat16(self.model)
        # The loss below is a mean over its own batch, which the Trainer has to scale when it accumulates.
        self.model_accepts_loss_kwargs = self.loss_is_scaled_for_ga = False
        if self.args.batch_eval_metrics:
            self.compute_metrics = None  # `accuracy` takes all batches at once

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        phase = "training" if Path(str(self.args.output_dir)) == self.plan.folder else "pretraining"
        start = f", from {Path(resume_from_checkpoint).name}" if resume_from_checkpoint else ""
        notice(
            f"{phase} the {self.plan.role} on {self.example_count:,} examples, "
            f"world size {self.args.world_size}{start}"
        )
        started = time.monotonic()
        with redirect_stdout(sys.stderr):  # the Trainer prints its progress
            output = super().train(resume_from_checkpoint, *args, **kwargs)
        self.seconds = time.monotonic() - started
        return output

    def release_memory(self) -> None:
        """Frees the optimizer's state, which is twice the size of the weights that learnt."""
        self.optimizer = self.lr_scheduler = self.callback_handler.optimizer = None
        self.callback_handler.lr_scheduler = None
        self.accelerator.free_memory()

    @property
    def example_count(self) -> int:
        dataset: Any = self.train_dataset
        return len(dataset)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        rows = {name: tensor for name, tensor in inputs.items() if name not in ("sizes", "labels", "targets")}
        logits = candidate_logits(self.model, model, rows, self.plan.scorer, self.plan.recipe.tokens_per_pass)
        # A lone candidate competes with a logit of 0, which makes the softmax its sigmoid.
        sizes, labelled = inputs["sizes"].tolist(), inputs["labels"] != _NO_LABEL
        choices = [
            torch.cat([own.new_zeros(1), own]) if len(own) == 1 else own
            for own in logits.float().split(sizes)
        ]
        wanted = inputs["labels"][labelled]
        if "targets" in inputs:
            wanted = [
                torch.cat([1 - own, own]) if len(own) == 1 else own for own in inputs["targets"].split(sizes)
            ]
        losses = [
            torch.nn.functional.cross_entropy(own, label, label_smoothing=self.args.label_smoothing_factor)
            for own, label in zip(choices, wanted, strict=True)
        ]
        loss = torch.stack(losses).mean()
        if not return_outputs:
            return loss
        chosen = torch.stack([own.argmax() for own in choices])
        return loss, {"predictions": inputs["labels"].masked_scatter(labelled, chosen)}

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        strategy = self.args.train_sampling_strategy
        if strategy not in ("random", "group_by_length"):
            return super()._get_train_sampler(train_dataset)
        dataset: Any = self.train_dataset if train_dataset is None else train_dataset
        step_size = self.args.train_batch_size * self.args.gradient_accumulation_steps
        return _EpochSampler(
            list(dataset[self.args.length_column_name]),
            step_size if strategy == "group_by_length" else None,
            lambda: data_seed(self.args) * 1000 + int(self.state.epoch or 0),
        )


class Resumable(TrainerCallback):
    """Lets a killed run end with the weights of an unbroken one."""

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Dropout depends on the step alone, not on how much was drawn since the process started.
        torch.manual_seed(int(digest([args.seed, state.global_step, args.process_index])[:15], 16))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step >= state.max_steps and not args.load_best_model_at_end:
            control.should_save = False  # the weights are about to be saved anyway

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        from_all(None)  # every process has written its part
        # Resumed at its very end, the Trainer would take one step too many.
        if is_first_process() and state.global_step < state.max_steps and not args.save_only_model:
            Path(args.output_dir, f"checkpoint-{state.global_step}", WHOLE).touch()


@dataclass
class _EpochSampler(torch.utils.data.Sampler[int]):
    """Orders the examples by the seed and the epoch alone, so a resumed run meets them in the same order."""

    lengths: list[int]
    group_size: int | None
    seed: Callable[[], int]

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed())
        if self.group_size is None:
            return iter(torch.randperm(len(self), generator=generator).tolist())
        return iter(get_length_grouped_indices(self.lengths, self.group_size, generator=generator))


def as_dataset(
    examples: Sequence[Example], settings: ScorerSettings, arguments: TrainingArguments
) -> Dataset:
    """Keeps examples as text, since RACE's tokens would not fit in memory, with a length to group by."""

    def length(request: Request) -> int:
        options = [len(candidate) for candidate in request.candidates]
        characters = len(request.context) + len(request.question)
        lists_all = settings.shared_context or (settings.select_one.lists_options and not request.multi)
        characters += sum(options) if lists_all else max(options)
        return min(settings.max_length, characters // CHARACTERS_PER_TOKEN + 1)

    rows = [
        asdict(e.request) | {"labels": list(e.labels), arguments.length_column_name: length(e.request)}
        for e in examples
    ]
    if any(example.targets for example in examples):
        rows = [row | {"targets": _targets(example)} for row, example in zip(rows, examples, strict=True)]
    return Dataset.from_list(rows)


def _targets(example: Example) -> list[float]:
    """An example that the teacher did not see has its key alone."""
    if example.targets or example.request.multi:
        return [float(target) for target in example.targets or example.labels]
    return [float(position in example.labels) for position in range(len(example.request.candidates))]


def accuracy(evaluated: Any) -> dict[str, float]:
    chosen, labels = (
        np.concatenate(list(parts), axis=None) for parts in (evaluated.predictions, evaluated.label_ids)
    )
    return {"accuracy": float((chosen == labels)[labels != _NO_LABEL].mean())}
