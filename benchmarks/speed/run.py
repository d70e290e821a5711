"""Times every contender on the same questions, each in a process of its own. Run it on a quiet machine.

python benchmarks/speed/run.py runs/warm-up.json --limit 1
python benchmarks/speed/run.py results/speed.json
python benchmarks/speed/run.py results/speed-peers.json --only plain --only zero-shot   # or any other peer
python benchmarks/speed/report.py results/speed.json docs/images/speed.png
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from contenders import CONTENDERS
from workloads import WORKLOADS, Workload

from stages import Question, evaluate
from stages.files import atomic_path
from stages.jobs.record import describe_hardware

FIRST_QUESTION = Question(
    "Why did the mill close?", ["A flood", "A fire"], context="A flood shut the mill.", multi=True, id="first"
)
USUAL = ("plain", "multirc-fast", "base", "large")
KEPT = ("questions", "em", "f1a", "accuracy", "intervals", "stages")


def measure(name: str, launched: float, limit: int | None) -> dict[str, Any]:
    """Start-up, with one question that warms the models, is timed apart from the workloads."""
    contender = CONTENDERS[name]
    answer = contender.load()
    answer(Workload([FIRST_QUESTION]))
    figures: dict[str, Any] = {"seconds_to_first_answer": round(time.time() - launched, 1)}
    for workload_name, every in contender.every.items():
        workload = WORKLOADS[workload_name]().thinned(every)
        questions = workload.questions[:limit]
        unlabelled = replace(workload, questions=[question.without_labels() for question in questions])
        started = time.perf_counter()
        results = answer(unlabelled)
        seconds = time.perf_counter() - started
        summary = evaluate(questions, results)
        figures[workload_name] = {"seconds": round(seconds, 2)} | {
            k: summary[k] for k in KEPT if k in summary
        }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return figures | {"peak_gigabytes": round(peak / 1e9, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path, help="written after each contender; a later run goes on")
    parser.add_argument("--only", action="append", choices=CONTENDERS, help="may be repeated")
    parser.add_argument("--limit", type=int, help="questions per workload; 1 downloads, converts and indexes")
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.launched:
        print(json.dumps(measure(args.only[0], args.launched, args.limit)))
        return

    record = json.loads(args.output.read_text()) if args.output.exists() else {"limit": args.limit}
    if record["limit"] != args.limit:
        parser.error(f"{args.output} was begun with another --limit; name a new file")
    record["hardware"] = describe_hardware("cpu", processes=1)
    measured = record.setdefault("contenders", {})
    for name in (name for name in args.only or USUAL if name not in measured):
        flags = [f"--only={name}", f"--launched={time.time()}", *[f"--limit={args.limit}"] * bool(args.limit)]
        printed = subprocess.check_output([sys.executable, __file__, str(args.output), *flags], text=True)
        measured[name] = json.loads(printed.splitlines()[-1])
        with atomic_path(args.output) as staged:
            staged.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
