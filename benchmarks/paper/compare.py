"""Prints the figures of two runs on a reported split, and the second one's gain with a paired interval.

python benchmarks/paper/compare.py results/paper/multirc-baseline.jsonl results/paper/multirc-cf-aq.jsonl
"""

import argparse
from pathlib import Path

from report import Run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("before", type=Path, help="a scores file whose name starts with its data set's")
    parser.add_argument("after", type=Path)
    args = parser.parse_args()
    before, after = (Run(path.parent, path.stem) for path in (args.before, args.after))
    for run in (before, after):
        print(f"{run.name}:", ", ".join(run.figures()))
    print("gain:", ", ".join(after.gains_over(before)))


if __name__ == "__main__":
    main()
