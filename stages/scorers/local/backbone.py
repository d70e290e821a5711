"""The checkpoint that training starts from, and the head that it gets."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from stages.errors import InputError, notice
from stages.hub.download import download, first_line
from stages.scorers.local.adapters import holds_adapter
from stages.scorers.local.catalogue import SCORERS
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.heads import FILTER_TEMPLATE, OPTION_TEMPLATE, entailment_label
from stages.scorers.local.outline import can_share
from stages.scorers.local.seq2seq import LISTING_PROMPT, YES_NO_PROMPT
from stages.scorers.local.sharing import require_sharing
from stages.scorers.local.tiny import write_tiny_model
from stages.scorers.local.weights import load_config, load_model, load_tokenizer
from stages.scorers.settings import HubOrigin, ScorerKind, ScorerSettings

_USUAL_WINDOW = 512


@dataclass(frozen=True)
class Backbone:
    """A pretrained model's files. `name` is a Hub id, or else just the last part of a path."""

    name: str
    folder: Path
    origin: HubOrigin | None = None
    is_temporary: bool = False

    @cached_property
    def config(self) -> Any:
        return load_config(self.folder)

    @cached_property
    def fingerprint(self) -> str:
        if self.origin is not None:
            return f"{self.origin.repo}@{self.origin.commit}"
        whole = hashlib.sha256()
        for path in sorted([*self.folder.glob("*.safetensors"), *self.folder.glob("*.json")]):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()

    @property
    def is_seq2seq(self) -> bool:
        return (self.config.architectures or [""])[0].endswith("ForConditionalGeneration")

    @property
    def positive_label(self) -> int | None:
        """Which output of its classification head means "right", if it has a head worth keeping."""
        if not (self.config.architectures or [""])[0].endswith("ForSequenceClassification"):
            return None
        entailment = entailment_label(self.config)
        return (
            self.config.num_labels - 1 if entailment is None and self.config.num_labels <= 2 else entailment
        )

    def skeleton(self, kind: str) -> Any:
        """Build its modules without their weights, to check a recipe against before anything trains."""
        try:
            with torch.device("meta"):
                return getattr(transformers, SCORERS[kind].auto_class).from_config(self.config)
        except ValueError as error:
            raise InputError(
                f"{self.name} has no {kind} head ({first_line(error)[:120]}); "
                "choose an encoder such as BERT, RoBERTa, DeBERTa-v3 or ModernBERT"
            ) from error


def find_backbone(source: str, scratch: Path) -> Backbone:
    """Finds a folder, `owner/name` or `owner/name@revision`; the model `tiny` is written into `scratch`."""
    path = Path(source).expanduser()
    if source == "tiny":
        write_tiny_model(scratch)
        backbone = Backbone(source, scratch, is_temporary=True)
    elif path.is_dir():
        backbone = Backbone(path.resolve().name, path.resolve())
    elif source.startswith((".", "/", "~")) or path.exists():
        raise InputError(f"can't find the model '{source}'; name a checkpoint's folder, or a Hub repo")
    else:
        repo, _, revision = source.partition("@")
        folder = download(repo, revision or None)
        backbone = Backbone(repo, folder, HubOrigin(repo, folder.name))
    if holds_adapter(backbone.folder):
        raise InputError(
            f"{source} is an adapter; reuse it as it is, or train it with lora.merge to build on it"
        )
    if not any(backbone.folder.glob("*.safetensors")):
        raise InputError(
            f"{source} holds no weights as safetensors, and pickles are never loaded; name a checkpoint "
            "that does (owner/name@revision picks a revision), or take a whole stage with `reuse`"
        )
    return backbone


def scorer_settings(backbone: Backbone, recipe: Any, kind: ScorerKind) -> ScorerSettings:
    """The head, prompts and window of the scorer that a stage's `recipe` makes of this backbone."""
    limit = _longest_input(backbone.skeleton(kind))
    if limit is not None and (recipe.max_length or 0) > limit:
        raise InputError(
            f"{backbone.name} reads at most {limit} tokens; lower the {recipe.role}'s max_length"
        )
    window = recipe.max_length or min(_USUAL_WINDOW, limit or _USUAL_WINDOW)
    if kind == "seq2seq":
        return _prompted_settings(backbone, recipe, window)
    # An NLI model keeps its premise first, also as a filter.
    query_first = recipe.role == "filter" and entailment_label(backbone.config) is None
    template = recipe.template or (FILTER_TEMPLATE if query_first else OPTION_TEMPLATE)
    head: dict[str, Any] = {}
    if kind == "sequence-classification":
        kept = backbone.positive_label
        outputs = 2 if kept is None else backbone.config.num_labels
        if (backbone.config.architectures or [""])[0].endswith("ForMultipleChoice"):
            outputs = 1  # the same shape as the head that it has
        head = {"num_labels": outputs, "positive_label": outputs - 1 if kept is None else kept}
    if shared := recipe.role != "filter" and recipe.shared_context:
        require_sharing(can_share(backbone.config), backbone.config.model_type)
    return ScorerSettings(
        kind=kind,
        select_all=template,
        select_one=template,
        max_length=window,
        backend=recipe.backend,
        shared_context=shared,
        **head,
    )


def _prompted_settings(backbone: Backbone, recipe: Any, window: int) -> ScorerSettings:
    if recipe.role == "filter" or recipe.shared_context:
        what = "a filter" if recipe.role == "filter" else "shared_context"
        raise InputError(
            f"{backbone.name} is a seq2seq model, and training {what} takes an encoder; name one"
        )
    own = recipe.template
    if own and len(own.labels) != 2:
        raise InputError(f"a template for {backbone.name} needs two labels: its words for right and wrong")
    return ScorerSettings(
        kind="seq2seq",
        select_all=own or YES_NO_PROMPT,
        select_one=own or LISTING_PROMPT,
        max_length=window,
        backend=recipe.backend,
        int8_decoder=True,
    )


def starting_point(backbone: Backbone, settings: ScorerSettings) -> tuple[Checkpoint, set[str]]:
    """The tokenizer and the model under the scorer's head, and the names of the weights that start anew."""
    tokenizer = load_tokenizer(backbone.folder)
    has_head = settings.kind != "seq2seq"
    outputs = settings.num_labels or 1 if has_head else None
    model, new = load_model(backbone.folder, SCORERS[settings.kind].auto_class, outputs)
    encoder = f"{model.base_model_prefix}." if has_head else ""
    if lacking := sorted(name for name in new if name.startswith(encoder) and ".pooler." not in name):
        raise InputError(
            f"{backbone.name} lacks the encoder's weights ({lacking[0]}, ...); name a whole checkpoint"
        )
    if settings.kind == "multiple-choice" and backbone.positive_label is not None and new:
        _carry_over_head(backbone, model, new)
    elif settings.num_labels == 2 and backbone.positive_label is None:
        model.config.id2label, model.config.label2id = {0: "no", 1: "yes"}, {"no": 0, "yes": 1}
    # Weights that were loaded under older names (BERT's LayerNorm.gamma) would be saved under them
    # again, and the Trainer passes over those when it resumes or loads the best model.
    model._weight_conversions = []
    return Checkpoint(model, tokenizer), new


def _carry_over_head(backbone: Backbone, model: Any, new: set[str]) -> None:
    """Start the multiple-choice head as the "entailment" (or "right") output of the classification head."""
    source, _ = load_model(backbone.folder, "AutoModelForSequenceClassification", None)
    old, row = source.state_dict(), slice(backbone.positive_label, (backbone.positive_label or 0) + 1)
    # RoBERTa's classification head is the other head's pooler and classifier in one module.
    last = "classifier.out_proj" if "classifier.out_proj.weight" in old else "classifier"
    carried = {}
    for part in ("weight", "bias"):
        if f"{last}.{part}" in old:
            carried[f"classifier.{part}"] = old[f"{last}.{part}"][row]
        if f"classifier.dense.{part}" in old:
            carried[f"{model.base_model_prefix}.pooler.dense.{part}"] = old[f"classifier.dense.{part}"]
    model.load_state_dict(carried, strict=False)
    if new - set(carried):
        notice(
            f"{backbone.name}'s head fits a multiple-choice head only in part; "
            "`head: sequence-classification` keeps all of it"
        )


def _longest_input(skeleton: Any) -> int | None:
    positions = getattr(getattr(skeleton.base_model, "embeddings", None), "position_embeddings", None)
    if not isinstance(positions, torch.nn.Embedding):
        return None  # relative or rotary positions
    # RoBERTa counts positions from after its padding index.
    return positions.num_embeddings - (0 if positions.padding_idx is None else positions.padding_idx + 1)
