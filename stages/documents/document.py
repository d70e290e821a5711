"""What every document format is turned into."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Block(NamedTuple):
    """A stretch of a document's text that no sentence runs out of: a paragraph, a table row, a page."""

    start: int
    end: int
    page: int | None = None


@dataclass(frozen=True)
class Document:
    """`blocks` is None for plain text, whose structure has to be guessed."""

    text: str
    blocks: list[Block] | None = None

    @classmethod
    def from_parts(cls, parts: Iterable[str], *, pages: bool = False) -> "Document":
        """The parts, with a blank line between each and the next."""
        texts, blocks, start = [], [], 0
        for number, part in enumerate(parts, 1):
            if part.strip():
                texts.append(part)
                blocks.append(Block(start, start + len(part), number if pages else None))
                start += len(part) + 2
        return cls("\n\n".join(texts), blocks)
