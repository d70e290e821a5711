"""How long a book takes to be read and indexed, the first time and again. Run it on a quiet machine.

python benchmarks/speed/indexing.py textbooks/psychology/book > results/indexing.json
"""

import argparse
import json
import os
import subprocess
import sys
import time

from stages import Context, Pipeline, Question
from stages.chain.case import open_cases
from stages.index_cache import SIZE_VARIABLE
from stages.jobs.record import describe_hardware

# Each with its preset, its backend, and whether it may use the cache. Version 0.1.0 embedded with torch.
RUNS = {
    "float32, with torch": ("base-v1", "torch", False),
    "first time": ("large", "auto", False),
    "again": ("large", "auto", True),
}
QUESTION = Question("What is this book about?", ["the mind", "the sea"])


def measure(name: str, book: str) -> dict[str, float]:
    """From the path to the first filtered question, once the filter's models are loaded."""
    model, backend, _ = RUNS[name]
    stage = Pipeline.from_pretrained(model, device="cpu", backend=backend).filter
    stage.run(list(open_cases([QUESTION], [f"Sentence {number}." for number in range(50)])))
    started = time.perf_counter()
    context = Context.from_path(book)
    stage.run(list(open_cases([QUESTION], context)))
    return {"sentences": len(context), "seconds": round(time.perf_counter() - started, 2)}


def in_own_process(name: str, book: str) -> dict[str, float]:
    environment = os.environ | {SIZE_VARIABLE: "" if RUNS[name][2] else "0"}
    return json.loads(
        subprocess.check_output([sys.executable, __file__, book, "--run", name], env=environment)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("book")
    parser.add_argument("--run", choices=RUNS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.run:
        print(json.dumps(measure(args.run, args.book)))
        return
    in_own_process("again", args.book)  # fills the cache
    runs = {name: in_own_process(name, args.book) for name in RUNS}
    print(json.dumps({"hardware": describe_hardware("cpu", processes=1), "runs": runs}, indent=1))


if __name__ == "__main__":
    main()
