"""Shortlists a large context for the filter: by TF-IDF, as in the paper, or with sentence embeddings too."""

from collections.abc import Iterable, Sequence

import numpy as np

from stages.chain.indexes import Embedder, embedding_cosines, tfidf_cosines
from stages.chain.rules import OptionSearch, RetrieverSettings, Terms
from stages.chain.wording import read_logic, statements
from stages.context import Context, Sentence
from stages.question import Question

# The shortlisted sentences' scores, and each one's match with every option.
Found = tuple[dict[int, float], dict[int, list[float]]]

_SURROUNDING_SENTENCES = 4  # on either side
_SENTENCES_PER_CLAIM = 3


class Retriever:
    def __init__(self, settings: RetrieverSettings | None = None, embedder: Embedder | None = None) -> None:
        self.settings = settings or RetrieverSettings()
        self.embedder = embedder

    def shortlists(self, questions: Sequence[Question], context: Context) -> list[dict[int, float]]:
        """For each question, the best sentences' scores; none if the context is small enough to read whole.

        A sentence's dense score is its cosine with the question and all its options, plus its best with
        the question and any one.
        """
        if len(context) <= self.settings.above:
            return [{} for _ in questions]
        queries = [[_query(q), *(f"{q.question} {option}" for option in q.options)] for q in questions]
        shortlists = []
        for question, cosines in zip(questions, self._cosines(context, queries), strict=True):
            scores = lexical_scores(question, context, self.settings.terms)
            if cosines is not None:
                scores = self.settings.lexical_weight * scores + (cosines[0] + cosines[1:].max(axis=0))
            shortlists.append(
                {index: float(scores[index]) for index in sorted(_best(scores, self.settings.size))}
            )
        return shortlists

    def searches(self, questions: Sequence[Question], context: Context, search: OptionSearch) -> list[Found]:
        queries = [list(statements(question).values()) for question in questions]
        found = []
        for question, texts, cosines in zip(questions, queries, self._cosines(context, queries), strict=True):
            lexical = np.array([tfidf_cosines(context, text, self.settings.terms) for text in texts])
            matches = search.lexical_weight * lexical + (0 if cosines is None else cosines)
            found.append(_found(question, context, search, matches))
        return found

    def _cosines(self, context: Context, queries: list[list[str]]) -> Iterable[np.ndarray | None]:
        if self.embedder is None:
            return [None] * len(queries)
        return embedding_cosines(context, queries, self.embedder)


def _found(question: Question, context: Context, search: OptionSearch, own: np.ndarray) -> Found:
    """Shortlists by `own`, which has every sentence's match with each of the question's statements."""
    best = own.max(axis=0)
    states_nothing = context.cached_index(
        "states nothing", lambda: np.array([not states_something(s) for s in context.sentences])
    )
    window = np.full(2 * _SURROUNDING_SENTENCES + 1, 1 / (2 * _SURROUNDING_SENTENCES + 1))
    surroundings = np.convolve(np.pad(best, _SURROUNDING_SENTENCES, "symmetric"), window, "valid")
    scores = best + search.surroundings_weight * surroundings - search.heading_penalty * states_nothing
    found = set(_best(scores, search.size))
    if read_logic(question) is not None:  # each claim is judged, so each needs evidence of its own
        for row in own - search.heading_penalty * states_nothing:
            found.update(_best(row, _SENTENCES_PER_CLAIM))
    # An option such as "all of the above" asserts nothing, and matches as well as the best one.
    rows = dict(zip(statements(question), own, strict=True))
    matches = [rows.get(option, best) for option in range(len(question.options))]
    return (
        {index: float(scores[index]) for index in sorted(found)},
        {index: [float(row[index]) for row in matches] for index in sorted(found)},
    )


def _best(scores: np.ndarray, count: int) -> list[int]:
    return np.argsort(-scores, kind="stable")[:count].tolist()


def lexical_scores(question: Question, context: Context, terms: Terms = "words") -> np.ndarray:
    """Each sentence's TF-IDF cosine with the question and its options."""
    return tfidf_cosines(context, _query(question), terms)


def states_something(sentence: Sentence) -> bool:
    """Headings and questions share a question's words, and never answer it."""
    return sentence.text != sentence.heading and not sentence.text.endswith(("?", "？", "؟"))


def _query(question: Question) -> str:
    return " ".join([question.question, *question.options])
