"""Cells that say what kind of question a row holds."""

import re

from stages.errors import InputError
from stages.readers.draft import quoted

TRUE_FALSE = ("True", "False")

_YES = ("true", "t", "yes", "y", "1", "1.0", "x", "✓", "✔", "correct", "right", "multi", "multiple")
_NO = ("false", "f", "no", "n", "0", "0.0", "", "incorrect", "wrong", "single")
_OTHER_KIND = re.compile(
    r"essay|ess|match(ing)?|mat|order(ing)?|short.?answer|long.?answer|open(.?ended)?|free.?text|poll|draw"
)
_SELECT_ALL = re.compile(
    r"check.?box(es)?|select.?all.*|multi(ple)?.?(select(ion)?|responses?|answers?)|multi|m[ars]|msq|sata"
)


def read_flag(written: object) -> bool | None:
    """Yes or no in the usual spellings, or None for anything else."""
    text = str(written).strip().lower()
    return True if text in _YES else False if text in _NO else None


def read_multi(written: object) -> bool:
    flag = read_flag(written)
    if flag is None:
        raise InputError(f"multi is {quoted(written)}; write true or false")
    return flag


def is_other_kind(question_type: str) -> bool:
    return bool(_OTHER_KIND.fullmatch(question_type.lower().removesuffix(" question")))


def is_select_all(question_type: str) -> bool:
    return bool(_SELECT_ALL.fullmatch(question_type.lower()))


def is_true_false(key: str, question_type: str) -> bool:
    """Whether a question without options is a statement to be judged."""
    return key.lower() in ("true", "false") or bool(
        re.fullmatch(r"t.?f|true.{0,4}false", question_type.lower())
    )
