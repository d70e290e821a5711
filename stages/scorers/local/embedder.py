"""Turns sentences into vectors for the filter's search."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stages.scorers.local.batching import Row, batches_by_length, pad_rows
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.settings import INT8_VERSION, Backend

_EMBEDDING_TOKENS = 256


class LocalEmbedder:
    """Runs as a graph where the `backend` would, in int8 if that is asked for, and otherwise in float32."""

    def __init__(self, checkpoint: Checkpoint, backend: Backend = "torch", int8: bool = False) -> None:
        self.checkpoint = checkpoint
        self._asked = backend, int8
        self._has_graph = backend in ("auto", "int8") and checkpoint.on_cpu and checkpoint.outline.has_graphs
        self._is_int8 = int8 and self._has_graph

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.checkpoint, *self._asked)

    @property
    def fingerprint(self) -> str:
        own = self.checkpoint.fingerprint
        return f"{own} int8-{INT8_VERSION}" if self._is_int8 else own

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text, pooled by the mean over its tokens."""
        with self.checkpoint.lock:
            encoded = self.checkpoint.light_tokenizer(
                list(texts), truncation=True, max_length=_EMBEDDING_TOKENS, split_special_tokens=True
            )
            rows = [{name: encoded[name][position] for name in encoded} for position in range(len(texts))]
            sums = (
                self.checkpoint.int8.state_sums(rows, self._is_int8) if self._has_graph else self._sums(rows)
            )
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    def _sums(self, rows: Sequence[Row]) -> np.ndarray:
        import torch

        model, padding = self.checkpoint.model, self.checkpoint.tokenizer.pad_token_id
        sums = np.empty((len(rows), model.config.hidden_size), np.float32)
        for batch in batches_by_length([len(row["input_ids"]) for row in rows], self.checkpoint.on_cpu):
            inputs = pad_rows([rows[position] for position in batch], padding, model.device)
            with torch.no_grad():
                states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
            sums[batch] = states.sum(1).float().cpu().numpy()
        return sums
