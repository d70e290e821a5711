"""Moodle's GIFT format: multiple-choice, missing-word and true-false questions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stages.readers.draft import BadRow, Draft, Entry, Skipped, known_key, quoted
from stages.readers.kinds import TRUE_FALSE
from stages.readers.options import tidy

# While the syntax is parsed, escaped characters are stood in for by Unicode non-characters.
_ESCAPABLE = "~=#{}:\\n"
_STAND_INS = {character: chr(0xFDD0 + at) for at, character in enumerate(_ESCAPABLE)}
_RESTORED = {ord(stand_in): character.replace("n", "\n") for character, stand_in in _STAND_INS.items()}
_ANSWERS_START = re.compile(
    r"(?<!\\)\{\s*(?:[=~#]|(?:T|F|TRUE|FALSE)\s*[#}]|\})|^::", re.IGNORECASE | re.MULTILINE
)
_QUESTION = re.compile(
    r"(?:::.*?::)?+\s*(?:\[(html|moodle|plain|markdown)\])?([^{}]*)\{([^{}]*)\}([^{}]*)", re.DOTALL
)
_CHOICE = re.compile(
    r"([=~])\s*(?:%(-?\d{1,3}(?:[.,]\d+)?)%)?(?:\[(html|moodle|plain|markdown)\])?([^#]*).*", re.DOTALL
)


class _Choice(NamedTuple):
    mark: str
    weight: float
    text: str


def count_gift_marks(text: str) -> int:
    return len(_ANSWERS_START.findall(text))


def read_gift(text: str) -> Iterator[Entry]:
    masked = re.sub(r"\\([~=#{}:\\n])", lambda match: _STAND_INS[match[1]], text)
    return (_entry(f"line {line}", block) for line, block in _blocks(masked))


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """A question ends at a blank line outside braces, at the next title, or before a second set of braces."""
    lines: list[str] = []
    start, is_open, has_answers = 0, False, False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(("//", "$CATEGORY:")):
            continue
        starts_another = line.startswith("::") or ("{" in line and has_answers)
        if lines and (starts_another or not (line or is_open)):
            yield start, "\n".join(lines)
            lines, is_open, has_answers = [], False, False
        if line:
            start = start if lines else number
            lines.append(line)
            if "{" in line or "}" in line:
                is_open, has_answers = line.rfind("{") > line.rfind("}"), True
    if lines:
        yield start, "\n".join(lines)


def _entry(place: str, block: str) -> Entry:
    if "{" not in block and "}" not in block:
        return Skipped(place, f"{quoted(_text(block, None))}, which has no answers in braces")
    parts = _QUESTION.fullmatch(block)
    if parts is None:
        return BadRow(place, r"the answers need one { and one }; write \{ and \} for braces in the text")
    markup, before, answers, after = parts.groups()
    question = _text(f"{before}_____{after}" if after.strip() else before, markup)
    answers = answers.partition("####")[0].strip()
    verdict = answers.partition("#")[0].strip().upper()
    if verdict in ("T", "TRUE", "F", "FALSE"):
        return Draft(place, question, list(TRUE_FALSE), known_key([int(verdict[0] == "F")]), multi=False)
    if kind := _other_kind(answers):
        return Skipped(place, f"{kind} question")
    matches = [_CHOICE.fullmatch(piece) for piece in _split_choices(answers)]
    choices = [_choice(match, markup) for match in matches if match]
    if len(choices) < max(2, len(matches)) or not all(choice.text for choice in choices):
        return BadRow(
            place, r"give two or more options, each with = or ~ before its text; write \= and \~ in text"
        )
    # As in Moodle, "=" marks a select-one question, where lesser weights are only partial credit.
    has_equals = any(choice.mark == "=" for choice in choices)
    best = max(choice.weight for choice in choices)
    right = [
        at
        for at, choice in enumerate(choices)
        if choice.weight > 0 and (choice.weight == best or not has_equals)
    ]
    multi = len(right) > 1 or (bool(right) and not has_equals and best < 100)
    return Draft(
        place, question, [choice.text for choice in choices], known_key(right) if right else None, multi
    )


def _other_kind(answers: str) -> str | None:
    if not answers:
        return "an essay"
    if answers.startswith("#"):
        return "a numerical"
    if "~" not in answers:
        return "a matching" if "->" in answers else "a short-answer"
    return None


def _split_choices(answers: str) -> list[str]:
    lines = answers.split("\n")
    one_a_line = len(lines) > 1 and all(line.startswith(("=", "~", "#")) for line in lines)
    # With an option a line, the "=" of "2 + 2 = 4" or "x=1" is text that its author forgot to escape.
    boundary = r"(?=~)|(?<=\n)(?==)|(?<= )(?==[^\s=])" if one_a_line else r"(?=[=~])"
    return [piece for piece in re.split(boundary, answers) if piece.strip()]


def _choice(match: re.Match[str], markup: str | None) -> _Choice:
    mark, weight, own_markup, text = match.groups()
    default = 100 if mark == "=" else 0
    return _Choice(
        mark, float(weight.replace(",", ".")) if weight else default, _text(text, own_markup or markup)
    )


def _text(masked: str, markup: str | None) -> str:
    text = masked.replace("\n", " ").translate(_RESTORED)
    if markup == "html":
        from stages.documents.html import read_html

        text = read_html(text).text
    return tidy(text)
