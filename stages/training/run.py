"""What the three scripts share during one run, and all that is checked before the first of them trains."""

import tempfile
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
import transformers

from stages.errors import InputError, notice
from stages.hub.access import check_can_push
from stages.processes import from_all, leave_group, on_first, process_count
from stages.settings import Role
from stages.training.arguments import training_arguments
from stages.training.comparison import Baseline, score_baseline
from stages.training.curves import Curve
from stages.training.data import Data
from stages.training.duration import announce_duration
from stages.training.flags import RunArguments
from stages.training.folder import RunFolder, last_snapshot, write_text
from stages.training.plan import Plan, plan_data, plan_models, plan_teacher, ready_stage
from stages.training.teaching import Teacher


@dataclass
class Run:
    """A run in progress. Each script adds its stage to `stages` once that is trained and fitted."""

    arguments: RunArguments
    device: torch.device
    cache: Path
    data: Data
    plans: dict[Role, Plan]
    stages: list[Any] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    baseline: Baseline | None = None

    @property
    def has_all_stages(self) -> bool:
        return len(self.stages) == len(self.plans)

    def last_snapshot(self, args: transformers.TrainingArguments) -> str | None:
        """Where the Trainer with these arguments goes on, if the run was stopped while it trained."""
        return on_first(lambda: last_snapshot(Path(str(args.output_dir)), self.arguments.snapshot))


def start_run(arguments: RunArguments, cleanup: ExitStack) -> Run:
    """Joins the processes, checks the Hub, the data and the models, and takes the folder until `cleanup`."""
    recipe, folder = arguments.recipe, RunFolder(arguments.output_dir)
    cleanup.callback(leave_group)
    if transformers.logging.is_progress_bar_enabled():
        transformers.logging.disable_progress_bar()
        cleanup.callback(transformers.logging.enable_progress_bar)
    args = training_arguments(recipe.training, folder.work)
    device = args.device
    if args.n_gpu and process_count() == 1 and (gpus := torch.cuda.device_count()) > 1:
        notice(f"this trains on one of {gpus} GPUs; start it with `accelerate launch` to use all")
    if arguments.pushes:
        on_first(lambda: check_can_push(arguments.repo_id))
    data, plans = plan_data(recipe, folder.work)
    plan_models(plans, device, Path(cleanup.enter_context(tempfile.TemporaryDirectory())), recipe.pipeline)
    cache = Path(arguments.cache_dir).expanduser() if arguments.cache_dir else folder.work / "cache"
    if teacher := recipe.teacher and Teacher.load(recipe.teacher, device, cache):
        plan_teacher(plans, teacher, whole_run=arguments.alone is None)
    identity = {"processes": process_count(), "alone": arguments.alone}
    _take_folder(arguments, identity | {role: plan.identity() for role, plan in plans.items()}, cleanup)
    announce_duration(plans, device)

    if teacher:
        data = replace(data, held_out=teacher.with_keys(data.held_out))
        for plan in plans.values():
            if plan.recipe.fits:
                plan.data = replace(plan.data, held_out=teacher.with_keys(plan.data.held_out))
    run = Run(arguments, device, cache, data, plans)
    if arguments.alone:
        run.stages = [ready_stage(plan) for role, plan in plans.items() if role != arguments.alone]
    if recipe.compare_with and data.held_out.keyed_by_teacher:
        notice(f"there will be no comparison with {recipe.compare_with}, which takes questions with keys")
    elif recipe.compare_with:
        # Now, so that this pipeline has left the memory before the models that are trained enter it.
        run.baseline = score_baseline(recipe.compare_with, data.held_out, device, cache)
    return run


def _take_folder(arguments: RunArguments, identity: dict[str, Any], cleanup: ExitStack) -> None:
    folder = RunFolder(arguments.output_dir)
    if any(other != identity for other in from_all(identity)):
        raise InputError("the processes see different data, models or flags; give every machine the same")

    def take() -> str:
        folder.lock(until=cleanup)
        folder.check_free(arguments.overwrite)
        if folder.begin(identity, arguments.overwrite):
            notice(f"going on with the unfinished run in {folder.path}")
        write_text(folder.work / "launch", launch := uuid.uuid4().hex)
        return launch

    launch, sign = on_first(take), folder.work / "launch"
    if not all(from_all(sign.is_file() and sign.read_text(encoding="utf-8") == launch)):
        raise InputError(
            f"the machines don't share {folder.path}; put --output_dir on a file system that all see"
        )
