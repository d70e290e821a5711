"""Prints the tables of a run of run.py, and draws MultiRC's accuracy against speed.

python benchmarks/speed/report.py results/speed.json docs/images/speed.png
"""

import argparse
import json
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from stages import Question, Result, evaluate, read_questions

BASELINE = "plain"
Measured = dict[str, dict[str, Any]]


def speed(figures: dict[str, Any]) -> float:
    return figures["questions"] / figures["seconds"]


def quality(figures: dict[str, Any]) -> tuple[float, list[float]]:
    metric = "f1a" if "f1a" in figures else "accuracy"
    return 100 * figures[metric], [100 * bound for bound in figures["intervals"].get(metric, ())]


def on_all_of_dev(name: str, folder: Path, questions: list[Question]) -> dict[str, Any] | None:
    """A timed sample says little of accuracy, so the whole split's is taken where a scores file has it."""
    path = folder / f"{name}-multirc.jsonl"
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
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    fastest_first = sorted(accuracy, key=lambda name: -speed(measured[name]["multirc"]))
    for name, marker in zip(fastest_first, cycle("osD^vPX")):
        timed, (value, (low, high)) = measured[name]["multirc"], quality(accuracy[name])
        axes.errorbar(
            speed(timed),
            value,
            [[value - low], [high - value]],
            fmt=marker,
            color="tab:blue" if "stages" in timed else "tab:gray",
            elinewidth=0.8,
            label=f"{name} ({accuracy[name]['questions']})",
        )
    axes.set(xscale="log", xlabel="questions a second", ylabel="F1a on MultiRC dev, with 95% interval")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    axes.legend(title="contender (questions scored)", loc="lower right")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("record", type=Path, help="what run.py wrote; scores files are looked for beside it")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    measured = json.loads(args.record.read_text())["contenders"]
    dev = read_questions("multirc:dev")
    accuracy = {
        name: on_all_of_dev(name, args.record.parent, dev) or own["multirc"]
        for name, own in measured.items()
        if "multirc" in own
    }
    print_tables(measured, accuracy)
    draw(measured, accuracy, args.picture)


if __name__ == "__main__":
    main()
