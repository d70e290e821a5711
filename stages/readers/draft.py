"""What the reader of a format makes of each row, before the file is checked as a whole."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from stages.errors import InputError

KeyKind = Literal["letter", "number", "text"]


@dataclass(frozen=True)
class Settings:
    """What the user said about the file; `name` is what messages call it."""

    name: str
    multi: bool | None = None
    key: KeyKind | None = None
    columns: Mapping[str, str] | None = None
    sheet: str | None = None
    skip_invalid: bool = False


@dataclass(frozen=True, slots=True)
class Key:
    """A key as `written`, with the options that it names under each reading that fits, or why none does."""

    written: str
    readings: Mapping[str, list[int]]
    problem: str | None = None


@dataclass(slots=True)
class Draft:
    """`place` is its row or line. `multi` is None where the keys of the whole file decide."""

    place: str
    question: str
    options: list[str]
    key: Key | None = None
    multi: bool | None = None
    context: str | list[str] | None = None
    id: str | None = None
    evidence: list[int] | None = None
    evidence_texts: list[str] | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class BadRow:
    place: str
    cause: str


@dataclass(frozen=True)
class Skipped:
    """Something that is not a multiple-choice question, such as an essay or a heading."""

    place: str
    what: str


Entry = Draft | BadRow | Skipped


def known_key(answers: list[int]) -> Key:
    """The key of a format that marks the right options themselves."""
    return Key("", {"marked": answers})


def quoted(value: object) -> str:
    """A user's text, short and free of control characters, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


@contextmanager
def expecting(layout: str) -> Iterator[None]:
    """Report a missing or mistyped field of a published layout as bad input."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"not in {layout}'s layout ({error!r}); download the file again") from error
