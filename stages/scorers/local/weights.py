"""Reads and writes one model: a safetensors checkpoint or a PEFT adapter. No pickle, no remote code."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open

from stages.errors import InputError
from stages.hub.download import first_line
from stages.scorers.local.adapters import (
    ADAPTER_FILES,
    adapter_digest,
    base_folder,
    has_vocabulary,
    holds_adapter,
)
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.settings import HubOrigin


def load_checkpoint(
    folder: Path,
    auto_class: str,
    device: torch.device | str,
    *,
    num_labels: int | None = None,
    origin: HubOrigin | None = None,
) -> Checkpoint:
    """Load in float32; a weight that the files lack is an error, never a random start."""
    is_adapter = holds_adapter(folder)
    tokenizer = load_tokenizer(folder)
    model, absent = (_load_adapter if is_adapter else load_model)(folder, auto_class, num_labels)
    if auto_class == "AutoModel":  # embeddings are pooled from the tokens
        absent = {name for name in absent if not name.startswith("pooler.")}
    if absent:
        raise InputError(
            f"{folder}: lacks the weights {', '.join(sorted(absent)[:4])} that {auto_class} needs; "
            "use a checkpoint that was trained with this head"
        )
    digest = adapter_digest(folder) if is_adapter and origin is None else None
    adapter = folder if is_adapter else None
    return Checkpoint(model.to(device).eval(), tokenizer, origin, adapter, digest)


def load_config(folder: Path) -> Any:
    with _plain_errors(folder):
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_tokenizer(folder: Path) -> Any:
    """An adapter without a tokenizer uses its base's, which can be larger than the adapter itself."""
    with _plain_errors(folder):
        if not folder.is_dir():
            raise FileNotFoundError("the folder is missing")
        if not has_vocabulary(folder) and holds_adapter(folder):
            folder = base_folder(folder)
        # Given no vocabulary, transformers builds an empty tokenizer and carries on.
        if not has_vocabulary(folder):
            raise FileNotFoundError("it has no tokenizer.json")
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def save_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """An adapter stays an adapter as long as its files are still where it was loaded from."""
    folder.mkdir(parents=True, exist_ok=True)
    adapter = checkpoint.adapter
    if adapter is not None and all((adapter / name).is_file() for name in ADAPTER_FILES):
        for name in ADAPTER_FILES:
            shutil.copyfile(adapter / name, folder / name)
        if not has_vocabulary(adapter):
            return
    else:
        checkpoint.model.save_pretrained(folder)
    checkpoint.tokenizer.save_pretrained(folder)


def load_model(folder: Path, auto_class: str, num_labels: int | None) -> tuple[Any, set[str]]:
    """The model, and the names of the weights that its files did not supply."""
    config = load_config(folder)
    if num_labels is not None and config.num_labels != num_labels:
        config.num_labels = num_labels
    with _plain_errors(folder), _without_progress_bar():
        model, report = getattr(transformers, auto_class).from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            use_kernels=False,  # on a GPU, kernels are code fetched from the Hub
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    return model, {*report["missing_keys"], *(mismatch[0] for mismatch in report["mismatched_keys"])}


def _load_adapter(folder: Path, auto_class: str, num_labels: int | None) -> tuple[Any, set[str]]:
    from peft import PeftModel, get_peft_model_state_dict

    with _plain_errors(folder):
        with safe_open(folder / ADAPTER_FILES[1], "pt") as weights:
            saved = set(weights.keys())
        model, absent = load_model(base_folder(folder), auto_class, num_labels)
        adapted = PeftModel.from_pretrained(model, str(folder), torch_device="cpu")
        expected = set(get_peft_model_state_dict(adapted, save_embedding_layers=False))
        expected |= {f"base_model.model.{name}" for name in absent}
        return merged(adapted), expected - saved


def merged(adapted: Any) -> Any:
    """The plain model, with its adapter added into its weights."""
    with warnings.catch_warnings():
        # Flan-T5's embeddings were never tied, though its config says so once it is loaded.
        warnings.filterwarnings("ignore", "Input and output embeddings are no longer tied")
        return adapted.merge_and_unload()


@contextmanager
def _plain_errors(folder: Path) -> Iterator[None]:
    """One message of ours in place of the libraries' load reports and tracebacks."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # tokenizers and safetensors raise bare Exceptions for damaged files
        raise InputError(
            f"{folder}: can't load this model ({first_line(error)}); save or download it again"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)


@contextmanager
def _without_progress_bar() -> Iterator[None]:
    """Weights are mapped in a moment. Transformers' own switch would hide the bars of downloads too."""
    before = transformers.logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(before)
