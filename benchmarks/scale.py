"""Peak memory and time of `stages answer` as the questions, or a document's sentences, grow tenfold.

    python benchmarks/scale.py                # 1,000 and 10,000 questions; 10,000 and 100,000 sentences
    python benchmarks/scale.py --shrink 100   # a quick trial

A tiny pipeline does the answering, so that what is measured is everything around the models.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TINY_PIPELINE = Path(__file__).resolve().parents[1] / "tests" / "saved" / "format-1"
QUESTIONS_PER_DOCUMENT = 100
SENTENCES_PER_PASSAGE = 8


class Writer:
    """Made-up text with a large vocabulary, in which a few words are common as in real text."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._words = ["".join(self._random.choices("aeioubdklmnrst", k=4 + n % 3)) for n in range(20_000)]

    def words(self, count: int) -> str:
        ranks = (int(len(self._words) ** self._random.random()) - 1 for _ in range(count))
        return " ".join(self._words[rank] for rank in ranks)

    def paragraph(self) -> str:
        return " ".join(f"The {self.words(7)}." for _ in range(SENTENCES_PER_PASSAGE))

    def question(self, number: int, *, with_passage: bool) -> dict[str, object]:
        row = {"question": f"Why {self.words(5)}?", "options": [f"{n} {self.words(2)}" for n in range(4)]}
        return row | {"multi": number % 2 == 1, "context": self.paragraph() if with_passage else None}


def measure(model: str, questions: int, sentences: int) -> tuple[float, float]:
    """Seconds and peak megabytes of one run in a process of its own."""
    writer = Writer()
    with tempfile.TemporaryDirectory() as name:
        quiz, document, output = (Path(name) / file for file in ("quiz.jsonl", "book.txt", "out.jsonl"))
        with quiz.open("w") as file:
            for number in range(questions):
                print(json.dumps(writer.question(number, with_passage=not sentences)), file=file)
        command = [
            sys.executable,
            "-m",
            "stages",
            "answer",
            str(quiz),
            f"--model={model}",
            f"--output={output}",
        ]
        if sentences:
            document.write_text(
                "\n\n".join(writer.paragraph() for _ in range(sentences // SENTENCES_PER_PASSAGE))
            )
            command += [f"--context={document}", "--context-kind=prose"]
        # No run may gain from an earlier one's index, and made-up text stays out of the user's cache.
        environment = os.environ | {"STAGES_INDEX_CACHE_MB": "0"}
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status or output.read_bytes().count(b"\n") != questions:
            raise SystemExit(f"this run did not answer every question: {' '.join(command)}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default=str(TINY_PIPELINE))
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide every size by N")
    args = parser.parse_args()

    sizes = [(1, 0)] + [(questions // args.shrink, 0) for questions in (1_000, 10_000)]
    asked = max(1, QUESTIONS_PER_DOCUMENT // args.shrink)
    sizes += [(asked, sentences // args.shrink) for sentences in (10_000, 100_000)]
    measure(args.model, 1, 0)  # the first start also fills the caches of Python and the disk
    print("| questions | context | seconds | peak memory, MB |\n|---|---|---|---|")
    for questions, sentences in sizes:
        seconds, megabytes = measure(args.model, questions, sentences)
        context = f"one document of {sentences:,} sentences" if sentences else "a passage each"
        print(f"| {questions:,} | {context} | {seconds:.0f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
