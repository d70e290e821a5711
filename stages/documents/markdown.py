"""Markdown: the file's own text, with its paragraphs, headings, list items and table rows as blocks."""

import re
from collections.abc import Iterator
from itertools import accumulate

from markdown_it import MarkdownIt

from stages.documents.document import Block, Document

_FRONT_MATTER = re.compile(r"---\n\w[^\n]*:.*?\n---(?=\n|\Z)", re.DOTALL)
_HTML_TEXT = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>|([^<]+)", re.DOTALL)
_ONLY_IMAGES = re.compile(r"(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+")


def read_markdown(text: str) -> Document:
    return Document(text, list(_blocks(text)))


def _blocks(text: str) -> Iterator[Block]:
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    front_matter = _FRONT_MATTER.match(text)
    table_row = None
    for token in MarkdownIt().enable("table").disable("inline").parse(text):
        if token.map is None:
            continue
        first, last = token.map
        start, end = line_starts[first], min(line_starts[last], len(text))
        if front_matter and start < front_matter.end():
            continue
        if token.type == "tr_open":
            row = text[start:end]
            yield Block(end - len(row.lstrip("| ")), start + len(row.rstrip("| \n")))
            table_row = token.map
        elif token.type == "html_block":
            yield from (Block(*match.span()) for match in _HTML_TEXT.finditer(text, start, end) if match[2])
        elif token.type in ("fence", "code_block"):
            yield _content_block(text, token.content, line_starts[first + (token.type == "fence")], end)
        elif token.type == "inline" and token.map != table_row and not _ONLY_IMAGES.fullmatch(token.content):
            yield _content_block(text, token.content, start, end)


def _content_block(text: str, content: str, start: int, end: int) -> Block:
    """Narrow whole lines to their content, leaving out the marks of headings, lists, quotes and fences."""
    lines = content.strip().split("\n")
    if not lines[0]:
        return Block(end, end)
    first, last = text.find(lines[0], start, end), text.rfind(lines[-1].strip(), start, end)
    return Block(max(first, start), end if last < 0 else last + len(lines[-1].strip()))
