"""What all scorers share: encoding, batching across questions, and one caller at a time."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import torch

from stages.backends.choice import resolve_backend
from stages.checkpoint import Checkpoint
from stages.scorers.batching import batches_by_length, pad_rows
from stages.scorers.encoding import Encoder, Encoding, Request
from stages.scorers.sharing import reading_options, require_sharing, score_count
from stages.settings import ScorerSettings

if TYPE_CHECKING:
    from stages.backends.int8 import Int8Encoder


@dataclass(frozen=True)
class Scores:
    logits: list[float]
    tokens: int
    truncated: bool


class Scorer(ABC):
    """A batch of requests in, a logit per candidate out."""

    auto_class: ClassVar[str]

    def __init__(self, checkpoint: Checkpoint, settings: ScorerSettings) -> None:
        if settings.shared_context:
            require_sharing(checkpoint.model.config)
        self.checkpoint = checkpoint
        self.settings = settings
        self.backend = resolve_backend(settings.backend, checkpoint.model)
        self._encoder = Encoder(checkpoint.tokenizer, settings)
        self._lock = threading.Lock()

    def score(self, requests: Sequence[Request]) -> list[Scores]:
        device = self.checkpoint.model.device
        with self._lock, torch.inference_mode():
            encodings = [self._encoder.encode(request) for request in requests]
            rows = [row for encoding in encodings for row in encoding.rows]
            outputs: dict[int, list[list[float]]] = {}
            lengths = [len(row["input_ids"]) for row in rows]
            for batch in batches_by_length(lengths, device, padding_is_free=self.backend == "int8"):
                inputs = pad_rows([rows[i] for i in batch], self.checkpoint.tokenizer.pad_token_id or 0)
                output = self._forward({name: tensor.to(device) for name, tensor in inputs.items()})
                by_row = output.float().split([score_count(rows[i]) for i in batch])
                outputs.update(zip(batch, (own.tolist() for own in by_row), strict=True))
        in_order = (outputs[position] for position in range(len(rows)))
        return [
            Scores(
                self._logits(encoding, [own for _ in encoding.rows for own in next(in_order)])[
                    : len(request.candidates)
                ],
                sum(len(row["input_ids"]) for row in encoding.rows),
                encoding.truncated,
            )
            for request, encoding in zip(requests, encodings, strict=True)
        ]

    def context_room(self, request: Request) -> int:
        with self._lock:
            return self._encoder.context_room(request)

    def count_tokens(self, text: str) -> int:
        with self._lock:
            return self._encoder.count_tokens(text)

    @cached_property
    def _int8(self) -> "Int8Encoder":
        """Made on first use, so that a stage which is skipped or only saved is never converted."""
        from stages.backends.int8 import Int8Encoder

        return Int8Encoder(self.checkpoint)

    def _precision(self) -> AbstractContextManager[object]:
        """The weights stay in float32, so a pipeline saves the same on every backend."""
        if self.backend != "bfloat16":
            return nullcontext()
        return torch.autocast(self.checkpoint.model.device.type, torch.bfloat16)

    def _head_logits(self, inputs: dict[str, torch.Tensor], shape: tuple[int, ...]) -> torch.Tensor:
        """The outputs of an encoder's head, which takes each row in that `shape`."""
        if self.backend == "int8":
            return self._int8.head_logits(inputs)
        with self._precision(), reading_options(self.checkpoint.model, inputs) as rows:
            shaped = {name: tensor.unflatten(1, shape) for name, tensor in rows.items()}
            return self.checkpoint.model(**shaped).logits.float()

    @abstractmethod
    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        """A vector of outputs for each row of a padded batch, or for each option of its packed rows."""

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        return [output[0] for output in outputs]
