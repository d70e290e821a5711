"""MultiRC in its three layouts: original (with evidence), SuperGLUE, and the Hub's row per option."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from stages.readers.draft import Draft, expecting, known_key

_SENTENCE_MARK = re.compile(r"<b>Sent \d+: ?</b>")


def is_multirc_passage(record: Mapping[str, Any]) -> bool:
    passage = record.get("paragraph") or record.get("passage")
    if not isinstance(passage, dict) or not isinstance(passage.get("questions"), list):
        return False
    return "text" in passage and all(
        isinstance(row, dict) and "answers" in row for row in passage["questions"]
    )


def is_multirc_option(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("idx"), dict) and "paragraph" in record


def read_multirc_passage(place: str, record: Mapping[str, Any]) -> list[Draft]:
    with expecting("MultiRC"):
        passage = record.get("paragraph") or record["passage"]
        name = record["id"] if "id" in record else record["idx"]
        context = _context(passage["text"])
        return [
            _draft(
                f"{place}, question {position + 1}",
                f"{name}=={position}",
                row["question"],
                [(answer["text"], answer.get("isAnswer", answer.get("label"))) for answer in row["answers"]],
                context,
                sorted(set(row["sentences_used"])) if "sentences_used" in row else None,
            )
            for position, row in enumerate(passage["questions"])
        ]


def read_multirc_options(rows: Iterable[tuple[str, Mapping[str, Any]]]) -> Iterator[Draft]:
    """The rows may come in any order."""
    passages: dict[int, dict[int, list[tuple[str, Mapping[str, Any]]]]] = {}
    with expecting("MultiRC"):
        for place, row in rows:
            passages.setdefault(row["idx"]["paragraph"], {}).setdefault(row["idx"]["question"], []).append(
                (place, row)
            )
        for name, questions in sorted(passages.items()):
            for position, number in enumerate(sorted(questions)):
                ordered = sorted(questions[number], key=lambda pair: pair[1]["idx"]["answer"])
                place, first = ordered[0]
                options = [(row["answer"], row.get("label")) for _, row in ordered]
                yield _draft(
                    place, f"{name}=={position}", first["question"], options, _context(first["paragraph"])
                )


def _context(text: str) -> str | list[str]:
    parts = _SENTENCE_MARK.split(text)[1:]
    return [part.replace("<br>", " ").strip() for part in parts] or text


def _draft(
    place: str,
    question_id: str,
    question: str,
    options: list[tuple[str, Any]],
    context: str | list[str],
    evidence: list[int] | None = None,
) -> Draft:
    is_keyed = all(label in (0, 1) for _, label in options)  # the test split has no labels, or -1
    key = known_key([at for at, (_, label) in enumerate(options) if label]) if is_keyed else None
    return Draft(place, question, [text for text, _ in options], key, True, context, question_id, evidence)
