"""Span data sets such as SQuAD: the sentence that holds the answer is the evidence."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from stages.context import Context, Sentence
from stages.errors import InputError
from stages.readers.draft import BadRow, Draft, Entry, Skipped, expecting, known_key, quoted


def read_spans(values: Iterable[tuple[str, Any] | BadRow]) -> Iterator[Entry]:
    for value in values:
        if isinstance(value, BadRow):
            yield value
            continue
        with expecting("SQuAD"):
            rows = list(_rows(*value))
        for place, row in rows:
            try:
                with expecting("SQuAD"):
                    entry = _entry(place, row)
            except InputError as error:
                entry = BadRow(place, str(error))
            yield entry


def _rows(place: str, value: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(value, list):
        yield from ((f"item {number}", row) for number, row in enumerate(value, 1))
    elif "data" in value:
        for article in value["data"]:
            for paragraph in article["paragraphs"]:
                for row in paragraph["qas"]:
                    yield (
                        f"question {quoted(row.get('id', row['question']))}",
                        row | {"context": paragraph["context"]},
                    )
    else:
        yield place, value


def _entry(place: str, row: Mapping[str, Any]) -> Entry:
    answers, passage = row["answers"], row["context"]
    if isinstance(answers, dict):
        answers = [
            {"text": text, "answer_start": start}
            for text, start in zip(answers["text"], answers["answer_start"], strict=True)
        ]
    if not answers:
        return Skipped(place, "a question that the passage does not answer")
    text, start = answers[0]["text"], answers[0]["answer_start"]
    if not text.strip() or start < 0 or not passage.startswith(text, start):
        raise InputError(
            f"the answer {quoted(text)} is not at character {start} of the context; mend answer_start"
        )
    sentences = _sentences(passage)
    evidence = [
        at
        for at, sentence in enumerate(sentences)
        if (sentence.start or 0) < start + len(text) and start < (sentence.end or 0)
    ]
    context = [sentence.text for sentence in sentences]
    return Draft(
        place,
        row["question"],
        [text],
        known_key([0]),
        False,
        context,
        str(row["id"]) if "id" in row else None,
        evidence,
    )


@lru_cache(maxsize=8)
def _sentences(passage: str) -> tuple[Sentence, ...]:
    return Context.from_text(passage, "prose").sentences
