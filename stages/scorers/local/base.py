"""What all local scorers share: prompts, batching across questions, and one caller at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import numpy as np

from stages.scorers.local.backends import resolve_backend
from stages.scorers.local.batching import Row, batches_by_length, pad_rows
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.prompts import Encoding, PromptBuilder
from stages.scorers.local.sharing import require_sharing, score_count
from stages.scorers.protocol import Request, Scores
from stages.scorers.settings import ScorerSettings
from stages.settings import Role

# Tokens times parameters: about ten seconds on two cores. Shorter chunks are slower, since T5's decoder
# reads all its weights from memory once for every batch.
_CPU_WORK = 1e12
_ACCELERATOR_SPEEDUP = 100


class LocalScorer(ABC):
    """A scorer whose model is loaded by the transformers class `auto_class`.

    `lists_options` tells that one input holds all the options of a select-one question. Only the methods
    that compute in torch import it, since the int8 backend runs without.
    """

    auto_class: ClassVar[str]
    lists_options: ClassVar[bool] = False
    prompt_builder: ClassVar[type[PromptBuilder]] = PromptBuilder

    def __init__(self, checkpoint: Checkpoint, settings: ScorerSettings) -> None:
        if settings.shared_context:
            require_sharing(checkpoint.outline.can_share, checkpoint.outline.model_type)
        self.checkpoint = checkpoint
        self.settings = settings
        self.backend = resolve_backend(settings.backend, checkpoint)
        self._prompts = self.prompt_builder(checkpoint.light_tokenizer, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is built anew, which also chooses its backend for the machine that it arrives on."""
        return type(self), (self.checkpoint, self.settings)

    @staticmethod
    @abstractmethod
    def default_settings(architecture: str, config: Any, role: Role) -> dict[str, Any] | None:
        """The fields of `ScorerSettings` for a plain checkpoint, or None if it is not of this kind."""

    @property
    def fingerprint(self) -> str:
        return self.checkpoint.fingerprint

    @property
    def tokens_per_chunk(self) -> float:
        speed = 1 if self.checkpoint.on_cpu else _ACCELERATOR_SPEEDUP
        return _CPU_WORK * speed / self.checkpoint.outline.parameters

    def score(self, requests: Sequence[Request]) -> list[Scores]:
        with self.checkpoint.lock:
            encodings = [self._prompts.encode(request) for request in requests]
            outputs = self._outputs(encodings)
        return [
            Scores(
                self._logits(encoding, own)[: len(request.candidates)],
                sum(len(row["input_ids"]) for row in encoding.rows),
                encoding.truncated,
            )
            for request, encoding, own in zip(requests, encodings, outputs, strict=True)
        ]

    def context_room(self, request: Request) -> int:
        with self.checkpoint.lock:
            return self._prompts.context_room(request)

    def count_tokens(self, text: str) -> int:
        with self.checkpoint.lock:
            return self._prompts.count_tokens(text)

    def _outputs(self, encodings: Sequence[Encoding]) -> list[list[list[float]]]:
        """For each encoding, the vectors that the model gives its rows, batched across all of them."""
        rows = [row for encoding in encodings for row in encoding.rows]
        outputs = iter(self._graph_outputs(rows) if self.backend == "int8" else self._torch_outputs(rows))
        return [[own for _ in encoding.rows for own in next(outputs).tolist()] for encoding in encodings]

    def _torch_outputs(self, rows: Sequence[Row]) -> list[np.ndarray]:
        import torch

        model, padding = self.checkpoint.model, self.checkpoint.tokenizer.pad_token_id or 0
        outputs: dict[int, np.ndarray] = {}
        for batch in batches_by_length([len(row["input_ids"]) for row in rows], self.checkpoint.on_cpu):
            with torch.inference_mode():
                output = self._forward(pad_rows([rows[i] for i in batch], padding, model.device))
            by_row = output.float().cpu().split([score_count(rows[i]) for i in batch])
            outputs.update(zip(batch, (own.numpy() for own in by_row), strict=True))
        return [outputs[position] for position in range(len(rows))]

    def _graph_outputs(self, rows: Sequence[Row]) -> list[np.ndarray]:
        """What `_forward` would give each row, from the model's int8 graphs if this kind has any."""
        return self._torch_outputs(rows)

    def _precision(self) -> AbstractContextManager[object]:
        """The weights stay in float32, so a pipeline saves the same on every backend."""
        import torch

        if self.backend != "bfloat16":
            return nullcontext()
        return torch.autocast(self.checkpoint.model.device.type, torch.bfloat16)

    @abstractmethod
    def _forward(self, inputs: dict[str, Any]) -> Any:
        """A tensor with a line for each row of a padded batch, or for each option of its packed rows."""

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        return [output[0] for output in outputs]
