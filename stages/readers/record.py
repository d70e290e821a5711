"""One JSON or Parquet record as a question: our own layout, and the usual ones of data sets."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from stages.errors import InputError
from stages.readers import kinds
from stages.readers.columns import Layout, find_layout
from stages.readers.draft import Draft, Entry, Key, KeyKind, Settings, Skipped, known_key, quoted
from stages.readers.keys import FROM_ZERO, index_key, read_key
from stages.readers.options import strip_labels, tidy, with_distractors
from stages.readers.race import is_race_row
from stages.readers.record_options import Options, as_list, as_text, labelled_options, read_options


def read_record(place: str, record: Mapping[str, Any], settings: Settings) -> Entry:
    record = _usual_shape(record, settings)
    layout, values = _layout(record, settings), list(record.values())
    fields = {role: values[at] for role, at in layout.roles.items() if values[at] is not None}
    question_type = str(fields.get("type", ""))
    if kinds.is_other_kind(question_type):
        return Skipped(place, f"a question of type {quoted(question_type)}")
    if "question" not in layout.roles:
        raise InputError(f'no "question" is among {_fields(record)}; add it or use --question-column')
    options = _options(layout, values, fields)
    if options is None:
        if question_type:
            return Skipped(place, f"a question of type {quoted(question_type)} without options")
        raise InputError(f'no "options" are among {_fields(record)}; add them or use --option-columns')
    question = as_text(fields.get("question", ""))
    if is_race_row(record):
        options.labels = list("ABCDEFGH"[: len(options.texts)])
    elif not _is_verbatim(record, layout):
        question, options.texts = tidy(question), strip_labels([tidy(text) for text in options.texts])
    facts = [record["fact1"]] if "fact1" in record else record.get("evidence_texts")
    return Draft(
        place,
        question,
        options.texts,
        _key(fields.get("answer"), options, "text" if layout.distractors else settings.key),
        multi=kinds.read_multi(fields.get("multi", kinds.is_select_all(question_type))),
        context=fields.get("context"),
        id=as_text(fields.get("id", "")) or None,
        evidence=_evidence(record.get("evidence"), int),
        evidence_texts=_evidence(facts, str),
    )


def _usual_shape(record: Mapping[str, Any], settings: Settings) -> Mapping[str, Any]:
    if isinstance(record.get("question"), dict):  # OpenBookQA and ARC nest the stem and the choices
        record = {name: value for name, value in record.items() if name != "question"} | record["question"]
    answers = record.get("answers")
    are_objects = isinstance(answers, list) and any(isinstance(item, dict) for item in answers)
    if are_objects and not _layout(record, settings).has_options:  # options that carry their own marks
        return {"choices" if name == "answers" else name: value for name, value in record.items()}
    return record


def _layout(record: Mapping[str, Any], settings: Settings) -> Layout:
    layout = find_layout(list(record), settings.columns)
    if layout is None:
        wanted = ", ".join(map(quoted, (settings.columns or {}).values()))
        raise InputError(f"not all of {wanted} are among {_fields(record)}; check the names")
    return layout


def _options(layout: Layout, values: list[Any], fields: Mapping[str, Any]) -> Options | None:
    if layout.distractors:
        wrong = [item for at in layout.distractors for item in as_list(values[at]) if item is not None]
        right = tidy(as_text(fields.get("answer", "")))
        return Options(with_distractors(right, [tidy(as_text(item)) for item in wrong]))
    if layout.option_columns:
        labels = layout.labels or [chr(ord("a") + rank) for rank in range(len(layout.option_columns))]
        columns = zip(labels, layout.option_columns, strict=True)
        return labelled_options({label.upper(): values[at] for label, at in columns})
    if "options" in fields:
        return read_options(fields["options"])
    is_statement = kinds.is_true_false(str(fields.get("answer")), str(fields.get("type")))
    return Options(list(kinds.TRUE_FALSE)) if is_statement else None


def _is_verbatim(record: Mapping[str, Any], layout: Layout) -> bool:
    """Our own layout and the benchmarks' are taken as they are; others are tidied like a table's cells."""
    has_foreign_key = "answer" in layout.roles and "answers" not in record
    return ("options" in record and not has_foreign_key) or "answerKey" in record


def _key(written: Any, options: Options, forced: KeyKind | None) -> Key | None:
    is_blank = written is None or (isinstance(written, str) and not written.strip())
    if is_blank or (written == -1 and forced != "text"):  # test splits hold -1
        return None if options.marked is None else known_key(options.marked)
    parts = as_list(written)
    if any(isinstance(part, dict | list) or part is None for part in parts):
        return Key("", {}, f"the key {quoted(written)} is unreadable; give the option's index from 0")
    if len(parts) == len(options.texts) > 1 and all(isinstance(part, bool) for part in parts):
        return known_key([at for at, part in enumerate(parts) if part])
    if not parts or (forced is None and all(map(_is_whole_number, parts))):
        return _integer_key([int(part) for part in parts], options)
    texts = [as_text(part) for part in parts]
    if forced is None and (by_label := _by_label(texts, options)):
        return Key(", ".join(texts), {"label": by_label})
    text, slots = texts[0] if len(texts) == 1 else texts, [tidy(option) for option in options.texts]
    key = read_key(text, slots, forced, labels=() if forced else options.labels)
    # A number in quotes counts from 1 in some data sets and from 0 in others.
    if forced is None and all(text.isdigit() for text in texts):
        from_zero = read_key(text, slots, "number", first_number=0).readings.get("number")
        return Key(key.written, {**key.readings, FROM_ZERO: from_zero}) if from_zero else key
    return key


def _integer_key(indices: list[int], options: Options) -> Key:
    """Integers count from 0, but where the options are numbered otherwise they may mean those numbers."""
    key = index_key(indices, options.texts)
    by_label = _by_label([*map(str, indices)], options)
    return Key(key.written, {**key.readings, "label": by_label}) if by_label else key


def _by_label(texts: list[str], options: Options) -> list[int]:
    return sorted({*map(options.labels.index, texts)}) if set(texts) <= set(options.labels) else []


def _is_whole_number(value: Any) -> bool:
    """pandas turns a column of integers with gaps into 1.0, 2.0."""
    return type(value) is int or (
        isinstance(value, float | Decimal) and -1e6 < value < 1e6 and value % 1 == 0
    )


def _evidence(value: Any, kind: type) -> list[Any] | None:
    """Other data sets use these field names for other things, which are passed over."""
    return value if isinstance(value, list) and all(type(item) is kind for item in value) else None


def _fields(record: Mapping[str, Any]) -> str:
    return f"its fields ({', '.join(map(quoted, list(record)[:12]))})"
