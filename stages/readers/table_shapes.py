"""Tables without the usual header: those with none at all, and those with one row per option."""

import re
from collections.abc import Iterator, Sequence

from stages.errors import InputError, notice
from stages.readers import kinds
from stages.readers.columns import Layout, find_layout, is_option_name
from stages.readers.draft import BadRow, Draft, Entry, Settings, known_key, quoted
from stages.readers.keys import read_key
from stages.readers.options import strip_labels
from stages.readers.table import HEADER_SEARCH_ROWS, Row, read_row

_FLAG_NAME = re.compile(r"(is.?)?(correct|right|answer)\??|label|key", re.IGNORECASE)


def read_other_shape(rows: Sequence[Row], settings: Settings) -> list[Entry] | None:
    if settings.columns:
        return _read_numbered_columns(rows, settings)
    return _read_option_rows(rows) or _read_headerless(rows, settings)


def no_table_error(rows: Sequence[Row], settings: Settings) -> InputError:
    if not rows:
        return InputError("no questions: the file is empty")
    widest = max(rows[:HEADER_SEARCH_ROWS], key=lambda row: sum(map(bool, row.cells)))
    found = f"{widest.place} has {', '.join(quoted(cell) for cell in widest.cells[:12] if cell)}"
    if settings.columns:
        wanted = ", ".join(map(quoted, settings.columns.values()))
        return InputError(
            f"no questions: no row has the columns {wanted} with a question and options; {found}"
        )
    return InputError(
        f"no questions: found no header that names a question and its options ({found}); "
        "use the headings question, A, B, C and answer, "
        "or name yours with --question-column and --option-columns"
    )


def _read_numbered_columns(rows: Sequence[Row], settings: Settings) -> list[Entry] | None:
    """The user may name the columns of a file without a header by their numbers."""
    width = max((len(row.cells) for row in rows), default=0)
    layout = find_layout([str(number + 1) for number in range(width)], settings.columns)
    if layout is None or not {"question", "options"} <= set(settings.columns or ()):
        return None
    return [_read_or_refuse(row, layout, settings) for row in rows]


def _read_headerless(rows: Sequence[Row], settings: Settings) -> list[Entry] | None:
    """Each row is a question, its options and, last, its key; a first column of numbers is passed over."""
    full = [row for row in rows if sum(map(bool, row.cells)) >= 3]
    if not full or len(full) < len(rows) / 2:
        return None
    start = 0
    while all(re.fullmatch(r"(Q?\d+[.)]?)?", row.cell(start)) for row in full):
        start += 1
        if start > 3:
            return None
    filled = [[cell for cell in row.cells[start + 1 :] if cell] for row in full]
    fitting = [
        len(cells) > 2 and bool(read_key(cells[-1], cells[:-1], settings.key).readings) for cells in filled
    ]
    # In "4, 3, 2, 1" the last number may as well be an option.
    all_numbers = all(cell.isdigit() for cells in filled for cell in cells) and settings.key is None
    keyed = sum(fitting) >= len(full) / 2 and (fitting[0] or full[0].cell(start).endswith("?"))
    looks_asked = all(re.search(r"\?$|__", row.cell(start)) for row in full)
    could_hold_key = any(len(cell) == 1 or cells.count(cell) > 1 for cells in filled for cell in cells)
    if all_numbers or not (keyed or (looks_asked and not could_hold_key)):
        return None
    notice(
        f"{settings.name} has no header; each row is read as a question, its options{' and its key' * keyed}"
    )
    entries: list[Entry] = []
    for row in rows:
        last = max((at for at, cell in enumerate(row.cells) if cell), default=0)
        layout = Layout({"question": start}, list(range(start + 1, last + 1)))
        if keyed and last > start:
            layout.roles["answer"] = layout.option_columns.pop()
        entries.append(_cut_question(row, start) or _read_or_refuse(row, layout, settings))
    return entries


def _cut_question(row: Row, start: int) -> BadRow | None:
    """With no header to count cells against, a stray separator shows only by the question mark's place."""
    asks = [row.cell(start + offset).endswith("?") for offset in range(4)]
    if asks[0] or sum(asks) != 1:
        return None
    return BadRow(
        row.place, "the question ends in a later cell; put quotes around text that holds the separator"
    )


def _read_or_refuse(row: Row, layout: Layout, settings: Settings) -> Entry:
    try:
        return read_row(row, layout, settings)
    except InputError as error:
        return BadRow(row.place, str(error))


def _read_option_rows(rows: Sequence[Row]) -> list[Entry] | None:
    """Columns such as question, option, correct; the question is repeated or left blank for each option."""
    for at, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        layout = find_layout(row.cells)
        option = next((column for column, name in enumerate(row.cells) if is_option_name(name)), None)
        flags = [
            column for column, name in enumerate(row.cells) if _FLAG_NAME.fullmatch(name) and column != option
        ]
        if layout and "question" in layout.roles and option is not None and flags:
            return [
                _join_options(group, layout, option, flags[-1]) for group in _groups(rows[at + 1 :], layout)
            ]
    return None


def _groups(rows: Sequence[Row], layout: Layout) -> Iterator[list[Row]]:
    group: list[Row] = []
    columns = [layout.roles.get(role) for role in ("question", "context")]
    for row in rows:
        if group and any(row.cell(column) not in ("", group[0].cell(column)) for column in columns):
            yield group
            group = []
        group.append(row)
    if group:
        yield group


def _join_options(group: list[Row], layout: Layout, option: int, flag: int) -> Entry:
    first, rows = group[0], [row for row in group if row.cell(option)]
    for row in group:
        if row.faults:
            return BadRow(row.place, next(iter(row.faults.values())))
        if kinds.read_flag(row.cell(flag)) is None:
            return BadRow(
                row.place, f"{quoted(row.cell(flag))} does not say if the option is right; write yes or no"
            )
    if len(rows) < 2:
        return BadRow(first.place, "there is only one option; give two or more, each in its own row")
    right = [index for index, row in enumerate(rows) if kinds.read_flag(row.cell(flag))]
    return Draft(
        first.place,
        first.cell(layout.roles["question"]),
        strip_labels([row.cell(option) for row in rows]),
        known_key(right) if any(row.cell(flag) for row in rows) else None,
        context=first.cell(layout.roles.get("context")) or None,
        id=first.cell(layout.roles.get("id")) or None,
    )
