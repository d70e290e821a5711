"""The pipelines and documents that the operator offers. No request can name a model, server or path."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stages.demo.sources import Source
from stages.errors import InputError
from stages.pipeline import Pipeline
from stages.scorers.server import ServerScorer
from stages.settings import ROLES


class Offer:
    def __init__(self, pipelines: Mapping[str, Pipeline], documents: Source | None = None) -> None:
        self._pipelines = dict(pipelines)
        self.names = list(pipelines)
        self.default = self.names[0]
        self.documents = documents
        if documents is not None:
            for pipeline in pipelines.values():
                documents.index(pipeline)

    @classmethod
    def load(
        cls,
        models: Sequence[str],
        device: str | None = None,
        backend: str | None = None,
        *,
        stages: Mapping[str, str] | None = None,
        documents: Source | None = None,
    ) -> "Offer":
        """`stages` names, by role, the models that replace a stage of every pipeline."""
        pipelines: dict[str, Pipeline] = {}
        for model in dict.fromkeys(models):
            # Visitors see a folder's name, not where it lies.
            folder = Path(model).expanduser()
            name = folder.resolve().name if folder.is_dir() else model
            name = f"{name} ({len(pipelines) + 1})" if name in pipelines else name
            pipelines[name] = Pipeline.from_pretrained(model, device=device, backend=backend, **stages or {})
        return cls(pipelines, documents)

    @property
    def uses_server(self) -> bool:
        stages = (getattr(pipeline, role) for pipeline in self._pipelines.values() for role in ROLES)
        return any(isinstance(stage.scorer, ServerScorer) for stage in stages if stage)

    def __getitem__(self, name: str) -> Pipeline:
        if name not in self.names:
            raise InputError(f"that pipeline is not on offer; choose from {', '.join(self.names)}")
        return self._pipelines[name]
