"""Shortlists a large context for the filter: by TF-IDF, as in the paper, or with sentence embeddings too."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from stages.checkpoint import Checkpoint
from stages.context import Context
from stages.errors import notice
from stages.question import Question
from stages.scorers.batching import batches_by_length, pad_rows
from stages.settings import RetrieverSettings

_EMBEDDING_TOKENS = 256
_EMBEDDING_CHUNK = 4096
_SENTENCES_WORTH_A_NOTICE = 5000


class Retriever:
    def __init__(self, settings: RetrieverSettings | None = None, embedder: Checkpoint | None = None) -> None:
        self.settings = settings or RetrieverSettings()
        self.embedder = embedder
        self._lock = threading.Lock()

    def shortlist(self, question: Question, context: Context) -> dict[int, float] | None:
        """The best sentences' indices and scores, or None if the context is small enough to read whole."""
        if len(context) <= self.settings.above:
            return None
        scores = lexical_scores(question, context)
        if self.embedder is not None:
            scores = self.settings.lexical_weight * scores + self._dense_scores(question, context)
        best = np.argsort(-scores, kind="stable")[: self.settings.size]
        return {int(index): float(scores[index]) for index in sorted(best)}

    def _dense_scores(self, question: Question, context: Context) -> np.ndarray:
        """Cosine with the question and all its options, plus the best with the question and any one."""
        assert self.embedder is not None
        vectors = context.cached_index(self.embedder.fingerprint, lambda: self._embed_context(context))
        queries = [_query(question), *(f"{question.question} {option}" for option in question.options)]
        cosines = (self._embed(queries) @ vectors.T).numpy()
        return cosines[0] + cosines[1:].max(axis=0)

    def _embed_context(self, context: Context) -> torch.Tensor:
        texts = [sentence.text for sentence in context.sentences]
        if len(texts) > _SENTENCES_WORTH_A_NOTICE:
            notice(
                f"indexing {len(texts):,} sentences, once for all questions; this can take minutes on a CPU"
            )
        starts = range(0, len(texts), _EMBEDDING_CHUNK)
        return torch.cat([self._embed(texts[start : start + _EMBEDDING_CHUNK]) for start in starts])

    def _embed(self, texts: Sequence[str]) -> torch.Tensor:
        """Unit vectors, pooled by the mean over tokens."""
        assert self.embedder is not None
        model, tokenizer = self.embedder.model, self.embedder.tokenizer
        with self._lock, torch.no_grad():
            encoded = tokenizer(list(texts), truncation=True, max_length=_EMBEDDING_TOKENS)
            vectors = torch.empty(len(texts), model.config.hidden_size)
            for batch in batches_by_length([len(ids) for ids in encoded["input_ids"]], model.device):
                rows = [{name: encoded[name][position] for name in encoded} for position in batch]
                inputs = {k: v.to(model.device) for k, v in pad_rows(rows, tokenizer.pad_token_id).items()}
                states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
                vectors[batch] = torch.nn.functional.normalize(states.sum(1)).float().cpu()
        return vectors


def lexical_scores(question: Question, context: Context) -> np.ndarray:
    """Each sentence's TF-IDF cosine with the question and its options."""
    return context.cached_index("tfidf", lambda: _TfidfIndex(context)).cosines(_query(question))


class _TfidfIndex:
    def __init__(self, context: Context) -> None:
        self._size = len(context)
        self._vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, token_pattern=r"\w+")
        try:
            self._by_term = self._vectorizer.fit_transform(s.text for s in context.sentences).T.tocsr()
        except ValueError:  # nothing but stop words and punctuation
            self._by_term = None

    def cosines(self, query: str) -> np.ndarray:
        if self._by_term is None:
            return np.zeros(self._size)
        return (self._vectorizer.transform([query]) @ self._by_term).toarray()[0]


def _query(question: Question) -> str:
    return " ".join([question.question, *question.options])
