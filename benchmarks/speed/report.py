"""Prints the tables of a run of run.py, and draws MultiRC's accuracy against speed.

python benchmarks/speed/report.py results/speed.json docs/images/speed.png
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from stages import Question, Result, evaluate, read_questions

BASELINE = "plain"
TITLES = {
    "multirc": "MultiRC",
    "openbookqa": "OpenBookQA",
    "document": "5,000 words",
    "textbook": "a textbook",
}
Measured = dict[str, dict[str, Any]]


def speed(figures: dict[str, Any]) -> float:
    return figures["questions"] / figures["seconds"]


def quality(figures: dict[str, Any]) -> tuple[float, list[float]]:
    metric = "f1a" if "f1a" in figures else "accuracy"
    # One question has no interval.
    return 100 * figures[metric], [100 * bound for bound in figures["intervals"].get(metric, (0, 1))]


def on_all_of_dev(name: str, folder: Path, questions: list[Question]) -> dict[str, Any] | None:
    """A timed sample says little of accuracy, so the whole split's is taken where a scores file has it."""
    path = folder / f"{name}-multirc.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    results = [Result(row["id"], row["answers"]) for row in rows if "id" in row]
    return evaluate(questions, results) if len(results) == len(questions) else None


def table(header: list[str], rows: Iterable[list[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in (header, ["---"] * len(header), *rows))


def speed_tables(measured: Measured, accuracy: Measured) -> Iterator[str]:
    def cells(name: str, workload: str, scored: dict[str, Any]) -> list[object]:
        timed, (value, (low, high)) = measured[name][workload], quality(scored)
        ratio = speed(timed) / speed(measured[BASELINE][workload])
        rates = [f"{speed(timed):#.2g}".rstrip("."), f"{ratio:.{1 if ratio > 2 else 2}f}×"]
        return [f"`{name}`", timed["questions"], *rates, f"{value:.1f} ({low:.1f}–{high:.1f})"]

    shared = ["timed on", "questions a second", f"against `{BASELINE}`"]
    costs = ("peak_gigabytes", "seconds_to_first_answer")
    yield table(
        ["MultiRC", *shared, "F1a", "scored on", "memory, GB", "seconds to the first answer"],
        (
            [*cells(name, "multirc", scored), scored["questions"], *(measured[name][cost] for cost in costs)]
            for name, scored in accuracy.items()
        ),
    )
    for workload, metric in (("openbookqa", "accuracy"), ("document", "F1a"), ("textbook", "accuracy")):
        rows = (cells(name, workload, own[workload]) for name, own in measured.items() if workload in own)
        yield table([TITLES[workload], *shared, metric], rows)


def peers_table(measured: Measured) -> str:
    rows = []
    for name, own in measured.items():
        for workload in (workload for workload in TITLES if workload in own and name != BASELINE):
            timed, (value, (low, high)) = own[workload], quality(own[workload])
            ratio = speed(timed) / speed(measured[BASELINE][workload])
            scored = f"{value:.1f} ({low:.1f}–{high:.1f})"
            rows.append([f"`{name}`", TITLES[workload], timed["questions"], f"{ratio:.2f}×", scored])
    return table(["peer", "workload", "timed on", f"against `{BASELINE}`", "F1a or accuracy"], rows)


def indexing_table(runs: Measured) -> str:
    slowest = max(own["seconds"] for own in runs.values())
    rows = ([name, f"{own['seconds']:.1f}", f"{own['seconds'] / slowest:.2f}"] for name, own in runs.items())
    return table(["reading and indexing", "seconds", "share of the first row"], rows)


def profile_table(record: dict[str, Any]) -> str:
    profiles = {name: own for name, own in record.items() if name not in ("hardware", "peak")}
    rows: list[list[object]] = []
    for kind in ("stage", "work"):
        shares = [own[f"share_by_{kind}"] for own in profiles.values()]
        for part in max(shares, key=len):
            rows.append([f"by {kind}: {part}", *(f"{100 * own.get(part, 0):.0f}" for own in shares)])
    rows.append(
        [
            "**share of the int8 peak**",
            *(f"**{100 * p['share_of_int8_peak']:.0f}**" for p in profiles.values()),
        ]
    )
    return table(["", *(f"`{name}` ({own['questions']} questions)" for name, own in profiles.items())], rows)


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
    parser.add_argument("record", type=Path, help="what run.py wrote; the other results lie beside it")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    measured = json.loads(args.record.read_text())["contenders"]
    dev = read_questions("multirc:dev")
    accuracy = {
        name: on_all_of_dev(name, args.record.parent, dev) or own["multirc"]
        for name, own in measured.items()
        if "multirc" in own
    }
    print(*speed_tables(measured, accuracy), sep="\n\n")
    if (indexing := args.record.with_name("indexing.json")).exists():
        print("\n" + indexing_table(json.loads(indexing.read_text())["runs"]))
    if (peers := args.record.with_name("speed-peers.json")).exists():
        print("\n" + peers_table(json.loads(peers.read_text())["contenders"]))
    if (profile := args.record.with_name("time-shares.json")).exists():
        print("\n" + profile_table(json.loads(profile.read_text())))
    draw(measured, accuracy, args.picture)


if __name__ == "__main__":
    main()
