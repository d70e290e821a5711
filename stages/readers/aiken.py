"""Moodle's Aiken format: a question, its lettered options, then "ANSWER: B"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stages.readers.draft import BadRow, Draft, Entry, Key, Settings, Skipped, known_key, quoted
from stages.readers.keys import read_key
from stages.readers.options import tidy

_OPTION = re.compile(r"(\*)?\(?([A-Za-z])(?:\)\s*|\.(?:\s+|$|(?![A-Za-z]\.)))(.*)")
_ANSWER = re.compile(r"(?:(?:correct|right) )?(?:answers?|ans|key|correct) ?[:=]\s*(.*)", re.IGNORECASE)
_REMARK = re.compile(r"(?:explanation|feedback|rationale|points?|reference|hint) ?:", re.IGNORECASE)
_FIRST_OPTION = re.compile(r"^[^\S\n]*\*?\(?[Aa][.)].*\n(?:.*\n){0,3}?[^\S\n]*\*?\(?[Bb][.)]", re.MULTILINE)


@dataclass
class _Block:
    line: int
    stem: list[str] = field(default_factory=list)
    labels: str = ""
    options: list[str] = field(default_factory=list)
    starred: list[int] = field(default_factory=list)
    answer: str | None = None


def count_aiken_questions(text: str) -> int:
    return len(_FIRST_OPTION.findall(text))


def read_aiken(text: str, settings: Settings) -> Iterator[Entry]:
    return (_entry(block, settings) for block in _blocks(text))


def _blocks(text: str) -> list[_Block]:
    lines = [tidy(line) for line in text.split("\n")]
    blocks = [_Block(1, answer="")]
    for at, line in enumerate(lines):
        block, after_blank = blocks[-1], not lines[at - 1]
        is_open = block.answer is None
        option, answer = _OPTION.fullmatch(line), _ANSWER.fullmatch(line)
        if not line or (_REMARK.match(line) and (block.options or not is_open)):
            continue
        if is_open and answer:
            block.answer = answer[1]
        elif is_open and option and _is_option(option[2], block, lines, at):
            block.starred += [len(block.options)] * bool(option[1])
            block.labels += option[2].upper()
            block.options.append(option[3])
        elif is_open and not after_blank and not block.options:
            block.stem.append(line)
        elif is_open and not after_blank and not _leads_to_first_option(lines, at):
            block.options[-1] += f" {line}"
        else:
            blocks.append(_Block(at + 1, [line]))
    return blocks[1:]


def _is_option(label: str, block: _Block, lines: list[str], at: int) -> bool:
    """Questions too can start like options: "A. Lincoln was", "E. coli is"."""
    is_next = bool(block.options) and label.upper() == chr(ord(block.labels[-1]) + 1)
    return is_next or not _leads_to_first_option(lines, at)


def _leads_to_first_option(lines: list[str], at: int) -> bool:
    """Whether the line at `at` belongs to a question whose option A is still to come."""
    for line in lines[at + 1 : at + 20]:
        if _ANSWER.fullmatch(line):
            return False
        if (option := _OPTION.fullmatch(line)) and option[2] in "Aa":
            return True
        if option and option[2] not in "Ii":
            return False
    return False


def _entry(block: _Block, settings: Settings) -> Entry:
    place, stem = f"line {block.line}", "\n".join(block.stem)
    if not block.options:
        return Skipped(place, f"{quoted(stem)}, which has no options")
    if block.labels != "".join(chr(ord("A") + at) for at in range(len(block.labels))):
        return BadRow(
            place, f"the options are lettered {', '.join(block.labels)}; letter them in order from A"
        )
    if len(block.options) < 2 or not all(block.options):
        return BadRow(place, "an option is missing or empty; give two or more, each with its text")
    return Draft(place, stem, block.options, _key(block, settings))


def _key(block: _Block, settings: Settings) -> Key | None:
    if not block.answer:
        return known_key(block.starred) if block.starred else None
    key = read_key(block.answer, block.options, settings.key)
    # The format defines its key as a letter, so an option whose text is "A" is no rival.
    return replace(key, readings={"letter": key.readings["letter"]}) if "letter" in key.readings else key
