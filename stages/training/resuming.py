"""What it takes for a killed run to end with the weights of an unbroken one."""

import shutil
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from stages.training import processes
from stages.training.data import digest

_WHOLE = "whole"


class Resumable(TrainerCallback):
    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Dropout depends on the step alone, not on how much was drawn since the process started.
        torch.manual_seed(int(digest([args.seed, state.global_step, args.process_index])[:15], 16))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step >= state.max_steps and not args.load_best_model_at_end:
            control.should_save = False  # the weights are about to be saved anyway

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        processes.from_all(None)  # every process has written its part
        # Resumed at its very end, the Trainer would take one step too many.
        if processes.rank() == 0 and state.global_step < state.max_steps and not args.save_only_model:
            Path(args.output_dir, f"checkpoint-{state.global_step}", _WHOLE).touch()


def last_checkpoint(folder: Path, wanted: Path | None = None) -> str | None:
    """The newest checkpoint that was written to its end, or `wanted` if that is one of them."""
    by_step = sorted(folder.glob("checkpoint-*"), key=lambda path: int(path.name.rpartition("-")[2]))
    whole = [path for path in by_step if is_whole(path)]
    for broken in set(by_step) - set(whole):
        shutil.rmtree(broken)
    chosen = [path for path in whole if wanted and path.resolve() == wanted.resolve()] or whole
    return str(chosen[-1]) if chosen else None


def is_whole(checkpoint: Path) -> bool:
    return (checkpoint / _WHOLE).is_file()
