"""A model with its tokenizer, and where the two came from."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from stages.scorers.local.int8.runner import Int8Model
from stages.scorers.local.outline import Outline, outline_of
from stages.scorers.settings import HubOrigin


@dataclass(eq=False, repr=False)
class Checkpoint:
    """`origin` is set if it came from the Hub; `adapter` is the folder of a PEFT adapter merged into it.

    `digest` identifies its files, where they leave nothing open. Whoever uses the model or the tokenizer
    holds the `lock`, since tokenizers are not thread-safe and stages may share a checkpoint.
    `reload` opens it again from the Hub's cache, so that a copy need not carry the weights.
    """

    model: Any
    tokenizer: Any
    origin: HubOrigin | None = None
    adapter: Path | None = None
    digest: str | None = None
    reload: "Callable[[], Checkpoint] | None" = None
    lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a lock and int8 sessions of its own."""
        if self.reload is not None:
            return self.reload, ()
        return Checkpoint, (self.model, self.tokenizer, self.origin, self.adapter, self.digest)

    @property
    def on_cpu(self) -> bool:
        return self.model.device.type == "cpu"

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.model)

    @property
    def light_tokenizer(self) -> Any:
        """Tokenizes as `tokenizer` does, and needs no transformers if the model was not loaded."""
        return self.tokenizer

    @cached_property
    def fingerprint(self) -> str:
        if self.origin is not None:
            return f"{self.origin.repo}@{self.origin.commit}/{self.origin.subfolder or ''}"
        if self.digest is not None:
            return self.digest
        import torch

        digest = hashlib.sha256(ascii(sorted(self.tokenizer.get_vocab().items())).encode())
        for name, tensor in sorted(self.model.state_dict().items()):
            digest.update(name.encode())
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy())
        return digest.hexdigest()

    @cached_property
    def int8(self) -> Int8Model:
        """Its graphs are made or read on first use, so a stage that is skipped or only saved needs none."""
        name = self.origin.repo if self.origin else f"a {self.outline.model_type} model"
        return Int8Model(f"{self.fingerprint} {self.outline.config_digest}", name, self._model_to_convert)

    def _model_to_convert(self) -> Any:
        return self.model
