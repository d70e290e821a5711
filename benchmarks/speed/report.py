"""Prints the tables of a run of run.py, and draws MultiRC's accuracy against speed.

python benchmarks/speed/report.py results/speed.json docs/images/speed.png
"""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from stages import Result, evaluate, read_questions

BASELINE = "plain"
Measured = dict[str, dict[str, Any]]


def speed(figures: dict[str, Any]) -> float:
    return figures["questions"] / figures["seconds"]


def quality(figures: dict[str, Any]) -> tuple[float, list[float]]:
    metric = "f1a" if "f1a" in figures else "accuracy"
    return 100 * figures[metric], [100 * bound for bound in figures["intervals"].get(metric, ())]


def on_all_of_dev(name: str, folder: Path) -> dict[str, Any] | None:
    """A timed sample says little of accuracy, so the whole split's is taken where a scores file has it."""
    path, questions = folder / f"{name}-multirc.jsonl", read_questions("multirc:dev")
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    results = [Result(row["id"], row["answers"]) for row in rows if "id" in row]
    return evaluate(questions, results) if len(results) == len(questions) else None


def print_tables(measured: Measured, accuracy: Measured) -> None:
    for workload in ("multirc", "openbookqa", "document"):
        print(
            f"\n| {workload} | timed on | questions a second | against plain | scored on | F1a or accuracy |"
        )
        print("|---" * 6 + "|")
        for name, own in measured.items():
            if timed := own.get(workload):
                scored = accuracy[name] if workload == "multirc" else timed
                value, bounds = quality(scored)
                interval = "–".join(f"{bound:.1f}" for bound in bounds) or "one passage"
                ratio = speed(timed) / speed(measured[BASELINE][workload])
                cells = [timed["questions"], f"{speed(timed):.3g}", f"{ratio:.2f}×", scored["questions"]]
                print(f"| `{name}` | {' | '.join(map(str, cells))} | {value:.1f} ({interval}) |")
    print("\n| | seconds to the first answer | peak memory, GB |\n|---|---|---|")
    for name, own in measured.items():
        print(f"| `{name}` | {own['seconds_to_first_answer']} | {own['peak_gigabytes']} |")


def draw(measured: Measured, accuracy: Measured, path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, scored in accuracy.items():
        timed = measured[name]["multirc"]
        point, (value, bounds) = speed(timed), quality(scored)
        colour = "tab:blue" if "stages" in timed else "tab:gray"
        axes.plot([point] * len(bounds), bounds, color=colour, alpha=0.4)
        axes.plot(point, value, "o", color=colour)
        axes.annotate(
            f"{name}\nn={scored['questions']}", (point, value), (5, 3), textcoords="offset points", size=8
        )
    axes.set(xscale="log", xlabel="questions a second", ylabel="F1a on MultiRC dev, with 95% interval")
    axes.margins(x=0.15)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("record", type=Path, help="what run.py wrote; scores files are looked for beside it")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    measured = json.loads(args.record.read_text())["contenders"]
    accuracy = {
        name: on_all_of_dev(name, args.record.parent) or own["multirc"]
        for name, own in measured.items()
        if "multirc" in own
    }
    print_tables(measured, accuracy)
    draw(measured, accuracy, args.picture)


if __name__ == "__main__":
    main()
