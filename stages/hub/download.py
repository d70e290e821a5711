"""Fetches model files from the Hub, or from its cache when offline."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import tqdm

from stages.errors import InputError, notice

# No pickles, no code, and none of the exports that many repos carry beside their weights.
_WANTED = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*", "coreml/*"]
_BYTES_WORTH_A_NOTICE = 5e7


def announce_downloads(models: Iterable[tuple[str, str | None, str | None]]) -> None:
    """Say how much is to come for these models, each a repo with its revision and subfolder."""
    missing = [model for model in dict.fromkeys(models) if _cached(*model) is None]
    # Whatever goes wrong here is told by the download itself.
    with suppress(OSError, httpx2.HTTPError, HFValidationError, RuntimeError):
        unseen = partial(tqdm, disable=True)
        files = [file for model in missing for file in _snapshot(*model, dry_run=True, tqdm_class=unseen)]
        if (size := sum(file.file_size for file in files if file.will_download)) > _BYTES_WORTH_A_NOTICE:
            notice(f"downloading {size / 1e9:.1f} GB of models; later runs skip this", logging.INFO)


def download(repo: str, revision: str | None = None, path: str | None = None) -> Path:
    """Fetch a model, or only its subfolder `path`, and return the cache's folder for that commit."""
    try:
        return _cached(repo, revision, path) or Path(_snapshot(repo, revision, path))
    except RevisionNotFoundError as error:
        raise InputError(
            f"{repo} has no revision '{revision}'; name a branch, tag or commit of it"
        ) from error
    except GatedRepoError as error:
        raise InputError(
            f"the model '{repo}' is gated; ask for access on its page on the Hub, and log in as that "
            "account with `hf auth login`, using a token that may read gated repos"
        ) from error
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(
            f"can't find the model '{repo}' on the Hub or on disk; check the name, "
            "and if the repo is private, log in with `hf auth login`"
        ) from error
    # Xet, the transport for weights, raises RuntimeError when its storage refuses or breaks off.
    except (OSError, httpx2.HTTPError, RuntimeError) as error:
        raise InputError(
            f"can't download the model '{repo}' ({first_line(error)}); check the name, the connection "
            "and the free disk space, or use a folder written by save_pretrained"
        ) from error


def _cached(repo: str, revision: str | None, path: str | None) -> Path | None:
    """A commit never changes, so a complete copy of it needs no look-up."""
    if re.fullmatch("[0-9a-f]{40}", revision or ""):
        with suppress(LocalEntryNotFoundError, HFValidationError):
            folder = Path(_snapshot(repo, revision, path, local_files_only=True))
            if any((folder / (path or ".")).rglob("*.safetensors")):
                return folder
    return None


def _snapshot(repo: str, revision: str | None, path: str | None, **options: Any) -> Any:
    wanted = _WANTED if path in (None, ".") else [f"{path}/{pattern}" for pattern in _WANTED]
    return snapshot_download(
        repo, revision=revision, allow_patterns=wanted, ignore_patterns=_UNWANTED, **options
    )


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
