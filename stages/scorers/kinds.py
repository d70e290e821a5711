"""The kinds of scorer, and the settings that suit a checkpoint which brings none."""

from typing import Any

from stages.errors import InputError
from stages.scorers.base import Scorer
from stages.scorers.classification import ClassificationScorer
from stages.scorers.multiple_choice import MultipleChoiceScorer
from stages.scorers.seq2seq import Seq2SeqScorer
from stages.settings import Role, ScorerKind, ScorerSettings, Template

SCORERS: dict[ScorerKind, type[Scorer]] = {
    "sequence-classification": ClassificationScorer,
    "multiple-choice": MultipleChoiceScorer,
    "seq2seq": Seq2SeqScorer,
}

# Rerankers expect the query first, and NLI models the premise.
FILTER_TEMPLATE = Template(text="{question} {candidate}", pair="{context}")
OPTION_TEMPLATE = Template(text="{context}", pair="{question} {candidate}")
YES_NO_PROMPT = Template(
    text='{context} Question: "{question}" Response: "{candidate}" '
    "Does the response correctly answer the question?",
    labels=("yes", "no"),
)
LISTING_PROMPT = Template(
    text="{context} Question: {question} Options: {options} Answer:", labels=tuple("ABCDEF")
)


def entailment_label(config: Any) -> int | None:
    """Which output of an NLI head means entailment; None for any other head."""
    names = {name.lower(): int(label) for label, name in config.id2label.items()}
    return names.get("entailment")


def default_settings(config: Any, role: Role) -> ScorerSettings:
    architecture = (config.architectures or ["a model without a head"])[0]
    if architecture.endswith("ForConditionalGeneration") and role != "filter":
        return ScorerSettings(kind="seq2seq", select_all=YES_NO_PROMPT, select_one=LISTING_PROMPT)
    template = FILTER_TEMPLATE if role == "filter" else OPTION_TEMPLATE
    shared: dict[str, Any] = {
        "select_all": template,
        "select_one": template,
        "max_length": min(512, getattr(config, "max_position_embeddings", 512)),
    }
    if architecture.endswith("ForMultipleChoice"):
        return ScorerSettings(kind="multiple-choice", **shared)
    positive = entailment_label(config)
    if positive is None and config.num_labels <= 2:
        positive = config.num_labels - 1
    if architecture.endswith("ForSequenceClassification") and positive is not None:
        return ScorerSettings(
            kind="sequence-classification", num_labels=config.num_labels, positive_label=positive, **shared
        )
    raise InputError(
        f"{architecture} can't serve as the {role}; use a reranker, an NLI or multiple-choice model, "
        "or train a head with `stages train`"
    )
