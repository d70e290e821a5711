"""The two indexes of a context's sentences, TF-IDF and embeddings. Each is built once, when first needed."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Protocol

import numpy as np
from rich.console import Console
from rich.progress import track

from stages.chain.rules import Terms
from stages.chain.tfidf import TfidfIndex
from stages.context import Context
from stages.errors import notice
from stages.index_cache import open_index_cache

# Enough to batch sentences of like length, and few enough that an interrupted run loses little.
_SENTENCES_AT_ONCE = 1024
_SENTENCES_WORTH_A_NOTICE = 5000
# Raise this when the same embedder would give other vectors for the same sentences.
_VECTORS_VERSION = 1
# Each product reads all the context's vectors from memory, and gives a line of cosines for each query.
_QUESTIONS_AT_ONCE = 16


class Embedder(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text."""


def tfidf_cosines(context: Context, query: str, terms: Terms) -> np.ndarray:
    """Each sentence's TF-IDF cosine with the query."""

    def build() -> TfidfIndex:
        return TfidfIndex([sentence.text for sentence in context.sentences], terms)

    return context.cached_index(("tfidf", terms), build).cosines(query)


def embedding_cosines(
    context: Context, queries: Sequence[Sequence[str]], embedder: Embedder
) -> Iterator[np.ndarray]:
    """Takes several questions' queries, and gives for each question every sentence's cosine with each."""
    vectors = context.cached_index(embedder.fingerprint, lambda: _embed_context(context, embedder))
    for start in range(0, len(queries), _QUESTIONS_AT_ONCE):
        together = queries[start : start + _QUESTIONS_AT_ONCE]
        yield from _split_like(
            embedder.embed([text for own in together for text in own]) @ vectors.T, together
        )


def _split_like(rows: np.ndarray, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(group) for group in groups])[:-1])


def _embed_context(context: Context, embedder: Embedder) -> np.ndarray:
    pieces, key = list(_pieces(context)), (_VECTORS_VERSION, embedder.fingerprint)
    cache = open_index_cache() if context.cache else None
    vectors = {
        piece: np.frombuffer(stored, "<f4").reshape(len(piece), -1)
        for piece in pieces
        if cache and (stored := cache.get("vectors", key + piece))
    }
    missing = [piece for piece in dict.fromkeys(pieces) if piece not in vectors]
    count = sum(map(len, missing))
    if count > _SENTENCES_WORTH_A_NOTICE:
        notice(f"indexing {count:,} sentences, once for all questions; this can take minutes on a CPU")
    hidden = count <= _SENTENCES_AT_ONCE or not sys.stderr.isatty()
    rounds = list(_rounds(missing))
    for together in (
        rounds if hidden else track(rounds, "indexing", console=Console(stderr=True), transient=True)
    ):
        embedded = embedder.embed([text for piece in together for text in piece])
        for piece, own in zip(together, _split_like(embedded, together), strict=True):
            vectors[piece] = own
            if cache:
                cache.put("vectors", key + piece, own.astype("<f4").tobytes())
    if cache:
        cache.trim()
    return np.concatenate([vectors[piece] for piece in pieces])


def _pieces(context: Context) -> Iterator[tuple[str, ...]]:
    """The sentences in runs that never cross from one file into the next."""
    for _, sentences in groupby(context.sentences, key=lambda sentence: sentence.source):
        texts = tuple(sentence.text for sentence in sentences)
        for start in range(0, len(texts), _SENTENCES_AT_ONCE):
            yield texts[start : start + _SENTENCES_AT_ONCE]


def _rounds(pieces: Sequence[tuple[str, ...]]) -> Iterator[list[tuple[str, ...]]]:
    """Short pieces are embedded together."""
    together: list[tuple[str, ...]] = []
    for piece in pieces:
        together.append(piece)
        if sum(map(len, together)) >= _SENTENCES_AT_ONCE:
            yield together
            together = []
    if together:
        yield together
