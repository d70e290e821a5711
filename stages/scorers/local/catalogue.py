"""The table of the kinds of local model, and loading a model as the kind that it is."""

from pathlib import Path
from typing import Any

from stages.errors import InputError
from stages.scorers.local.base import LocalScorer
from stages.scorers.local.causal import ChatScorer
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.cpu import is_surely_cpu
from stages.scorers.local.deferred import ModelFiles, open_checkpoint
from stages.scorers.local.embedder import LocalEmbedder
from stages.scorers.local.heads import ClassificationScorer, MultipleChoiceScorer
from stages.scorers.local.seq2seq import Seq2SeqScorer
from stages.scorers.settings import Backend, HubOrigin, ScorerSettings
from stages.settings import Role

# By the `kind` that a manifest stores. A plain checkpoint goes to the first that has settings for it.
SCORERS: dict[str, type[LocalScorer]] = {
    "chat": ChatScorer,
    "seq2seq": Seq2SeqScorer,
    "multiple-choice": MultipleChoiceScorer,
    "sequence-classification": ClassificationScorer,
}


def default_settings(config: Any, role: Role) -> ScorerSettings:
    """The settings for a checkpoint that brings none."""
    architecture = (config.architectures or ["a model without a head"])[0]
    for kind, scorer in SCORERS.items():
        if (settings := scorer.default_settings(architecture, config, role)) is not None:
            return ScorerSettings(kind=kind, **settings)
    prompted = "" if role == "filter" else "a chat model, "
    raise InputError(
        f"{architecture} can't serve as the {role}; use {prompted}a reranker, an NLI or multiple-choice "
        "model, or train a head with `stages train`"
    )


class LocalModels:
    """Loads models onto one device, each only once. `backend` takes the place of the scorers' own."""

    def __init__(self, device: Any, backend: Any) -> None:
        self._device, self._backend = _device(device), backend
        self._checkpoints: dict[ModelFiles, Checkpoint] = {}
        self._scorers: dict[tuple[int, ScorerSettings], LocalScorer] = {}

    def scorer(self, folder: Path, origin: HubOrigin | None, settings: ScorerSettings) -> LocalScorer:
        if (kind := SCORERS.get(settings.kind)) is None:
            raise InputError(
                f"{folder}: there is no kind of scorer '{settings.kind}'; "
                f"name one of {', '.join(SCORERS)}, or upgrade qa-stages"
            )
        settings = settings.model_copy(update={"backend": self._backend or settings.backend})
        checkpoint = self._open(
            ModelFiles(folder, origin, kind.auto_class, settings.num_labels), settings.backend
        )
        # Stages that hold the very same scorer know that they need not ask it twice.
        return self._scorers.setdefault((id(checkpoint), settings), kind(checkpoint, settings))

    def plain_scorer(self, folder: Path, origin: HubOrigin | None, role: Role) -> LocalScorer:
        from stages.scorers.local.weights import load_config  # imports torch

        return self.scorer(folder, origin, default_settings(load_config(folder), role))

    def embedder(
        self, folder: Path, origin: HubOrigin | None, backend: Backend = "torch", int8: bool = False
    ) -> LocalEmbedder:
        """`backend` is that of the filter's scorer."""
        backend = self._backend or backend
        return LocalEmbedder(self._open(ModelFiles(folder, origin, "AutoModel"), backend), backend, int8)

    def _open(self, files: ModelFiles, backend: Backend) -> Checkpoint:
        if files not in self._checkpoints:
            self._checkpoints[files] = open_checkpoint(files, self._device, backend in ("auto", "int8"))
        return self._checkpoints[files]


def _device(name: Any) -> Any:
    if is_surely_cpu(name):
        return "cpu"
    from stages.scorers.local.devices import pick_device  # imports torch

    return pick_device(name)
