"""What the files of a PEFT adapter say, read without loading it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from stages.errors import InputError
from stages.hub.download import download

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
_VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


def holds_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_FILES[0]).is_file()


def has_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARY_FILES)


def named_base(adapter: Path) -> tuple[str, str | None]:
    """The model that it adapts, as a Hub repo with its revision, or as a folder."""
    config = adapter_config(adapter)
    return config["base_model_name_or_path"], config.get("revision")


def has_local_base(adapter: Path) -> bool:
    """A pinned revision marks a Hub repo, whatever folders the working directory has."""
    base, revision = named_base(adapter)
    return Path(base).is_absolute() or (Path(base).is_dir() and not revision)


def base_folder(adapter: Path) -> Path:
    base, revision = named_base(adapter)
    if not has_local_base(adapter):
        return download(base, revision)
    if not Path(base).is_dir():
        raise InputError(f"{adapter}: this adapter's base model is no longer in {base}; put it back there")
    return Path(base)


def adapter_digest(adapter: Path) -> str | None:
    """Of an adapter on a pinned base. Its merged weights differ in their last bits between machines."""
    config = adapter_config(adapter)
    pinned = re.fullmatch("[0-9a-f]{40}", config.get("revision") or "")
    if not pinned or has_local_base(adapter) or has_vocabulary(adapter):
        return None
    # peft writes its set of target modules in any order.
    settled = {
        key: sorted(value, key=str) if isinstance(value, list) else value for key, value in config.items()
    }
    weights = (adapter / ADAPTER_FILES[1]).read_bytes()
    return hashlib.sha256(json.dumps(settled, sort_keys=True).encode() + weights).hexdigest()


def adapter_config(adapter: Path) -> dict[str, Any]:
    return json.loads((adapter / ADAPTER_FILES[0]).read_text(encoding="utf-8"))
