"""One JSON or Parquet record as a question: our own layout, and the usual ones of data sets."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from stages.errors import InputError
from stages.readers import kinds
from stages.readers.columns import Layout, find_layout
from stages.readers.draft import Draft, Entry, Key, Settings, Skipped, known_key, quoted
from stages.readers.keys import index_key, read_key
from stages.readers.options import split_options, strip_labels, tidy, with_distractors
from stages.readers.race import is_race_row

_TEXT_FIELDS = (
    "text",
    "option",
    "choice",
    "answer",
    "content",
    "value",
    "answertext",
    "optiontext",
    "body",
    "label",
)
_LABEL_FIELDS = ("label", "letter", "key", "id")
_MARK_FIELDS = ("correct", "iscorrect", "isanswer", "right", "isright")


@dataclass
class _Options:
    texts: list[str]
    labels: list[str] = field(default_factory=list)
    marked: list[int] | None = None


def record_layout(record: Mapping[str, Any], settings: Settings) -> Layout:
    layout = find_layout(list(record), settings.columns)
    if layout is None:
        wanted = ", ".join(map(quoted, (settings.columns or {}).values()))
        raise InputError(
            f"not all of {wanted} are among its fields ({_field_names(record)}); check the names"
        )
    return layout


def read_record(place: str, record: Mapping[str, Any], settings: Settings) -> Entry:
    if isinstance(record.get("question"), dict):  # OpenBookQA and ARC nest the stem and the choices
        record = {name: value for name, value in record.items() if name != "question"} | record["question"]
    layout, values = record_layout(record, settings), list(record.values())
    fields = {role: values[at] for role, at in layout.roles.items()}
    question_type = str(fields.get("type", ""))
    if kinds.is_other_kind(question_type):
        return Skipped(place, f"a question of type {quoted(question_type)}")
    if "question" not in fields:
        raise InputError(
            f'there is no "question" among its fields ({_field_names(record)}); add it or use --question-column'
        )
    written = fields.get("answer")
    if layout.distractors:
        wrong = [
            _text(item) for at in layout.distractors for item in _as_list(values[at]) if item is not None
        ]
        options = _Options(with_distractors(tidy(_text(written or "")), [*map(tidy, wrong)]))
        settings = replace(settings, key="text")
    elif layout.option_columns:
        options = _from_mapping(
            dict(
                zip(
                    layout.labels or map(str, layout.option_columns),
                    (values[at] for at in layout.option_columns),
                    strict=True,
                )
            )
        )
    elif fields.get("options") is not None:
        options = _read_options(fields["options"])
    elif isinstance(written, list) and written and all(isinstance(item, dict) for item in written):
        options, written = _read_options(written), None
    elif kinds.is_true_false(str(written), question_type):
        options = _Options(list(kinds.TRUE_FALSE))
    elif question_type:
        return Skipped(place, f"a question of type {quoted(question_type)} without options")
    elif (
        isinstance(record.get("answers"), list)
        and "answer" in layout.roles
        and written is not record["answers"]
    ):
        options = _read_options(record["answers"])
    else:
        raise InputError(
            f'there are no "options" among its fields ({_field_names(record)}); add them or use --option-columns'
        )
    question = _text(fields["question"] if fields["question"] is not None else "")
    if is_race_row(record):
        options.labels = list("ABCDEFGH"[: len(options.texts)])
    elif not _is_verbatim(record, layout):
        question, options.texts = tidy(question), strip_labels([tidy(text) for text in options.texts])
    return Draft(
        place,
        question,
        options.texts,
        _key(written, options, settings),
        multi=kinds.is_select_all(question_type)
        if fields.get("multi") is None
        else kinds.read_multi(fields["multi"]),
        context=fields.get("context"),
        id=None if fields.get("id") in (None, "") else _text(fields["id"]),
        evidence=_evidence(record.get("evidence"), int),
        evidence_texts=_evidence(
            [record["fact1"]] if "fact1" in record else record.get("evidence_texts"), str
        ),
    )


def _is_verbatim(record: Mapping[str, Any], layout: Layout) -> bool:
    """Our own layout and the benchmarks' are taken as they are; others are tidied like a table's cells."""
    is_ours = "options" in record and (
        "answers" in record or "multi" in record or "answer" not in layout.roles
    )
    return is_ours or "answerKey" in record


def _read_options(value: Any) -> _Options:
    if isinstance(value, str):
        return _Options(split_options(tidy(value)))
    if isinstance(value, dict):
        return _from_mapping(value)
    if not isinstance(value, list):
        raise InputError(f"the options are {quoted(value)}; give a list of texts")
    if value and all(isinstance(item, dict) for item in value):
        return _from_objects(value)
    return _Options([_text(item) for item in value])


def _from_mapping(options: Mapping[str, Any]) -> _Options:
    """{"A": "one"}, {"one": true}, or the Hub's {"text": [...], "label": [...]}."""
    texts = options.get("text", options.get("choices"))
    if isinstance(texts, list):
        labels, marks = _as_list(options.get("label", [])), options.get("labels")
        marked = [at for at, mark in enumerate(marks) if mark == 1] if isinstance(marks, list) else None
        return _Options(
            [*map(_text, texts)], [*map(_text, labels)] if len(labels) == len(texts) else [], marked
        )
    is_labelled = all(re.fullmatch(r"[A-Za-z]|[0-9]{1,3}", label) for label in options)
    marks = list(options.values())
    if all(isinstance(mark, bool) for mark in marks) or (
        not is_labelled and all(mark in (0, 1) for mark in marks)
    ):
        if not (is_labelled and len(marks) == 2):
            return _Options(list(options), marked=[at for at, mark in enumerate(marks) if mark])
    labels = [label for label, text in options.items() if text not in (None, "")]
    if is_labelled:
        labels.sort(key=lambda label: label.zfill(3))
    return _Options([_text(options[label]) for label in labels], labels)


def _from_objects(items: list[dict[str, Any]]) -> _Options:
    """[{"label": "A", "text": "one", "correct": true}, ...]"""
    items = [{re.sub(r"[\W_]", "", name.lower()): value for name, value in item.items()} for item in items]
    text_field = next((name for name in _TEXT_FIELDS if all(name in item for item in items)), None)
    if text_field is None:
        raise InputError('an option has no "text" field; add it')
    label_field = next(
        (name for name in _LABEL_FIELDS if name != text_field and all(name in item for item in items)), None
    )
    marks = [next((item[name] for name in _MARK_FIELDS if name in item), None) for item in items]
    return _Options(
        [_text(item[text_field]) for item in items],
        [_text(item[label_field]) for item in items] if label_field else [],
        None
        if all(mark is None for mark in marks)
        else [at for at, mark in enumerate(marks) if kinds.read_flag(mark)],
    )


def _key(written: Any, options: _Options, settings: Settings) -> Key | None:
    if (
        written is None
        or (isinstance(written, str) and not written.strip())
        or (written == -1 and not settings.key)
    ):
        return None if options.marked is None else known_key(options.marked)
    parts = [_whole_number(part) for part in _as_list(written)]
    if any(isinstance(part, dict | list) or part is None for part in parts):
        return Key(
            str(written), {}, f"the key {quoted(written)} is unreadable; give the option's index from 0"
        )
    if not parts or (settings.key is None and all(type(part) is int for part in parts)):
        return index_key(parts, options.texts)
    if len(parts) == len(options.texts) > 1 and all(isinstance(part, bool) for part in parts):
        return known_key([at for at, part in enumerate(parts) if part])
    texts = [_text(part) for part in parts]
    if settings.key is None and all(text in options.labels for text in texts):
        return Key(", ".join(texts), {"label": sorted({options.labels.index(text) for text in texts})})
    text = texts[0] if len(texts) == 1 else texts
    slots = [tidy(option) for option in options.texts]
    key = read_key(text, slots, settings.key, labels=options.labels if settings.key is None else ())
    if settings.key is not None:
        return key
    # A number in quotes counts from 1 in some data sets and from 0 in others.
    from_zero = read_key(text, slots, "number", first_number=0).readings.get("number")
    if from_zero and all(text.isdigit() for text in texts):
        return Key(key.written, {**key.readings, "index from 0": from_zero})
    return key


def _whole_number(value: Any) -> Any:
    """pandas turns a column of integers with gaps into 1.0, 2.0."""
    is_whole = isinstance(value, float | Decimal) and -1e6 < value < 1e6 and value == int(value)
    return int(value) if is_whole else value


def _evidence(value: Any, kind: type) -> list[Any] | None:
    """Other data sets use these field names for other things, which are passed over."""
    return value if isinstance(value, list) and all(type(item) is kind for item in value) else None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    if isinstance(value, str | int | float | Decimal | date):
        return str(value)
    raise InputError(
        f"found {'null' if value is None else quoted(value)} where a text belongs; write the text in quotes"
    )


def _field_names(record: Mapping[str, Any]) -> str:
    return ", ".join(map(quoted, list(record)[:12]))
