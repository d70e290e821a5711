"""Writes stages as a folder that is also their Hub repo."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stages.chain.context_filter import ContextFilter
from stages.chain.rules import StageSettings
from stages.errors import InputError
from stages.files import atomic_folder
from stages.manifest import FORMAT_VERSION, MANIFEST_NAME, Manifest, ModelReference, write_manifest
from stages.outputs import exclusive
from stages.scorers import protocol
from stages.scorers.server import ServerScorer
from stages.scorers.settings import ScorerSettings, arithmetic
from stages.settings import ROLES, Settings
from stages.version import __version__

_DEFAULTS = {name: field.default for name, field in StageSettings.model_fields.items()}


def save_pipeline(
    stages: Sequence[Any],
    folder: Path,
    facts: Mapping[str, Any] | None = None,
    *,
    link: bool = False,
    overwrite: bool = False,
    flat: bool = False,
    served: bool = False,
) -> None:
    """`flat` puts a lone stage's model at the top, where `transformers` finds it by the repo's name.

    With `served`, a stage on a server is saved as its rules and its model's name, without the address.
    Other files in `folder` are left alone, and ours are replaced only with `overwrite`.
    """
    to_write: dict[str, Any] = {}

    def reference(name: str, model: Any) -> ModelReference:
        if isinstance(model, ServerScorer):
            raise InputError(
                f"the {name} is a server, which a saved pipeline may not name; save one without it, "
                f"and name the server with --{name} or in Pipeline.from_stages whenever you load it"
            )
        if name in ROLES and not _is_local(model):
            raise InputError(
                f"the {name} is a {type(model).__name__}, and only local models can be saved; "
                "save a pipeline without it, and add it after loading with Pipeline.from_stages"
            )
        checkpoint = model.checkpoint
        origin = checkpoint.origin
        if link and origin is not None:
            return ModelReference(repo=origin.repo, revision=origin.commit, path=origin.subfolder)
        shared = (path for path, written in to_write.items() if written is checkpoint)
        path = next(shared, "." if flat and name in ROLES else name)
        to_write[path] = checkpoint
        return ModelReference(path=path)

    on_servers = {
        stage.role: dict(stage.settings) | {"model": stage.scorer.served_model}
        for stage in stages
        if served and isinstance(stage.scorer, ServerScorer)
    }
    # Last stage first, so that a model which the answerer shares is found under `answerer/`.
    local = [stage for stage in reversed(stages) if stage.role not in on_servers]
    entries: dict[str, Any] = dict.fromkeys(ROLES)
    entries |= _entries(local, reference) | {"served": on_servers or None}
    libraries = {"qa-stages": __version__} | {name: version(name) for name in ("transformers", "torch")}
    manifest = Manifest(
        format_version=FORMAT_VERSION, libraries=libraries, facts=dict(facts or {}), **entries
    )
    # Slow to import, and of no use to a pipeline that only answers.
    from stages.cards.render import CURVES_NAME, render_card
    from stages.scorers.local.weights import save_checkpoint

    try:
        with exclusive(folder):
            _check_free(folder, [MANIFEST_NAME, "README.md", *to_write], overwrite)
            with atomic_folder(folder, last=MANIFEST_NAME) as staged:
                for path, checkpoint in to_write.items():
                    save_checkpoint(checkpoint, staged / path)
                write_manifest(manifest, staged / MANIFEST_NAME)
                card = render_card(manifest, staged, curves=(folder / CURVES_NAME).is_file())
                (staged / "README.md").write_text(card, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: can't be written ({error.strerror}); choose another place") from error


def fingerprint(stages: Sequence[Any]) -> str:
    entries = _entries(stages, lambda _, model: ModelReference(repo=protocol.fingerprint(model)))
    settings: dict[str, Any] = dict.fromkeys(ROLES)
    for role, entry in entries.items():
        # Defaults are left out, so that a setting added by a later release changes no fingerprint.
        settings[role] = {
            name: value.model_dump(exclude_defaults=True, exclude={"backend"})
            if isinstance(value, Settings)
            else value
            for name, value in entry.items()
            if name != "facts" and (name not in _DEFAULTS or value != _DEFAULTS[name])
        }
    backends = arithmetic(stage.scorer for stage in stages)
    return hashlib.sha256(json.dumps([backends, settings], sort_keys=True).encode()).hexdigest()


def _entries(stages: Sequence[Any], reference: Callable[[str, Any], ModelReference]) -> dict[str, Any]:
    """What the manifest holds for each stage; `reference` says where a scorer's or embedder's model is."""
    entries = {}
    for stage in stages:
        scorer = stage.scorer
        entries[stage.role] = entry = dict(stage.settings) | {
            "model": None if scorer is None else reference(stage.role, scorer),
            "scorer": scorer.settings if _is_local(scorer) else None,
        }
        if isinstance(stage, ContextFilter):
            embedder = stage.retriever.embedder
            entry["retriever"] = stage.retriever.settings
            entry["embedder"] = embedder and reference("embedder", embedder)
    return entries


def _is_local(scorer: Any) -> bool:
    return isinstance(getattr(scorer, "settings", None), ScorerSettings)


def _check_free(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    ours = [name if name != "." else "tokenizer.json" for name in names]
    taken = [name for name in ours if (folder / name).exists()]
    if taken and not overwrite:
        raise InputError(
            f"{folder}: already holds {', '.join(taken)}; choose a new folder, or pass overwrite=True"
        )
