"""Every setting that changes a prediction, checked when built. `stages.json` stores these."""

import re
from typing import Annotated, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

Kind = Literal["select_all", "select_one"]
Role = Literal["filter", "eliminator", "answerer"]
ScorerKind = Literal["sequence-classification", "multiple-choice", "seq2seq"]
Backend = Literal["auto", "torch", "bfloat16", "int8"]
Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]

ROLES: tuple[Role, ...] = ("filter", "eliminator", "answerer")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def kind_of(multi: bool) -> Kind:
    return "select_all" if multi else "select_one"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Template(Settings):
    """The text that a model reads; `pair` is an encoder's second segment.

    With `{candidate}` there is one input per option, and a seq2seq model's `labels` are its words for
    right and wrong. With `{options}` one input lists them all, each marked by one of the `labels`.
    """

    text: str
    pair: str | None = None
    labels: tuple[str, ...] = ()

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(f"{self.text} {self.pair or ''}")

    @property
    def lists_options(self) -> bool:
        return "options" in self.placeholders

    @property
    def ends_in_candidate(self) -> bool:
        return (self.pair or self.text).endswith("{candidate}")

    @model_validator(mode="after")
    def _names_each_part_once(self) -> Self:
        if sorted(self.placeholders) not in (
            ["candidate", "context", "question"],
            ["context", "options", "question"],
        ):
            raise ValueError(
                "a template holds {context}, {question}, and {candidate} or {options}, once each"
            )
        return self


class ScorerSettings(Settings):
    """`positive_label` is the output of a classification head that means "right" or "relevant".

    The `backend` "auto" is the fastest that the machine has for this model, at reduced precision.
    With `shared_context` one pass scores all options, which takes a model that was trained so.
    """

    kind: ScorerKind
    select_all: Template
    select_one: Template
    max_length: int = Field(default=512, ge=32)
    num_labels: Count | None = None
    positive_label: int | None = Field(default=None, ge=0)
    backend: Backend = "torch"
    shared_context: bool = False

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.select_all.lists_options or (self.select_one.lists_options and self.kind != "seq2seq"):
            raise ValueError("only the select_one template of a seq2seq scorer may list {options}")
        if self.shared_context and (
            self.kind == "seq2seq"
            or not (self.select_all.ends_in_candidate and self.select_one.ends_in_candidate)
        ):
            raise ValueError("shared_context needs an encoder, and templates that end in {candidate}")
        if self.kind == "seq2seq":
            for template in (self.select_all, self.select_one):
                if len(template.labels) < 2 or (len(template.labels) > 2 and not template.lists_options):
                    raise ValueError(
                        "a seq2seq template needs labels: right and wrong, or the option letters"
                    )
        if self.kind == "sequence-classification" and (
            self.positive_label is None or self.positive_label >= (self.num_labels or 0)
        ):
            raise ValueError("a classification scorer needs num_labels and a positive_label below it")
        return self


class Rule(Settings):
    """`scale * logit + bias` is the calibrated logit; thresholds apply to its probability."""

    scale: float = Field(default=1.0, gt=0)
    bias: float = 0.0


class FilterRule(Rule):
    """Keeps the best sentences that pass `threshold`, within the limits that are set.

    `max_facts` takes the place of `max_sentences` on a list of separate facts. The weights add to the
    model's logit: a sentence's TF-IDF cosine or, in a shortlist, its lead over the weakest retrieval
    score; and the probability of its better neighbour.
    """

    threshold: Probability = 0.0
    min_sentences: Count = 1
    max_sentences: Count | None = None
    max_facts: Count | None = None
    token_budget: Count | None = None
    lexical_weight: float = 0.0
    retrieval_weight: float = 0.0
    neighbour_weight: float = 0.0


class EliminatorRule(Rule):
    """Drops the options below `threshold` and the `drop` least plausible, but spares `min_options`.

    With a `token_budget` it reads only that much of the best evidence, which makes it cheap. From
    `accept` up its own probability stands, and the answerer is not asked.
    """

    threshold: Probability = 0.0
    drop: int = Field(default=0, ge=0)
    min_options: int = Field(default=0, ge=0)
    token_budget: Count | None = None
    accept: Annotated[float, Field(gt=0.5, le=1)] | None = None


class AnswererRule(Rule):
    """Select-all takes the options that reach `threshold`, and at least the best `min_answers`.

    `eliminator_weight` is the eliminator's share in the score by which they are chosen.
    """

    threshold: Probability = 0.5
    min_answers: int = Field(default=0, ge=0)
    eliminator_weight: Probability = 0.0


RuleType = TypeVar("RuleType", bound=Rule)
RULES: dict[Role, type[Rule]] = {"filter": FilterRule, "eliminator": EliminatorRule, "answerer": AnswererRule}


class StageSettings(Settings, Generic[RuleType]):
    """A stage's rule for each kind of question. `facts` records its training for the model card."""

    select_all: RuleType
    select_one: RuleType
    fitted_for: tuple[Kind, ...] = ("select_all", "select_one")
    facts: dict[str, JsonValue] = {}

    def rule(self, multi: bool) -> RuleType:
        return self.select_all if multi else self.select_one


class RetrieverSettings(Settings):
    """Shortlists `size` sentences from a context of more than `above`.

    With an embedding model, the TF-IDF cosine times `lexical_weight` is added to the dense score.
    """

    size: Count = 15
    above: Count = 40
    lexical_weight: float = Field(default=0.5, ge=0)
