"""TF-IDF with the results of scikit-learn's sublinear `TfidfVectorizer`, which takes seconds to import."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from stages.chain.rules import Terms

# The list of the Glasgow Information Retrieval Group, as scikit-learn has it.
STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8").split())
_RUN_LENGTHS = (2, 3, 4)


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]


def _character_runs(text: str) -> list[str]:
    """Runs of letters match across inflections and compounds, and need no spaces between words."""
    words = [f" {word} " for word in text.lower().split()]
    return [
        word[at : at + size] for word in words for size in _RUN_LENGTHS for at in range(len(word) - size + 1)
    ]


_SPLITTERS: dict[Terms, Callable[[str], list[str]]] = {"words": _words, "characters": _character_runs}


class TfidfIndex:
    """For each term, the texts that hold it and its weight in each."""

    def __init__(self, texts: Sequence[str], terms: Terms) -> None:
        self._split, self._size = _SPLITTERS[terms], len(texts)
        self._numbers: dict[str, int] = {}
        found = [
            np.array([self._numbers.setdefault(term, len(self._numbers)) for term in self._split(text)], int)
            for text in texts
        ]
        owners = np.repeat(np.arange(len(texts)), [len(own) for own in found])
        pairs, counts = np.unique(
            np.concatenate([owners[:0], *found]) * len(texts) + owners, return_counts=True
        )
        numbers, self._texts = np.divmod(pairs, max(1, len(texts)))
        frequencies = np.bincount(numbers)
        self._starts = np.concatenate([[0], frequencies.cumsum()])
        self._idf = np.log((1 + len(texts)) / (1 + frequencies)) + 1
        weights = (1 + np.log(counts)) * self._idf[numbers]
        self._weights = weights / np.sqrt(np.bincount(self._texts, weights**2))[self._texts]

    def cosines(self, query: str) -> np.ndarray:
        counts = Counter(self._numbers[term] for term in self._split(query) if term in self._numbers)
        weights = (1 + np.log(list(counts.values()))) * self._idf[list(counts)]
        cosines = np.zeros(self._size)
        for number, weight in zip(counts, weights / np.linalg.norm(weights), strict=True):
            own = slice(self._starts[number], self._starts[number + 1])
            cosines[self._texts[own]] += weight * self._weights[own]
        return cosines
