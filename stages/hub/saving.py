"""Writes stages as a folder that is also their Hub repo."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stages.backends.choice import arithmetic
from stages.checkpoint import Checkpoint
from stages.context_filter import ContextFilter
from stages.errors import InputError
from stages.files import atomic_folder
from stages.hub.cards import CURVES_NAME, render_card
from stages.hub.manifest import FORMAT_VERSION, MANIFEST_NAME, Manifest, ModelReference, write_manifest
from stages.hub.weights import save_checkpoint
from stages.settings import ROLES
from stages.version import __version__


def save_pipeline(
    stages: Sequence[Any],
    folder: Path,
    facts: Mapping[str, Any] | None = None,
    *,
    link: bool = False,
    overwrite: bool = False,
    flat: bool = False,
) -> None:
    """`flat` puts a lone stage's model at the top, where `transformers` finds it by the repo's name.

    Other files in `folder` are left alone, and ours are replaced only with `overwrite`.
    """
    to_write: dict[str, Checkpoint] = {}

    def reference(name: str, checkpoint: Checkpoint) -> ModelReference:
        origin = checkpoint.origin
        if link and origin is not None:
            return ModelReference(repo=origin.repo, revision=origin.commit, path=origin.subfolder)
        path = "." if flat and name in ROLES else name
        to_write[path] = checkpoint
        return ModelReference(path=path)

    manifest = _describe(stages, reference, facts or {})
    _check_free(folder, [MANIFEST_NAME, "README.md", *to_write], overwrite)
    try:
        with atomic_folder(folder, last=MANIFEST_NAME) as staged:
            for path, checkpoint in to_write.items():
                save_checkpoint(checkpoint, staged / path)
            write_manifest(manifest, staged / MANIFEST_NAME)
            card = render_card(manifest, staged, curves=(folder / CURVES_NAME).is_file())
            (staged / "README.md").write_text(card, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: can't be written ({error.strerror}); choose another place") from error


def fingerprint(stages: Sequence[Any]) -> str:
    manifest = _describe(stages, lambda _, checkpoint: ModelReference(repo=checkpoint.fingerprint), {})
    # Defaults are left out, so that a setting added by a later release changes no fingerprint.
    settings = manifest.model_dump(include=set[str](ROLES), exclude_defaults=True)
    for entry in filter(None, settings.values()):
        entry.pop("facts", None)
        (entry.get("scorer") or {}).pop("backend", None)
    backends = arithmetic(stage.scorer for stage in stages)
    return hashlib.sha256(json.dumps([backends, settings], sort_keys=True).encode()).hexdigest()


def _describe(
    stages: Sequence[Any], reference: Callable[[str, Checkpoint], ModelReference], facts: Mapping[str, Any]
) -> Manifest:
    entries: dict[str, Any] = dict.fromkeys(ROLES)
    for stage in stages:
        scorer = stage.scorer
        entries[stage.role] = entry = dict(stage.settings) | {
            "model": scorer and reference(stage.role, scorer.checkpoint),
            "scorer": scorer and scorer.settings,
        }
        if isinstance(stage, ContextFilter):
            embedder = stage.retriever.embedder
            entry["retriever"] = stage.retriever.settings
            entry["embedder"] = embedder and reference("embedder", embedder)
    libraries = {"qa-stages": __version__} | {name: version(name) for name in ("transformers", "torch")}
    return Manifest(format_version=FORMAT_VERSION, libraries=libraries, facts=dict(facts), **entries)


def _check_free(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    ours = [name if name != "." else "tokenizer.json" for name in names]
    taken = [name for name in ours if (folder / name).exists()]
    if taken and not overwrite:
        raise InputError(
            f"{folder}: already holds {', '.join(taken)}; choose a new folder, or pass overwrite=True"
        )
