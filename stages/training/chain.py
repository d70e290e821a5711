"""Carries out an order: checks everything, takes the folder, trains the stages in turn and saves them."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import transformers

from stages.errors import InputError, notice
from stages.training import processes, train_answerer, train_eliminator, train_filter
from stages.training.arguments import training_arguments
from stages.training.flags import Order
from stages.training.folder import RunFolder, write_text
from stages.training.outcome import save_outcome, score_pipeline, summary_lines
from stages.training.plan import plan_data, plan_models, ready_stage
from stages.training.resuming import is_whole
from stages.training.run import Run

_SCRIPTS = {"filter": train_filter, "eliminator": train_eliminator, "answerer": train_answerer}


def carry_out(order: Order) -> list[str]:
    """Returns the lines that sum up the result."""
    folder = RunFolder(order.output_dir)
    with ExitStack() as cleanup:
        cleanup.callback(processes.leave)
        cleanup.enter_context(_without_loading_bars())
        device = training_arguments(order.recipe.training, folder.work).device
        cache = Path(order.cache_dir).expanduser() if order.cache_dir else folder.work / "cache"
        run = Run(device, cache, _chosen_checkpoint(order, folder))
        data, plans = plan_data(order.recipe, folder.work)
        plan_models(plans, device, Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        settings = {"processes": processes.count(), "alone": order.alone}
        _take_folder(
            order, folder, settings | {role: plan.identity() for role, plan in plans.items()}, cleanup
        )

        stages: list[Any] = []
        for role, plan in plans.items():
            stages.append(
                _SCRIPTS[role].train(run, plan, list(stages)) if plan.recipe.fits else ready_stage(plan)
            )

        scores = {} if order.alone else score_pipeline(run, stages, data)
        kept = stages[-1:] if order.alone else stages
        processes.on_first(lambda: save_outcome(order, run, kept, data, scores))
    return summary_lines(scores)


def _take_folder(order: Order, folder: RunFolder, settings: dict[str, Any], cleanup: ExitStack) -> None:
    if any(other != settings for other in processes.from_all(settings)):
        raise InputError("the processes see different data, models or flags; give every machine the same")

    def take() -> str:
        cleanup.callback(folder.lock().release)
        folder.check_free(order.overwrite)
        if folder.begin(settings, order.overwrite):
            notice(f"going on with the unfinished run in {folder.path}")
        write_text(folder.work / "launch", launch := uuid.uuid4().hex)
        return launch

    launch, sign = processes.on_first(take), folder.work / "launch"
    if not all(processes.from_all(sign.is_file() and sign.read_text(encoding="utf-8") == launch)):
        raise InputError(
            f"the machines don't share {folder.path}; put --output_dir on a file system that all see"
        )


def _chosen_checkpoint(order: Order, folder: RunFolder) -> Path | None:
    if order.checkpoint is None:
        return None
    if not (is_whole(order.checkpoint) and folder.work.resolve() in order.checkpoint.resolve().parents):
        raise InputError(
            f"{order.checkpoint} is not a whole checkpoint of the run in {folder.path}; "
            "leave out --resume_from_checkpoint, and the run goes on from its newest"
        )
    return order.checkpoint


@contextmanager
def _without_loading_bars() -> Iterator[None]:
    shown = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            transformers.logging.enable_progress_bar()
