"""Settles what each key means, with the other keys of the file in view."""

from collections import Counter
from collections.abc import Sequence

from stages.errors import InputError, notice
from stages.readers.draft import Draft, Key, Settings, quoted
from stages.readers.keys import FROM_ZERO

# So many keys that fit one reading only, and none that fits only another, show how a file writes its keys.
_KEYS_TO_SETTLE = 3


class KeyResolver:
    def __init__(self, drafts: Sequence[Draft], settings: Settings) -> None:
        self._flag = settings.multi
        keyed = [(draft, draft.key) for draft in drafts if draft.key]
        self._usual = _usual_reading([key for _, key in keyed])
        if doubtful := [draft for draft, key in keyed if _disagrees(key) and self._usual in key.readings]:
            notice(
                f"{settings.name}: {len(doubtful)} of the keys, first in {doubtful[0].place}, fit two "
                f"readings; read as {self._usual}, like the other keys (--key changes this)"
            )
        several = next(
            (draft for draft, key in keyed if draft.multi is None and len(self._pick(key)) > 1), None
        )
        self._file_is_multi = several is not None
        if several and settings.multi is None:
            notice(
                f"{settings.name}: {several.place} has several keys, so the questions are select-all; "
                "a multi column says so question by question"
            )
        _warn_of_shifted_numbers(keyed, settings.name)

    def is_multi(self, draft: Draft) -> bool:
        return next(choice for choice in (self._flag, draft.multi, self._file_is_multi) if choice is not None)

    def answers(self, draft: Draft) -> list[int] | None:
        key = draft.key
        if key is None:
            return None
        if key.problem:
            raise InputError(key.problem)
        if _disagrees(key) and self._usual not in key.readings:
            meanings = " but ".join(
                f"as {kind} it means {', '.join(quoted(draft.options[index]) for index in reading)}"
                for kind, reading in key.readings.items()
            )
            raise InputError(
                f"the key {quoted(key.written)} is ambiguous: {meanings}; "
                "choose with --key letter|number|text"
            )
        answers = self._pick(key)
        if self.is_multi(draft):
            return answers
        if len(answers) > 1:
            raise InputError(
                f"{len(answers)} options are right in a select-one question; set multi or pass --multi"
            )
        return answers or None

    def _pick(self, key: Key) -> list[int]:
        if self._usual in key.readings:
            return key.readings[self._usual]
        return [] if _disagrees(key) else next(iter(key.readings.values()), [])


def _disagrees(key: Key) -> bool:
    return len(set(map(tuple, key.readings.values()))) > 1


def _usual_reading(keys: Sequence[Key]) -> str:
    """The one reading that the file's keys leave, or an empty string."""
    sole = Counter(kind for key in keys if len(key.readings) == 1 for kind in key.readings)
    is_settled = sole.total() >= _KEYS_TO_SETTLE or FROM_ZERO in sole  # JSON's own rule needs less proof
    return next(iter(sole)) if len(sole) == 1 and is_settled else ""


def _warn_of_shifted_numbers(keyed: Sequence[tuple[Draft, Key]], name: str) -> None:
    """Keys counted from the wrong end fail in some rows only; the others would be read one option off."""
    zero = [key for _, key in keyed if key.written == "0"]
    top = [key for draft, key in keyed if key.written == str(len(draft.options))]
    if zero and not top and all(key.problem for key in zero):
        notice(f"{name}: the keys seem to count from 0 but are read as counting from 1; add 1 to each")
    elif len(top) > 1 and not zero and all(key.problem for key in top):
        notice(f"{name}: the keys seem to count from 1 but are read as counting from 0; pass --key number")
