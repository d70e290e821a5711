"""Opens a model that was used before without loading it, so that answering on a CPU needs no torch.

The first load leaves the model's outline, fingerprint and tokenizer in the cache, beside its graphs.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from stages.errors import InputError
from stages.files import read_checked, write_checked
from stages.hub.download import download
from stages.scorers.local.adapters import adapter_digest, base_folder, holds_adapter
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.int8.cache import cache_path, file_states
from stages.scorers.local.outline import Outline
from stages.scorers.settings import HubOrigin

_MODEL_FILES = ("*.safetensors*", "*config.json", "*token*", "vocab.*", "merges.txt", "*.model")


@dataclass(frozen=True)
class ModelFiles:
    """A model's folder, and how it is loaded."""

    folder: Path
    origin: HubOrigin | None
    auto_class: str
    num_labels: int | None = None

    def load(self, device: Any) -> Checkpoint:
        from stages.scorers.local.weights import load_checkpoint  # imports torch

        return load_checkpoint(
            self.folder, self.auto_class, device, num_labels=self.num_labels, origin=self.origin
        )

    def identity(self) -> str:
        """A text that changes whenever the model does, and that is found without reading large files."""
        is_adapter = holds_adapter(self.folder)
        own = self.origin or (is_adapter and adapter_digest(self.folder)) or _state(self.folder)
        base = _state(base_folder(self.folder)) if is_adapter and not adapter_digest(self.folder) else None
        return ascii([own, base, self.auto_class, self.num_labels])


def open_checkpoint(files: ModelFiles, device: Any, for_graphs: bool) -> Checkpoint:
    """A model that will run from its graphs is loaded only if this machine has not seen it before."""
    checkpoint = _remembered(files) if for_graphs and str(device) == "cpu" else files.load(device)
    if files.origin is not None:
        checkpoint.reload = partial(
            _open_from_hub, files.origin, files.auto_class, files.num_labels, device, for_graphs
        )
    return checkpoint


def _open_from_hub(
    origin: HubOrigin, auto_class: str, num_labels: int | None, device: Any, for_graphs: bool
) -> Checkpoint:
    folder = download(origin.repo, origin.commit, origin.subfolder) / (origin.subfolder or "")
    return open_checkpoint(ModelFiles(folder, origin, auto_class, num_labels), device, for_graphs)


def _remembered(files: ModelFiles) -> Checkpoint:
    try:
        identity = files.identity()
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return files.load("cpu")  # which says what is wrong with the files
    path = cache_path(f"outline {identity}")
    if content := read_checked(path):
        return DeferredCheckpoint(files, identity, json.loads(content))
    checkpoint = files.load("cpu")
    if not (checkpoint.outline.has_graphs and hasattr(checkpoint.tokenizer, "backend_tokenizer")):
        return checkpoint
    memory = {
        "outline": asdict(checkpoint.outline),
        "fingerprint": checkpoint.fingerprint,
        "tokenizer": checkpoint.tokenizer.backend_tokenizer.to_str(),
        "input_names": checkpoint.tokenizer.model_input_names,
    }
    with suppress(OSError):
        write_checked(path, json.dumps(memory).encode())
    # The Hub's files stay where they are, so their weights need not stay in memory.
    return DeferredCheckpoint(files, identity, memory) if files.origin else checkpoint


def _state(folder: Path) -> list[Any]:
    files = {path for pattern in _MODEL_FILES for path in folder.glob(pattern)}
    return [str(folder.resolve()), file_states(sorted(files))]


class DeferredCheckpoint(Checkpoint):
    """Its `model` and `tokenizer` are loaded only if it has to be converted, saved or copied."""

    def __init__(self, files: ModelFiles, identity: str, memory: dict[str, Any]) -> None:
        adapter = files.folder if holds_adapter(files.folder) else None
        super().__init__(None, None, files.origin, adapter, memory["fingerprint"])
        del self.model, self.tokenizer
        self.outline = Outline(**memory["outline"])
        self._files, self._identity = files, identity
        self._light_tokenizer = LightTokenizer(memory["tokenizer"], memory["input_names"])

    def __getattr__(self, name: str) -> Any:
        if name not in ("model", "tokenizer"):
            raise AttributeError(name)
        loaded = self._load()
        self.model, self.tokenizer = loaded.model, loaded.tokenizer
        return getattr(self, name)

    @property
    def on_cpu(self) -> bool:
        return True

    @property
    def light_tokenizer(self) -> "LightTokenizer":
        return self._light_tokenizer

    def _model_to_convert(self) -> Any:
        # One that is loaded for this is not kept, since the graphs then take its place.
        return vars(self).get("model") or self._load().model

    def _load(self) -> Checkpoint:
        if not self._files.folder.is_dir() or self._files.identity() != self._identity:
            raise InputError(
                f"{self._files.folder}: has changed or gone since this pipeline was loaded from it, "
                "and its weights are needed now; load the pipeline again"
            )
        return self._files.load("cpu")


class LightTokenizer:
    """Takes the calls that a scorer makes to a tokenizer of transformers, and gives the same tokens."""

    def __init__(self, definition: str, input_names: Sequence[str]) -> None:
        self._definition, self._input_names = definition, input_names

    def __call__(
        self,
        text: str | list[str],
        pair: list[str] | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        return_offsets_mapping: bool = False,
        truncation: bool = False,
        max_length: int | None = None,
        verbose: bool = False,
    ) -> dict[str, Any]:
        tokenizer = self._tokenizer
        tokenizer.encode_special_tokens = split_special_tokens
        if truncation and max_length:
            tokenizer.enable_truncation(max_length)
        else:
            tokenizer.no_truncation()
        texts = [text] if isinstance(text, str) else text
        inputs = texts if pair is None else list(zip(texts, pair, strict=True))
        fields = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
        fields = {name: field for name, field in fields.items() if name in self._input_names}
        if return_offsets_mapping:
            fields["offset_mapping"] = "offsets"
        encodings = tokenizer.encode_batch(inputs, add_special_tokens=add_special_tokens)
        columns = {name: [getattr(own, field) for own in encodings] for name, field in fields.items()}
        return {name: column[0] for name, column in columns.items()} if isinstance(text, str) else columns

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self._definition)
        tokenizer.no_padding()
        return tokenizer
