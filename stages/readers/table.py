"""Rows of cells, from a CSV file or a sheet: finds the header and reads a question from each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from stages import limits
from stages.errors import InputError, notice
from stages.readers import kinds
from stages.readers.columns import Layout, find_layout
from stages.readers.draft import BadRow, Draft, Entry, Key, Settings, Skipped, quoted
from stages.readers.keys import read_key
from stages.readers.options import split_options, strip_labels, with_distractors

HEADER_SEARCH_ROWS = 50
_WHOLE_ROW = -1


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is not blank. `faults` says, by column, why a cell has no usable value."""

    place: str
    cells: list[str]
    faults: dict[int, str] | None = None

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Header:
    """`body` is the position of the first row after it."""

    names: list[str]
    layout: Layout
    body: int


def width_fault(cells: Sequence[object]) -> dict[int, str]:
    too_wide = f"there are more than {limits.MAX_COLUMNS:,} columns; put each question in its own row"
    return {_WHOLE_ROW: too_wide} if any(cells[limits.MAX_COLUMNS :]) else {}


def find_header(rows: Sequence[Row], settings: Settings) -> Header | None:
    """The first row, or pair of rows, that names a question and its options."""
    for at, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        layout = find_layout(row.cells, settings.columns)
        if layout is None or "question" not in layout.roles:
            continue
        below = rows[at + 1] if at + 1 < len(rows) else row
        if not layout.option_columns and below.cell(layout.roles["question"]) in (
            "",
            row.cell(layout.roles["question"]),
        ):
            names = [low or high for high, low in zip_longest(row.cells, below.cells, fillvalue="")]
            if (merged := find_layout(names, settings.columns)) and merged.is_complete and merged.labels:
                return Header(names, merged, at + 2)
        if layout.is_complete:
            return Header(row.cells, _spread_options(layout, row.cells, rows[at + 1 :]), at + 1)
    return None


def read_table(
    rows: Sequence[Row], header: Header, settings: Settings, *, delimited: bool
) -> Iterator[Entry]:
    """In a `delimited` file a stray or missing separator shifts cells, so each row's length is checked."""
    body = [row for row in rows[header.body :] if row.cells != header.names]
    _notice_unused_columns(body, header, settings.name)
    has_full_rows = any(len(row.cells) == len(header.names) for row in body)
    for row in body:
        try:
            if delimited and not row.faults:
                _check_length(row, header, has_full_rows)
            yield read_row(row, header.layout, settings)
        except InputError as error:
            yield BadRow(row.place, str(error))


def read_row(row: Row, layout: Layout, settings: Settings) -> Entry:
    for column, fault in (row.faults or {}).items():
        if column in (_WHOLE_ROW, *layout.used):
            raise InputError(fault)
    cells = {role: row.cell(column) for role, column in layout.roles.items()}
    text, written, question_type = cells["question"], cells.get("answer", ""), cells.get("type", "")
    if kinds.is_other_kind(question_type):
        return Skipped(row.place, f"a question of type {quoted(question_type)}")
    if not written and text.lower().rstrip("s:") in ("total", "grand total"):
        return Skipped(row.place, "a row of totals")
    slots = _option_slots(row, layout)
    if not any(slots):
        if not (text and kinds.is_true_false(written, question_type)):
            return Skipped(
                row.place, f"{quoted(text or next(filter(None, row.cells), ''))}, which has no options"
            )
        slots = list(kinds.TRUE_FALSE)
    elif layout.distractors:
        slots = with_distractors(written, slots)
    options = [slot for slot in slots if slot]
    if text and len(options) < 2:
        raise InputError("there is only one option; give two or more")
    if not all(slots[: len(options)]):
        notice(f"{settings.name}: {row.place} has an empty option before its last one; the others move up")
    forced = "text" if layout.distractors else settings.key
    labels = layout.labels if any(map(row.cell, layout.option_columns)) else []
    first = 0 if labels[:1] == ["0"] and forced is None else 1
    key = (
        read_key(written, slots, forced, first_number=first, labels=() if first and "0" in labels else labels)
        if written
        else None
    )
    multi = (
        kinds.read_multi(cells["multi"]) if "multi" in cells else kinds.is_select_all(question_type) or None
    )
    return Draft(
        row.place,
        text,
        options,
        key and _close_gaps(key, slots),
        multi,
        cells.get("context") or None,
        cells.get("id") or None,
    )


def _option_slots(row: Row, layout: Layout) -> list[str]:
    if "options" in layout.roles:
        return split_options(row.cell(layout.roles["options"]))
    if len(layout.distractors) == 1 and any(mark in row.cell(layout.distractors[0]) for mark in "|;\n["):
        return split_options(row.cell(layout.distractors[0]))
    return strip_labels([row.cell(column) for column in layout.option_columns or layout.distractors])


def _close_gaps(key: Key, slots: list[str]) -> Key:
    """Keys count columns, while a question's options leave out the empty ones."""
    return replace(
        key,
        readings={kind: [sum(map(bool, slots[:at])) for at in found] for kind, found in key.readings.items()},
    )


def _spread_options(layout: Layout, names: list[str], body: Sequence[Row]) -> Layout:
    """One "Options" heading may stand over several columns, the others unnamed."""
    first = end = layout.roles.get("options", -1)
    while 0 <= end < len(names) - 1 and not names[end + 1]:
        end += 1
    if end == first or not any(row.cell(first + 1) for row in body):
        return layout
    roles = {role: column for role, column in layout.roles.items() if role != "options"}
    return Layout(roles, list(range(first, end + 1)))


def _check_length(row: Row, header: Header, has_full_rows: bool) -> None:
    found, expected = len(row.cells), len(header.names)
    key_column = header.layout.roles.get("answer")
    last_named = max(*header.layout.used, *(at for at, name in enumerate(header.names) if name))
    spills = any(row.cells[expected:]) or (
        last_named in header.layout.used and row.cell(last_named + 1) and not row.cell(key_column)
    )
    mismatch = f"there are {found} cells under {last_named + 1} headings"
    if spills or (found > expected and has_full_rows and not row.cell(key_column)):
        raise InputError(f"{mismatch}; put quotes around text that holds the separator")
    stops_before_key = key_column is not None and found <= key_column and sum(map(bool, row.cells)) > 2
    if stops_before_key and (has_full_rows or len(row.cells[-1]) == 1 or row.cells[-1] in row.cells[:-1]):
        raise InputError(f"{mismatch}; add a separator for each empty cell")


def _notice_unused_columns(body: Sequence[Row], header: Header, name: str) -> None:
    used = header.layout.used
    filled = {at for row in body for at, cell in enumerate(row.cells) if cell} - used
    names = dict(enumerate(header.names))
    unused = [
        quoted(names[at]) if names.get(at) else f"column {at + 1}"
        for at in sorted(filled)
        if names.get(at) or at > min(used)
    ]
    if unused:
        hint = "" if "answer" in header.layout.roles else "; if one holds the key, use --answer-column"
        notice(f"{name}: not read: {', '.join(unused)}{hint}")
