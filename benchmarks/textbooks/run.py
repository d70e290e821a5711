"""Answers the books' review questions, and writes a scores file for each run and book.

python benchmarks/textbooks/run.py textbooks results/textbooks              # all runs; goes on after a stop
python benchmarks/textbooks/run.py textbooks results/textbooks large base   # these runs only
"""

import argparse
import contextlib
import io
from pathlib import Path

from kinds import write_kinds

from stages.cli import main as stages

BOOKS = ("anatomy-physiology", "us-history")
HALF, QUARTER = ("--every", "2"), ("--every", "4")
RUNS = {
    "large": ("--model", "large"),
    "large-no-eliminator": ("--model", "large", "--skip", "eliminator", *QUARTER),
    "large-no-book": ("--model", "large", "--no-context", *QUARTER),
    "large-v1": ("--model", "large-v1", *HALF),
    "base": ("--model", "base", *HALF),
    "base-taught": ("--model", "model_cards/base-taught", *HALF),
    "base-v1": ("--model", "base-v1", *HALF),
}
# How many questions of each kind `large` answers, from each of the books.
KIND_COUNTS = {
    "true-false": (140, 60),
    "yes-no": (28, 12),
    "none-of-the-above": (96, 40),
    "nothing-right": (20, 8),
    "all-of-the-above": (22, 8),
    "both": (22, 8),
    "negated": (20, 8),
}


def run(name: str, book: str, books: Path, results: Path) -> None:
    scores, work = results / f"{name}-{book}.jsonl", books / "runs" / book
    if scores.exists():
        return
    questions, flags = books / book / "questions.jsonl", list(RUNS.get(name, ()))
    if name in KIND_COUNTS:
        write_kinds(questions, work / "kinds")
        questions = work / "kinds" / f"{name}.jsonl"
        flags = ["--model", "large", "--limit", str(KIND_COUNTS[name][BOOKS.index(book)])]
    if "--no-context" not in flags:
        flags += ["--context", str(books / book / "book")]
    outputs = ["--output", str(work / f"{name}.jsonl"), "--resume", "--scores", str(scores)]
    with contextlib.redirect_stdout(io.StringIO()):
        if status := stages(["evaluate", str(questions), *flags, *outputs]):
            raise SystemExit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("books", type=Path, help="the folder that build.py wrote")
    parser.add_argument("results", type=Path, help="the folder for the scores files")
    parser.add_argument("names", nargs="*", default=[*RUNS, *KIND_COUNTS], help="the runs to make")
    args = parser.parse_args()
    if unknown := set(args.names) - {*RUNS, *KIND_COUNTS}:
        parser.error(f"there is no run {min(unknown)}; name some of {', '.join([*RUNS, *KIND_COUNTS])}")
    for name in args.names:
        for book in BOOKS:
            run(name, book, args.books, args.results)


if __name__ == "__main__":
    main()
