"""Question files and data sets in, `Question`s out."""

import json
import os
import re
import tarfile
from pathlib import Path

from stages.context import Context
from stages.errors import InputError
from stages.question import Question

_BOOK = "openbookqa/OpenBookQA-V1-Sep2018/Data"


def _root() -> Path:
    return Path(os.environ["STAGES_DATA_DIR"])


def _multirc(path):
    for passage in json.loads(path.read_text("utf-8"))["data"]:
        parts = re.split(r"<b>Sent \d+: ?</b>", passage["paragraph"]["text"])[1:]
        sentences = [part.replace("<br>", " ").strip() for part in parts]
        for position, row in enumerate(passage["paragraph"]["questions"]):
            yield Question(
                row["question"],
                [answer["text"] for answer in row["answers"]],
                sentences,
                True,
                [i for i, answer in enumerate(row["answers"]) if answer["isAnswer"]],
                sorted(set(row["sentences_used"])),
                f"{passage['id']}=={position}",
            )


def _lines(path):
    for number, line in enumerate(filter(str.strip, path.read_text("utf-8").split("\n")), 1):
        row = json.loads(line)
        if isinstance(row["question"], dict):
            choices = row["question"]["choices"]
            yield Question(
                row["question"]["stem"],
                [choice["text"] for choice in choices],
                answers=[[choice["label"] for choice in choices].index(row["answerKey"])],
                id=row["id"],
                evidence_texts=[row["fact1"]] if "fact1" in row else None,
            )
        else:
            yield Question(**row | {"id": str(row.get("id") or number)})


def _race(split, levels):
    with tarfile.open(_root() / "race/RACE.tar.gz", "r|gz") as archive:
        rows = [
            json.load(archive.extractfile(member))
            for member in archive
            if member.isfile() and member.name.startswith(tuple(f"RACE/{split}/{x}/" for x in levels))
        ]
    for row in sorted(rows, key=lambda row: row["id"]):
        for i, (text, options, key) in enumerate(zip(row["questions"], row["options"], row["answers"])):
            if text.strip():
                yield Question(text, options, row["article"], answers=["ABCD".index(key)], id=f"{row['id']}=={i}")


def read_questions(source, **settings) -> list[Question]:
    path = Path(source)
    if path.is_file():
        return list(_multirc(path) if path.suffix == ".json" else _lines(path))
    name, _, split = str(source).replace(":validation", ":dev").partition(":")
    if name == "multirc":
        return list(_multirc(next((_root() / "multirc/splitv2").glob(f"{split}_*.json"))))
    if name == "openbookqa":
        return list(_lines(_root() / _BOOK / f"Additional/{split}_complete.jsonl"))
    if name.startswith("race"):
        return list(_race(split, [name[5:]] if name[5:] else ["high", "middle"]))
    if name.startswith("arc-"):
        return list(_lines(_root() / f"arc/ARC-{name[4:].title()}-{split.title()}.jsonl"))
    raise InputError(f"{source}: no such file or data set")


def read_with_key_problems(source, **settings) -> tuple[list[Question], dict[str, str]]:
    return read_questions(source, **settings), {}


def dataset_context(source) -> Context | None:
    if not str(source).startswith("openbookqa:"):
        return None
    lines = (_root() / _BOOK / "Main/openbook.txt").read_text("utf-8").splitlines()
    return Context.from_sentences([line[1:-1] for line in lines], "lines")
