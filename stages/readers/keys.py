"""The ways of writing a key: letters, numbers, option texts, or several of these."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from string import ascii_uppercase

from stages.errors import InputError
from stages.readers.draft import Key, KeyKind, quoted
from stages.readers.options import split_options

Reading = list[int]
FROM_ZERO = "index from 0"

_KEY_WORDS = re.compile(
    r"\b(?:correct|options?|choices?|answers?|opt|ans|both|only|and|is)(?:\b|_|(?=\d|[a-z]\b))"
)
_LABEL_AND_TEXT = re.compile(r"(?:(?:option|choice) )?\(?([a-z]|\d{1,3})(?:[.):]| [-–(])\s*(.+)", re.DOTALL)
_TEXT_SEPARATORS = (r"\n", r"\|", ";", ",", r",? and |,| & ")
_NUMBER = re.compile(r"[-+]?\d{1,30}(?:\.\d{1,30})?")
_SHORT_FORMS = {"t": "true", "f": "false", "y": "yes", "n": "no"}
_MAX_LABELS_CHARS = 1_000


def read_key(
    written: str | Sequence[str],
    options: Sequence[str],
    forced: KeyKind | None,
    *,
    first_number: int = 1,
    labels: Sequence[str] = (),
) -> Key:
    """Every reading that fits. An empty option is a gap: it has a letter but can't be right.

    `labels` are the options' own, where the file gives them.
    """
    parts = [written] if isinstance(written, str) else list(written)
    shown = ", ".join(parts)
    per_part = [_readings(part, options, first_number, labels) for part in parts]
    readings = {
        kind: sorted({index for part in per_part for index in part[kind]})
        for kind in per_part[0]
        if forced in (None, kind) and all(kind in part for part in per_part)
    }
    if not readings and isinstance(written, str) and len(pieces := _pieces(written)) > 1:
        readings = dict(read_key(pieces, options, forced, first_number=first_number, labels=labels).readings)
    if not isinstance(written, str) or "text" not in readings or not _is_repeated(written, options):
        return Key(shown, readings, None if readings else _no_fit(shown, options, forced, first_number))
    # The text of two options names neither, though a letter or number may single one out.
    twins = readings.pop("text")
    if any(set(reading) <= set(twins) for reading in readings.values()):
        return Key(shown, readings)
    return Key(shown, {}, f"the key {quoted(shown)} is the text of several options; give the option's letter")


def index_key(indices: Sequence[int], options: Sequence[str]) -> Key:
    """A key of JSON integers, which count from 0."""
    shown = ", ".join(map(str, indices))
    if all(0 <= index < len(options) for index in indices):
        return Key(shown, {FROM_ZERO: sorted(set(indices))})
    problem = (
        f"the key {quoted(shown)} is outside the {len(options)} options, counted from 0; "
        "mend it, or pass --key number (counts from 1) or --key text"
    )
    return Key(shown, {}, problem)


def _pieces(written: str) -> list[str]:
    """The items of a key such as "A) Rope; C) Brick" or "['Rope', 'Brick']"."""
    try:
        return split_options(written) if len(written) <= _MAX_LABELS_CHARS else []
    except InputError:
        return []


def _readings(written: str, options: Sequence[str], first: int, labels: Sequence[str]) -> dict[str, Reading]:
    plain = _plain(written)
    readings = {}
    if by_text := _by_text(written, options):
        readings["text"] = by_text
    tokens = _label_tokens(plain, written)
    if not tokens and not by_text and (labelled := _LABEL_AND_TEXT.fullmatch(plain)):
        # "B) At noon" counts as the option's text, provided that its label agrees.
        index = _position(labelled[1], first, labels)
        texts = _same_text(labelled[2], options) or _same_text(labelled[2].removesuffix(")"), options)
        return {"text": [index], _kind(labelled[1]): [index]} if index in texts else {}
    positions = [_position(token, first, labels) for token in tokens]
    if len({*map(_kind, tokens)}) == 1 and all(0 <= at < len(options) and options[at] for at in positions):
        readings[_kind(tokens[0])] = positions
    return readings


def _label_tokens(plain: str, written: str) -> list[str]:
    """The letters or numbers of "(b)", "Option B", "A and C", "1;3" or "AC"; nothing for other text."""
    if len(plain) > _MAX_LABELS_CHARS or re.search(r"\d\.0*[1-9]", plain):
        return []
    bare = re.sub(r"(?<=\d)\.0+\b", "", _KEY_WORDS.sub(" ", plain))
    tokens = re.findall(r"[^\s,;|/&+.:()\[\]{}'\"]+", bare)
    if len(tokens) == 1 and re.fullmatch("[a-z]{2,}", run := tokens[0]):
        is_run = len(set(run)) == len(run) and (written.isupper() or list(run) == sorted(run))
        return list(run) if is_run else []
    return tokens if all(re.fullmatch("[a-z]|[0-9]{1,3}", token) for token in tokens) else []


def _kind(token: str) -> str:
    return "number" if token.isdigit() else "letter"


def _position(token: str, first: int, labels: Sequence[str]) -> int:
    own = [label.lower() for label in labels]
    if own and _kind(own[0]) == _kind(token):
        return own.index(token) if token in own else -1
    return int(token) - first if token.isdigit() else ord(token) - ord("a")


def _by_text(written: str, options: Sequence[str]) -> Reading:
    if whole := _same_text(written, options):
        return whole
    for separator in _TEXT_SEPARATORS:
        parts = [part for part in re.split(separator, written, maxsplit=len(options)) if part.strip()]
        if len(parts) > 1 or (parts and parts[0] != written):
            matches = [_same_text(part, options) for part in parts]
            if all(len(match) == 1 for match in matches):
                return [match[0] for match in matches]
    return []


def _same_text(written: str, options: Sequence[str]) -> Reading:
    """The options with exactly this text, or else with this text but for case, spacing or a full stop."""
    if exact := [index for index, option in enumerate(options) if option and option == written.strip()]:
        return exact
    wanted = _comparable(written)
    return [index for index, option in enumerate(options) if option and wanted == _comparable(option)]


def _is_repeated(written: str, options: Sequence[str]) -> bool:
    return len(_same_text(written, options)) > 1


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _comparable(text: str) -> str | Decimal:
    plain = _plain(text).replace("’", "'")
    plain = plain.removesuffix(".") or plain
    return Decimal(plain) if _NUMBER.fullmatch(plain) else _SHORT_FORMS.get(plain, plain)


def _no_fit(shown: str, options: Sequence[str], forced: KeyKind | None, first: int) -> str:
    last = max((index for index, option in enumerate(options) if option), default=0)
    ways = {
        "letter": f"a letter from A to {ascii_uppercase[min(last, 25)]}",
        "number": f"a number from {first} to {first + last}",
        "text": "an option's text",
    }
    remedy = ways[forced] if forced else "{letter}, {number} or {text}".format(**ways)
    return f"the key {quoted(shown)} names none of the {sum(map(bool, options))} options; write {remedy}"
