"""A source of evidence, split into sentences once."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

SourceKind = Literal["prose", "lines"]
Index = TypeVar("Index")


@dataclass(frozen=True, slots=True)
class Sentence:
    """`start` and `end` slice the text of the source; they are None where the context was a list."""

    text: str
    start: int | None = None
    end: int | None = None
    source: str | None = None
    page: int | None = None


class Context:
    """Sentences shared by many questions. `kind` is "prose" (running text) or "lines" (separate facts)."""

    def __init__(self, sentences: Iterable[Sentence], kind: SourceKind = "prose") -> None:
        self.sentences = tuple(sentences)
        self.kind = kind
        self._indexes: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.sentences)

    @classmethod
    def from_text(cls, text: str, kind: SourceKind | None = None) -> "Context":
        import nupunkt

        return cls(Sentence(text[a:b], a, b) for a, b in nupunkt.sentence_spans(text))

    @classmethod
    def from_sentences(cls, sentences: Iterable[str], kind: SourceKind = "prose") -> "Context":
        return cls(map(Sentence, sentences), kind)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.kind.encode())
        for sentence in self.sentences:
            digest.update(ascii(sentence).encode())
        return digest.hexdigest()

    def cached_index(self, key: Hashable, build: Callable[[], Index]) -> Index:
        """A retriever's index of these sentences, built on first use."""
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = build()
            return self._indexes[key]
