"""Builds stages from a manifest, a plain checkpoint, a server's address or a scorer."""

import os
from functools import cache
from typing import Any

from stages.chain.answerer import Answerer
from stages.chain.context_filter import ContextFilter
from stages.chain.eliminator import Eliminator
from stages.chain.retrieval import Retriever
from stages.chain.rules import RULES, StageSettings
from stages.errors import InputError
from stages.hub.download import announce_downloads
from stages.manifest import ModelReference, read_manifest
from stages.scorers.protocol import Scorer
from stages.scorers.server import ServerScorer, is_server
from stages.scorers.settings import check_backend
from stages.settings import ROLES, Role
from stages.storage.sources import Location, locate, locate_pipeline

Source = str | os.PathLike[str]

# For a model that brings no operating points: cautious, since nothing was fitted.
_UNFITTED_RULES: dict[Role, dict[str, Any]] = {
    "filter": {"token_budget": 256, "max_facts": 6},
    "eliminator": {"threshold": 0.02, "min_options": 2},
    "answerer": {},
}


class Loader:
    """Loads the stages of one pipeline. Those that name the same model share one copy of it."""

    def __init__(self, device: Any = None, backend: str | None = None) -> None:
        check_backend(backend)
        self._device, self._backend = device, backend
        self._models: Any = None
        self._server = cache(ServerScorer)

    def pipeline(self, source: Source, revision: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The stages by role, and the metadata for the card."""
        location, manifest = locate_pipeline(source, revision)
        if manifest.served and (served := manifest.served.entries):
            flags = " ".join(f"--{role} http://HOST/v1#{entry.model}" for role, entry in served.items())
            raise InputError(
                f"{source}: needs a server for its {' and '.join(served)}, "
                f"and a saved pipeline can't name one; add {flags}"
            )
        if manifest.answerer is None:
            raise InputError(f"{source}: holds no answerer; add one with --answerer or Pipeline.from_stages")
        announce_downloads(location.hub_models(manifest))
        entries = {role: entry for role in ROLES if (entry := getattr(manifest, role))}
        return {role: self._saved(role, entry, location) for role, entry in entries.items()}, manifest.facts

    def stage(self, source: Source | Scorer, role: Role) -> Any:
        if isinstance(source, type):
            raise InputError(f"the {role} is the class {source.__name__}; pass an instance of it")
        if isinstance(source, Scorer):
            return _stage(role, source, _unfitted(role))
        if not isinstance(source, str | os.PathLike):
            raise InputError(
                f"the {role} is a {type(source).__name__}; "
                "give a preset's name, a folder, a Hub id, a server's address, "
                "or an object with a `score` method"
            )
        if is_server(source):
            if role == "filter":
                raise InputError(
                    "a server can't be the filter, which would ask it about every sentence; "
                    "name it as the eliminator or the answerer"
                )
            return _stage(role, self._server(str(source)), _unfitted(role))
        location = locate(source)
        if not location.manifest_path.is_file():
            files = location.find(ModelReference(path="."))
            return _stage(role, self._local().plain_scorer(*files, role), _unfitted(role))
        entry = getattr(read_manifest(location.manifest_path), role)
        if entry is None:
            raise InputError(f"{source}: holds no {role}; name a pipeline or a trained stage that has one")
        return self._saved(role, entry, location)

    def _saved(self, role: Role, entry: Any, location: Location) -> Any:
        settings: StageSettings[Any] = StageSettings(
            **{name: getattr(entry, name) for name in StageSettings.model_fields}
        )
        scorer = entry.model and self._local().scorer(*location.find(entry.model), entry.scorer)
        if role != "filter":
            return _stage(role, scorer, settings)
        backend, int8 = entry.scorer.backend if entry.scorer else "torch", entry.retriever.int8_embedder
        embedder = entry.embedder and self._local().embedder(*location.find(entry.embedder), backend, int8)
        return ContextFilter(scorer, settings, Retriever(entry.retriever, embedder))

    def _local(self) -> Any:
        """Imported late, since a pipeline may have no local models."""
        from stages.scorers.local.catalogue import LocalModels

        self._models = self._models or LocalModels(self._device, self._backend)
        return self._models


def load_stage(source: Source, role: Role, device: Any) -> Any:
    return Loader(device).stage(source, role)


def _stage(role: Role, scorer: Scorer, settings: StageSettings[Any]) -> Any:
    return {"filter": ContextFilter, "eliminator": Eliminator, "answerer": Answerer}[role](scorer, settings)


def _unfitted(role: Role) -> StageSettings[Any]:
    rule = RULES[role](**_UNFITTED_RULES[role])
    return StageSettings(select_all=rule, select_one=rule, fitted_for=())
