"""What all scorers share: encoding, batching across questions, and one caller at a time."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch

from stages.checkpoint import Checkpoint
from stages.scorers.batching import batches_by_length, pad_rows
from stages.scorers.encoding import Encoder, Encoding, Request
from stages.settings import ScorerSettings


@dataclass(frozen=True)
class Scores:
    logits: list[float]
    tokens: int
    truncated: bool


class Scorer(ABC):
    """A batch of requests in, a logit per candidate out."""

    auto_class: ClassVar[str]

    def __init__(self, checkpoint: Checkpoint, settings: ScorerSettings) -> None:
        self.checkpoint = checkpoint
        self.settings = settings
        self._encoder = Encoder(checkpoint.tokenizer, settings)
        self._lock = threading.Lock()

    def score(self, requests: Sequence[Request]) -> list[Scores]:
        device = self.checkpoint.model.device
        with self._lock, torch.inference_mode():
            encodings = [self._encoder.encode(request) for request in requests]
            rows = [row for encoding in encodings for row in encoding.rows]
            outputs: dict[int, list[float]] = {}
            for batch in batches_by_length([len(row["input_ids"]) for row in rows], device):
                inputs = pad_rows([rows[i] for i in batch], self.checkpoint.tokenizer.pad_token_id or 0)
                output = self._forward({name: tensor.to(device) for name, tensor in inputs.items()})
                outputs.update(zip(batch, output.float().tolist(), strict=True))
        in_order = (outputs[position] for position in range(len(rows)))
        return [
            Scores(
                self._logits(encoding, [next(in_order) for _ in encoding.rows])[: len(request.candidates)],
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

    @abstractmethod
    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        """A vector of outputs for each row of a padded batch."""

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        return [output[0] for output in outputs]
