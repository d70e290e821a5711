"""Turns a file's drafts into questions: settles keys and ids, and reports every bad row at once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from stages import limits
from stages.documents.language import warn_unless_english
from stages.errors import InputError, notice
from stages.question import Question
from stages.readers.draft import BadRow, Draft, Entry, Settings, Skipped, quoted
from stages.readers.key_resolution import KeyResolver

_LISTED_IN_FULL = 100
_LISTED_IN_NOTICE = 10


def assemble(
    entries: Iterable[Entry], settings: Settings, key_problems: dict[str, str] | None
) -> list[Question]:
    """With `key_problems`, a bad key is recorded there, by id, instead of making its row bad."""
    rows = _collect(entries, settings.name)
    drafts = [row for row in rows if isinstance(row, Draft)]
    resolver = KeyResolver(drafts, settings)
    _name_questions(rows)
    questions, bad_rows, places = [], [], dict[str | None, str]()
    for row in rows:
        if isinstance(row, BadRow):
            bad_rows.append(row)
            continue
        try:
            question = _question(row, resolver.is_multi(row))
            if row.id in places:
                raise InputError(
                    f"the id {quoted(row.id)} is also that of {places[row.id]}; give each its own"
                )
            questions.append(_with_key(question, row, resolver, key_problems))
            places[row.id] = row.place
        except InputError as error:
            bad_rows.append(BadRow(row.place, str(error)))
    report_bad_rows(bad_rows, settings, usable=len(questions))
    _notice_oddities(
        questions, [draft for draft in drafts if places.get(draft.id) == draft.place], settings.name
    )
    return questions


def report_bad_rows(bad_rows: Sequence[BadRow], settings: Settings, *, usable: int) -> None:
    lines = [f"{row.place}: {row.cause}" for row in bad_rows[:_LISTED_IN_FULL]]
    if rest := bad_rows[_LISTED_IN_FULL:]:
        lines.append(f"and {len(rest):,} more: {_places([row.place for row in rest], 10 * _LISTED_IN_FULL)}")
    listing = "".join(f"\n  {line}" for line in lines)
    count = "1 question" if len(bad_rows) == 1 else f"{len(bad_rows):,} questions"
    if not usable:
        raise InputError(
            f"no questions {'can be read:' + listing if bad_rows else 'with options were found'}"
        )
    if bad_rows and not settings.skip_invalid:
        raise InputError(f"{count} can't be read (--skip-invalid goes on with the others):{listing}")
    if bad_rows:
        notice(f"{settings.name}: skipped {count} that can't be read:{listing}")


def _collect(entries: Iterable[Entry], name: str) -> list[Draft | BadRow]:
    """Equal contexts become one object as they come, so that a passage is held once."""
    rows: list[Draft | BadRow] = []
    contexts: dict[Any, Any] = {}
    skipped: dict[str, list[str]] = {}
    for entry in entries:
        if isinstance(entry, Skipped):
            skipped.setdefault(entry.what, []).append(entry.place)
            continue
        if isinstance(entry, Draft):
            context = entry.context
            if isinstance(context, str):
                entry.context = contexts.setdefault(context, context)
            elif isinstance(context, list) and all(isinstance(sentence, str) for sentence in context):
                entry.context = contexts.setdefault(tuple(context), context)
        rows.append(entry)
    for what, places in list(skipped.items())[:_LISTED_IN_FULL]:
        notice(f"{name}: skipped {_places(places)}: {what}")
    if len(skipped) > _LISTED_IN_FULL:
        notice(
            f"{name}: skipped {sum(map(len, skipped.values())):,} entries in all that are not multiple-choice"
        )
    return rows


def _name_questions(rows: Sequence[Draft | BadRow]) -> None:
    """Bad rows count, so that mending one leaves the ids of the others as they were."""
    named = [row for row in rows if isinstance(row, Draft) and row.id is not None]
    if len({(row.sheet, row.id) for row in named}) > len({row.id for row in named}):
        for row in named:
            row.id = f"{row.sheet}/{row.id}"
    taken = {row.id for row in named}
    for position, entry in enumerate(rows, 1):
        if isinstance(entry, Draft) and entry.id is None:
            entry.id = str(position)
            while entry.id in taken:
                entry.id += "+"


def _question(draft: Draft, multi: bool) -> Question:
    question = Question(
        draft.question,
        draft.options,
        draft.context,
        multi,
        None,
        draft.evidence,
        draft.id,
        draft.evidence_texts,
    )
    limits.check_question(question)
    sentences = [draft.context] if isinstance(draft.context, str) else draft.context or []
    try:
        for text in (
            draft.question,
            draft.id or "",
            *draft.options,
            *sentences,
            *(draft.evidence_texts or []),
        ):
            if not text.isascii():
                text.encode()
    except UnicodeEncodeError as error:
        raise InputError("a text holds half of a character (a lone surrogate); remove it") from error
    for index in draft.evidence or []:
        if (
            type(index) is not int
            or index < 0
            or (isinstance(draft.context, list) and index >= len(sentences))
        ):
            raise InputError(f"the evidence {quoted(index)} is not a sentence of the context; count from 0")
    return question


def _with_key(
    question: Question, draft: Draft, resolver: KeyResolver, problems: dict[str, str] | None
) -> Question:
    try:
        return replace(question, answers=resolver.answers(draft))
    except InputError as error:
        if problems is None:
            raise
        problems[str(question.id)] = str(error)
        return question


def _notice_oddities(questions: Sequence[Question], drafts: Sequence[Draft], name: str) -> None:
    repeats = [draft.place for draft in drafts if max(Counter(draft.options).values()) > 1]
    if repeats:
        notice(f"{name}: duplicate options in {_places(repeats)}")
    unkeyed = [draft.place for draft in drafts if draft.key is None]
    if 0 < len(unkeyed) < len(drafts):
        notice(f"{name}: no key in {_places(unkeyed)}")
    warn_unless_english((question.question for question in questions), name)


def _places(places: Sequence[str], limit: int = _LISTED_IN_NOTICE) -> str:
    return "; ".join(places[:limit]) + (f" and {len(places) - limit:,} more" if len(places) > limit else "")
