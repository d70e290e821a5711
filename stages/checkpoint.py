"""A model with its tokenizer, and where the two came from."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch


@dataclass(frozen=True)
class HubOrigin:
    repo: str
    commit: str
    subfolder: str | None = None


@dataclass
class Checkpoint:
    """`origin` is set if it came from the Hub; `adapter` is the folder of a PEFT adapter merged into it.

    `digest` identifies its files, where they leave nothing open.
    """

    model: Any
    tokenizer: Any
    origin: HubOrigin | None = None
    adapter: Path | None = None
    digest: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        if self.origin is not None:
            return f"{self.origin.repo}@{self.origin.commit}/{self.origin.subfolder or ''}"
        if self.digest is not None:
            return self.digest
        digest = hashlib.sha256(ascii(sorted(self.tokenizer.get_vocab().items())).encode())
        for name, tensor in sorted(self.model.state_dict().items()):
            digest.update(name.encode())
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy())
        return digest.hexdigest()
