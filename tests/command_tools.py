"""Quizzes and result files for the tests of the commands."""

import json
import random

WORDS = ["the", "mill", "river", "flood", "fire", "wheel", "bread", "town", "bridge", "road", "water"]


def quiz_rows(count):
    """Both kinds of question, with two to five options, three questions to a passage."""
    draw = random.Random(0)

    def words(length):
        return " ".join(draw.choices(WORDS, k=length))

    rows = []
    for number in range(count):
        if number % 3 == 0:
            passage = [words(6).capitalize() + "." for _ in range(5)]
        options = [f"{word} {words(2)}" for word in draw.sample(WORDS, 2 + number % 4)]
        rows.append(
            {
                "id": f"q{number}",
                "question": words(5) + "?",
                "options": options,
                "context": passage,
                "multi": number % 2 == 1,
                "answers": [draw.randrange(len(options))],
                "evidence": sorted(draw.sample(range(5), 2)),
            }
        )
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def decisions(path):
    return [
        (row["id"], row["answers"], [option["status"] for option in row["options"]])
        for row in read_rows(path)
    ]


def figures(printed):
    """What `evaluate --json` printed, less what differs from run to run."""
    summary = json.loads(printed)
    del summary["run"]
    for cost in summary["stages"].values():
        del cost["seconds"]
    return summary
