"""Scores the finished pipeline, and writes it down with its card, curves and figures."""

import json
from collections.abc import Iterator
from typing import Any

from stages.cards.metadata import Evaluation, PipelineMetadata
from stages.evaluation import evaluate
from stages.processes import is_first_process, leave_group, on_first, process_count
from stages.scorers.local.lora import is_adapter, make_portable
from stages.storage.saving import save_pipeline
from stages.text import printable
from stages.training.comparison import compare
from stages.training.curves import save_curves
from stages.training.data import Data, Split
from stages.training.folder import CURVES, RECIPE, RESULTS, RunFolder, write_text
from stages.training.passing import pass_through
from stages.training.recipe import Recipe
from stages.training.recipe_files import recipe_text
from stages.training.run import Run

_METRICS = ("accuracy", "em", "em1", "f1m", "f1a")


def save_run(run: Run) -> None:
    """Saves the pipeline, or the one stage of a script that ran alone, and prints how it did."""
    scores = {} if run.arguments.alone else _score(run)
    on_first(lambda: _save(run, scores))
    leave_group()  # the others need not wait for an upload
    if is_first_process():
        lines = [*_summary(scores), f"saved in {run.arguments.output_dir}", *_servers_to_name(run)]
        print(printable("\n".join(lines)), flush=True)


def _servers_to_name(run: Run) -> Iterator[str]:
    for stage in run.stages:
        if model := getattr(stage.scorer, "served_model", None):
            yield (
                "a saved pipeline names no server, so use it with "
                f"--model {run.arguments.output_dir} --{stage.role} http://HOST/v1#{model}"
            )


def _score(run: Run) -> dict[str, Any]:
    """What `stages evaluate --json` gives, for the held-out questions and the reported ones."""
    scores = {}
    for part, split in (("held_out", run.data.held_out), ("report", run.data.report)):
        if split.questions:
            cases = pass_through(run.stages, split.questions, split.context, run.cache)
            results = [case.to_result(trace=True) for case in cases]
            scores[part] = _name_of(split, run.data) | evaluate(split.questions, results)
            if part == "held_out" and run.baseline:
                scores[part]["compared_with"] = compare(run.baseline, split, results)
    return scores


def _save(run: Run, scores: dict[str, Any]) -> None:
    arguments, data = run.arguments, run.data
    folder, recipe = RunFolder(arguments.output_dir), arguments.recipe
    stages = run.stages[-1:] if arguments.alone else run.stages
    hardware = f"{process_count()} x {run.device.type}"
    metadata = PipelineMetadata(
        name=recipe.name if arguments.alone is None else f"{recipe.name} {arguments.alone}",
        description=recipe.description if arguments.alone is None else None,
        recipe=recipe.name,
        license=recipe.license,
        datasets=list(dict.fromkeys(split.name for split in (data.train, *data.mix, data.held_out))),
        evaluations=[_evaluation(summary, hardware) for summary in scores.values()],
        limits=_limits(recipe, scores, data),
    )
    if arguments.pushes:
        for stage in stages:
            make_portable(stage.scorer)
    if run.curves:
        save_curves(run.curves, folder.path / CURVES)
    else:
        (folder.path / CURVES).unlink(missing_ok=True)
    save_pipeline(
        stages,
        folder.path,
        metadata.to_json(),
        link=True,
        overwrite=True,
        flat=arguments.alone is not None,
        served=True,
    )
    figures = {"format_version": 1, "recipe": recipe.name, "hardware": hardware, **scores}
    write_text(
        folder.path / RESULTS,
        json.dumps(figures | {s.role: s.settings.facts for s in stages}, indent=1) + "\n",
    )
    write_text(folder.work / RECIPE, recipe_text(recipe))
    folder.finish(is_adapter(stages[-1].scorer), arguments.keep_checkpoints)


def _summary(scores: dict[str, Any]) -> Iterator[str]:
    def figures(summary: dict[str, Any]) -> str:
        return "  ".join(f"{name} {100 * summary[name]:.1f}" for name in _METRICS if name in summary)

    for own in scores.values():
        yield f"{own['dataset']}, {own['split']} ({own['questions']:,} questions): {figures(own)}"
        if other := own.get("compared_with"):
            yield f"{other['model']} on the same questions: {figures(other)}"
            yield other["verdict"]


def _name_of(split: Split, data: Data) -> dict[str, str]:
    dataset, _, name = split.name.rpartition(":") if ":" in split.name else (split.name, "", "")
    if split is data.held_out and split.name == data.train.name:
        name = "held-out"
    name = name or ("held-out" if split is data.held_out else "test")
    name = name if len(split.questions) == split.total else f"{name}-sample"
    return {"dataset": dataset, "split": f"{name}-keyed-by-teacher" if split.keyed_by_teacher else name}


def _evaluation(summary: dict[str, Any], hardware: str) -> Evaluation:
    metrics = {name: summary[name] for name in _METRICS if name in summary}
    return Evaluation(
        **{name: summary[name] for name in ("dataset", "split", "questions", "context")},
        metrics=metrics,
        intervals={name: bounds for name, bounds in summary["intervals"].items() if name in metrics},
        hardware=hardware,
    )


def _limits(recipe: Recipe, scores: dict[str, Any], data: Data) -> list[str]:
    limits = []
    if held_out := scores.get("held_out"):
        limits.append(
            f"Its thresholds were fitted on the {held_out['split']} questions of {held_out['dataset']}, "
            "so the figures on those are a little flattering."
        )
    if data.held_out.keyed_by_teacher:
        limits.append("Its held-out questions had no keys, so those figures are agreement with its teacher.")
    if recipe.data.closed_book:
        limits.append("It was trained to answer without a context: run it with --no-context.")
    return limits
