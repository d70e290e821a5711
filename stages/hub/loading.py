"""Builds stages from a manifest, or from a plain checkpoint."""

import os
from typing import Any

import torch

from stages.answerer import Answerer
from stages.backends.choice import check_backend
from stages.context_filter import ContextFilter
from stages.eliminator import Eliminator
from stages.errors import InputError
from stages.hub.manifest import MANIFEST_NAME, FilterEntry, ModelReference, OptionStageEntry, read_manifest
from stages.hub.sources import Location, locate
from stages.hub.weights import load_checkpoint, load_config
from stages.retrieval import Retriever
from stages.scorers.base import Scorer
from stages.scorers.kinds import SCORERS, default_settings
from stages.settings import ROLES, RULES, RetrieverSettings, Role, ScorerSettings, StageSettings

# For a checkpoint that brings no operating points: cautious, since nothing was fitted.
_UNFITTED_RULES: dict[Role, dict[str, Any]] = {
    "filter": {"token_budget": 256, "max_facts": 6},
    "eliminator": {"threshold": 0.02, "min_options": 2},
    "answerer": {},
}


def load_pipeline(
    source: str | os.PathLike[str], revision: str | None, device: torch.device, backend: str | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The stages by role, and the facts for the card."""
    check_backend(backend)
    location = locate(source, revision)
    if not location.manifest_path.is_file():
        raise InputError(
            f"{source}: has no {MANIFEST_NAME}, so it is not a saved pipeline; name a preset or a folder "
            "written by save_pretrained, or chain plain checkpoints with Pipeline.from_stages"
        )
    manifest = read_manifest(location.manifest_path)
    if manifest.answerer is None:
        raise InputError(f"{source}: holds no answerer; chain it with one through Pipeline.from_stages")
    entries = {role: entry for role in ROLES if (entry := getattr(manifest, role))}
    stages = {str(role): _build(role, entry, location, device, backend) for role, entry in entries.items()}
    return stages, manifest.facts


def load_stage(
    source: str | os.PathLike[str], role: Role, device: torch.device, backend: str | None = None
) -> Any:
    check_backend(backend)
    location = locate(source)
    if not location.manifest_path.is_file():
        return _build(role, _unfitted_entry(location, role), location, device, backend)
    entry = getattr(read_manifest(location.manifest_path), role)
    if entry is None:
        raise InputError(f"{source}: holds no {role}; name a pipeline or a trained stage that has one")
    return _build(role, entry, location, device, backend)


def load_scorer(
    location: Location, model: ModelReference, settings: ScorerSettings, device: torch.device
) -> Scorer:
    kind = SCORERS[settings.kind]
    folder, origin = location.find(model)
    checkpoint = load_checkpoint(
        folder, kind.auto_class, device, num_labels=settings.num_labels, origin=origin
    )
    return kind(checkpoint, settings)


def _build(role: Role, entry: Any, location: Location, device: torch.device, backend: str | None) -> Any:
    settings: StageSettings[Any] = StageSettings(
        **{name: getattr(entry, name) for name in StageSettings.model_fields}
    )
    scorer = None
    if entry.model:
        chosen = entry.scorer.model_copy(update={"backend": backend or entry.scorer.backend})
        scorer = load_scorer(location, entry.model, chosen, device)
    if role != "filter":
        assert scorer is not None
        return Eliminator(scorer, settings) if role == "eliminator" else Answerer(scorer, settings)
    embedder = None
    if entry.embedder is not None:
        folder, origin = location.find(entry.embedder)
        embedder = load_checkpoint(folder, "AutoModel", device, origin=origin)
    return ContextFilter(scorer, settings, Retriever(entry.retriever, embedder))


def _unfitted_entry(location: Location, role: Role) -> Any:
    rule = RULES[role](**_UNFITTED_RULES[role])
    entry: dict[str, Any] = {
        "model": ModelReference(path="."),
        "scorer": default_settings(load_config(location.folder), role),
        "select_all": rule,
        "select_one": rule,
        "fitted_for": (),
    }
    if role == "filter":
        return FilterEntry(retriever=RetrieverSettings(), embedder=None, **entry)
    return OptionStageEntry(**entry)
