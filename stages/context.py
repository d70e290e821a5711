"""A source of evidence, split into sentences once."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from stages import limits
from stages.decoding import decode, naming
from stages.documents import Document, read_documents
from stages.documents.sentences import SourceKind, SplitText, split_document, split_file
from stages.errors import InputError
from stages.index_cache import open_index_cache
from stages.question import plain_flag

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Index = TypeVar("Index")


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a context, with its place.

    Attributes:
        text: The sentence. A heading, a table's row and a line of a list of facts each count as one.
        start: Its offset in the given text, or in `read_document(file).text`; None if it came in a list.
        end: The offset after its last character.
        source: The name of its file.
        page: The page of a PDF on which it starts, or its slide, counted from 1.
        heading: The nearest heading at or above it in its file.
    """

    text: str
    start: int | None = None
    end: int | None = None
    source: str | None = None
    page: int | None = None
    # Not in the repr, from which the fingerprints of released jobs were made.
    heading: str | None = field(default=None, repr=False)


class Context:
    """A passage, a document or a whole book to answer from.

    Make one with `from_path`, `from_text` or `from_sentences`, and pass it with any number of
    questions: it is split and indexed only once. Threads may share it. It can be copied and
    pickled, and the copy builds its own index.

    Args:
        sentences: The sentences, in order, as `Sentence` objects or as texts.
        kind: "prose" for running text, in which a sentence's neighbours matter, or "lines" for
            separate facts.

    Attributes:
        sentences: A tuple of `Sentence`. The `index` of a result's evidence points into it.
        kind: "prose" or "lines".
        cache: Whether the sentences' embeddings are kept on disk for later runs.

    Raises:
        InputError: If a sentence is missing or is not text, or if the kind is unknown.
    """

    def __init__(self, sentences: Iterable[Sentence | str | bytes], kind: SourceKind = "prose") -> None:
        self.kind = _as_kind(kind)
        items = _as_list(sentences, "a context takes a list of sentences; use from_text for one text")
        self.sentences = tuple(_as_sentence(item, index) for index, item in enumerate(items))
        limits.check_context_length(sum(len(sentence.text) for sentence in self.sentences))
        self.cache = False
        self._indexes: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.sentences)

    def __repr__(self) -> str:
        return f"<Context: {len(self)} sentences, {self.kind}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sentences, self.kind), {"cache": self.cache}

    @classmethod
    def from_path(
        cls, path: AnyPath | Iterable[AnyPath], kind: SourceKind | None = None, *, cache: bool = True
    ) -> "Context":
        """Read documents: plain text, Markdown, reStructuredText, HTML, PDF, Word, PowerPoint or EPUB.

        Args:
            path: A file, a folder (read with its subfolders), or a list of files and folders. Each
                sentence's `source` holds as much of its file's path as tells the files apart.
            kind: "prose" or "lines". If absent, it is guessed for plain text, and is "prose" otherwise.
            cache: Whether to keep the files' sentences and embeddings on disk, so that they are read and
                indexed only once.

        Raises:
            InputError: If a file can't be read, is too large, or needs the `documents` extra, or if
                a path holds no text.
        """
        given = None if kind is None else _as_kind(kind)
        files, cache = _as_paths(path), bool(plain_flag(cache, "cache"))
        kept = open_index_cache() if cache else None
        sentences: list[Sentence] = []
        kinds, length = set(), 0
        for named, documents in read_documents(files, partial(split_file, kind=given, kept=kept)):
            before = len(sentences)
            for source, split in documents:
                length += split.length
                with naming(named):
                    limits.check_context_length(length)
                kinds.add(split.kind)
                sentences += _as_sentences(split, source)
            if len(sentences) == before:
                raise InputError(f"{named}: there is no text in it; name a document to answer from")
        context = cls(sentences, kinds.pop() if len(kinds) == 1 else "prose")
        context.cache = cache
        if kept:
            kept.trim()
        return context

    @classmethod
    def from_text(cls, text: str | bytes, kind: SourceKind | None = None) -> "Context":
        """Split plain text. Text that runs on for more than 800 characters is cut into pieces.

        Args:
            text: The text itself, never the name of a file. Bytes are decoded as a file's would be.
            kind: "prose" to split at the ends of sentences, or "lines" to split at the ends of
                lines. If absent, it is guessed from the lines' lengths and punctuation.

        Raises:
            InputError: If `text` is not text or is too long, or if the kind is unknown.
        """
        remedy = "use from_path for a file, or from_sentences for a list"
        document = Document(_as_text(text, "the context", remedy))
        limits.check_context_length(len(document.text))
        split = split_document(document, None if kind is None else _as_kind(kind))
        return cls(_as_sentences(split), split.kind)

    @classmethod
    def from_sentences(cls, sentences: Iterable[str | bytes], kind: SourceKind = "prose") -> "Context":
        """Take sentences that are split already. None is cut or dropped, so each keeps its index.

        Args:
            sentences: Texts in order: a list, a NumPy array, a pandas Series or a data set's column.
            kind: "prose" or "lines".

        Raises:
            InputError: If a sentence is missing (None or NaN) or is not text, or if the kind is unknown.
        """
        return cls(sentences, kind)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the sentences, their places and the kind, which ties saved work to this context."""
        digest = hashlib.sha256(self.kind.encode())
        for sentence in self.sentences:
            digest.update(ascii(sentence).encode())
        return digest.hexdigest()

    def cached_index(self, key: Hashable, build: Callable[[], Index]) -> Index:
        """A retriever's index of these sentences, which `build` makes when `key` is first asked for."""
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = build()
            return self._indexes[key]


def _as_sentences(split: SplitText, source: str | None = None) -> list[Sentence]:
    return [
        Sentence(text, start, end, source, page, heading)
        for text, start, end, page, heading in split.sentences
    ]


def _as_kind(kind: object) -> SourceKind:
    for known in get_args(SourceKind):
        if isinstance(kind, str) and kind == known:
            return known
    raise InputError(f'the kind of a context is "prose" or "lines", not {kind!r}')


def _as_list(value: Any, problem: str) -> list[Any]:
    """Texts, sets, mappings and tables can be iterated too, but not as their owner means."""
    is_other = isinstance(value, str | bytes | bytearray | Set | Mapping) or getattr(value, "ndim", 1) != 1
    if is_other or not isinstance(value, Iterable):
        raise InputError(f"{problem} (this is a {type(value).__name__})")
    return value.to_pylist() if hasattr(value, "to_pylist") else list(value)


def _as_text(value: object, subject: str, remedy: str) -> str:
    if isinstance(value, bytes | bytearray):
        with naming(subject):
            return decode(bytes(value), subject)
    if not isinstance(value, str):
        raise InputError(f"{subject} is {value!r:.60}, which is not text; {remedy}")
    return str(value)


def _as_sentence(item: object, index: int) -> Sentence:
    if isinstance(item, Sentence) and type(item.text) is str:
        return item
    subject, remedy = f"the context's sentence at index {index}", 'write "" in its place, or leave it out'
    if isinstance(item, Sentence):
        return replace(item, text=_as_text(item.text, subject, remedy))
    return Sentence(_as_text(item, subject, remedy))


def _as_paths(value: Any) -> list[Path]:
    is_one = isinstance(value, str | bytes | os.PathLike)
    paths = [value] if is_one else _as_list(value, "from_path takes a path or a list of paths")
    if not paths:
        raise InputError("the list of paths is empty; name a document to answer from")
    for path in paths:
        if not isinstance(path, str | bytes | os.PathLike) or not path or "\0" in os.fsdecode(path):
            raise InputError(f"{path!r:.60} is not a path; name a file or a folder")
    return [Path(os.fsdecode(path)) for path in paths]
