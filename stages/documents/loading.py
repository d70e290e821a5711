"""Finds documents and hands each to the reader of its format."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from stages import limits
from stages.decoding import naming, read_bytes
from stages.documents.document import Document
from stages.documents.formats import FORMATS, format_of, listed_suffixes
from stages.errors import InputError, notice

Read = TypeVar("Read")


def read_document(path: str | os.PathLike[str]) -> Document:
    """Read one file, for example to show evidence in its surroundings.

    Args:
        path: A file of plain text, Markdown, reStructuredText, HTML, PDF, Word, PowerPoint or EPUB.
            The format is told from the content where it can be, and otherwise from the name.

    Returns:
        The document. For evidence from this file, `text[evidence.start : evidence.end]` is
        `evidence.text`.

    Raises:
        InputError: If the file is missing, damaged, locked, too large or of another format, if it is
            a scan without text, or if its format needs the `documents` extra.
    """
    file = Path(path)
    with naming(file):
        data = read_bytes(file)
    return parse_document(data, file)


def parse_document(data: bytes, file: Path) -> Document:
    with naming(file):
        document = format_of(data, file.suffix.lower()).read(data, str(file))
        limits.check_context_length(len(document.text))
    return document


def read_documents(
    paths: Sequence[Path], read: Callable[[Path], Read]
) -> Iterator[tuple[Path, Iterator[tuple[str, Read]]]]:
    """Each file or folder once, with what `read` makes of its files, under names that tell them apart."""
    distinct = {os.path.realpath(path): path for path in paths}
    labels = [path.name for path in distinct.values()]
    length = 1
    while len(distinct) > 1 and (len(set(labels)) < len(labels) or {"", ".."} & set(labels)):
        labels = [Path(*Path(real).parts[-length:]).as_posix() for real in distinct]
        length += 1
    for path, label in zip(distinct.values(), labels, strict=True):
        if path.is_dir():
            yield path, _read_folder(path, f"{label}/" if len(distinct) > 1 else "", read)
        else:
            yield path, iter([(_printable(label), read(path))])


def _read_folder(folder: Path, prefix: str, read: Callable[[Path], Read]) -> Iterator[tuple[str, Read]]:
    """Unreadable files are reported together."""
    problems = []
    for name in _document_names(folder):
        try:
            yield _printable(prefix + name), read(folder / name)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))


def _document_names(folder: Path) -> list[str]:
    suffixes = {suffix for known in FORMATS for suffix in known.suffixes}
    names: list[str] = []
    others: list[str] = []
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "~$")) for part in relative.parts):
            (names if path.suffix.lower() in suffixes else others).append(relative.as_posix())
    if not names:
        raise InputError(f"{folder}: the folder holds no {listed_suffixes()} file")
    if others:
        listed = ", ".join(others[:5]) + (f" and {len(others) - 5} more" if len(others) > 5 else "")
        notice(f"{folder}: skipped {listed}; only {listed_suffixes()} files are read")
    return names


def _printable(name: str) -> str:
    """File names that the locale can't decode hold surrogates, which no output could store."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
