"""Splits a document into sentences with their places, and keeps those of a file for later runs."""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Literal, NamedTuple

from stages.decoding import naming, read_bytes
from stages.documents.document import Block, Document
from stages.documents.language import other_language
from stages.documents.loading import parse_document
from stages.documents.splitting import (
    Span,
    is_list_of_facts,
    line_spans,
    other_language_spans,
    rechecked_sentence_spans,
    sentence_spans,
    whole_spans,
)
from stages.errors import collect_notices, notice
from stages.index_cache import IndexCache

SourceKind = Literal["prose", "lines"]
# A sentence's text, start, end, page and heading.
Placed = tuple[str, int, int, int | None, str | None]

# Stands for the file's path in a stored notice, so that a moved file is still found.
_PATH = "\0"
_READING_LIBRARIES = (
    *("beautifulsoup4", "docutils", "markdown-it-py", "nupunkt", "py3langid", "pypdfium2"),
    *("pyspellchecker", "python-docx", "python-pptx", "selectolax", "sentencex"),
)


class SplitText(NamedTuple):
    """`length` is that of the whole text."""

    kind: SourceKind
    length: int
    sentences: list[Placed]


def split_document(document: Document, kind: SourceKind | None) -> SplitText:
    """Without a `kind`, plain text that looks like a list of facts is split into lines."""
    kind = kind or ("lines" if document.blocks is None and is_list_of_facts(document.text) else "prose")
    return SplitText(kind, len(document.text), list(_placed_sentences(document, kind)))


def split_file(file: Path, kind: SourceKind | None, kept: IndexCache | None) -> SplitText:
    """What the file's reader had to say about it is said again when it comes from the cache."""
    with naming(file):
        data = read_bytes(file)
    if kept is None:
        return split_document(parse_document(data, file), kind)
    key = [_reader_version(), file.suffix.lower(), kind, hashlib.sha256(data).hexdigest()]
    if stored := kept.get("sentences", key):
        *fields, notices = json.loads(stored)
        split = SplitText(*fields)
    else:
        with collect_notices() as said:
            split = split_document(parse_document(data, file), kind)
        notices = [message.replace(str(file), _PATH, 1) for message in said]
        kept.put("sentences", key, json.dumps([*split, notices]).encode())
    for message in notices:
        notice(message.replace(_PATH, str(file), 1))
    return split


def _placed_sentences(document: Document, kind: SourceKind) -> Iterator[Placed]:
    # Only text with pages is rechecked: saved pipelines and published scores need the rest as it is.
    prose_spans: Callable[[str], Iterator[Span]]
    prose_spans = rechecked_sentence_spans if document.page_starts else sentence_spans
    if kind == "prose" and (language := other_language(document.text)):
        prose_spans = partial(other_language_spans, language=language)
    spans = line_spans if kind == "lines" else prose_spans
    blocks = [Block(0, len(document.text))] if document.blocks is None else document.blocks
    heading = None
    for block in blocks:
        text = document.text[block.start : block.end]
        for first, last in spans(text) if block.role == "prose" else whole_spans(text):
            start, end = block.start + first, block.start + last
            if block.role == "heading":
                heading = text[first:last]
            yield text[first:last], start, end, document.page_at(start), heading


@cache
def _reader_version() -> str:
    """Changes with the readers' own code, and with the libraries that they use."""
    folder = Path(__file__).parent
    versions = [[own.version for own in distributions(name=name)] for name in _READING_LIBRARIES]
    digest = hashlib.sha256(ascii(versions).encode())
    for path in (*sorted(folder.rglob("*.py")), folder.parent / "decoding.py", folder.parent / "text.py"):
        digest.update(path.read_bytes())
    return digest.hexdigest()
