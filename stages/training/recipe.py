"""What a recipe can say, checked when built. docs/recipes.md explains each key."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from stages.chain.rules import RULES, RetrieverSettings
from stages.manifest import describe_invalid
from stages.scorers.server import is_server
from stages.scorers.settings import Backend, ScorerKind, Template
from stages.settings import ROLES, Count, Probability, QuestionKind, Role, Settings

QUESTION_KINDS: tuple[QuestionKind, ...] = ("select_all", "select_one")
Names = Annotated[
    list[str], BeforeValidator(lambda names: names.split(",") if isinstance(names, str) else names)
]

Lengths = Annotated[
    list[Count], BeforeValidator(lambda own: own if isinstance(own, list) else [own]), Field(min_length=1)
]


def _later_key(default: Any) -> Any:
    """A key that is left out while unused, so that a run of an earlier release can be resumed."""
    return Field(default=default, exclude_if=lambda value: value == default)


class Source(Settings):
    """Labelled questions, and how to read them."""

    train: str
    context: str | list[str] | None = None
    context_kind: Literal["prose", "lines"] | None = None
    closed_book: bool = False
    spans: bool = False
    multi: bool | None = None
    key: Literal["letter", "number", "text"] | None = None
    columns: dict[str, str] | None = None
    sheet: str | None = None
    skip_invalid: bool = False
    max_questions: Count | None = None


class MixedSource(Source):
    """Gives `weight` examples for each one of the run's own questions. `taught` asks any teacher too."""

    weight: float = Field(default=1.0, gt=0)
    taught: bool = True


class DataRecipe(Source):
    """A run's questions: those to `train` on, those `held_out` for fitting, and those to `report` on."""

    held_out: Annotated[float | str, Field(union_mode="left_to_right")] = 0.1
    max_held_out: Count | None = None
    report: str | None = None
    max_report: Count | None = None
    mix: list[MixedSource] = _later_key([])

    @model_validator(mode="after")
    def _holds_some_out(self) -> Self:
        if isinstance(self.held_out, float) and not 0 < self.held_out <= 1:
            raise ValueError("held_out is a share between 0 and 1, a file or a data set")
        return self


class Pretraining(Source):
    """Questions to learn from first. `filtered` sends their passages through the pipeline's filter."""

    max_examples: Count | None = None
    filtered: bool = False
    training: dict[str, Any] = Field(default_factory=dict)


class TeacherRecipe(Settings):
    """A `pipeline`, or a lone `answerer`, or one in the other. `weight` is its share beside a key."""

    pipeline: str | None = None
    answerer: str | None = None
    weight: Probability = 0.5
    temperature: float = Field(default=1.0, gt=0)

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if is_server(self.pipeline) or not (self.pipeline or self.answerer):
            raise ValueError("name a pipeline, or a server, with --teacher")
        return self


class Lora(Settings):
    """A LoRA adapter. Without `targets`, it adapts every linear module of the encoder's layers."""

    rank: Count = 8
    alpha: Count | None = None
    dropout: float = Field(default=0.05, ge=0, lt=1)
    targets: Names | None = None
    top_layers: Count | None = None
    merge: bool = False
    start_from: str | None = _later_key(None)


class SharedKeys(Settings):
    """The keys of a stage that may also stand at the top of a recipe, as the defaults of all stages."""

    model: str | None = None
    head: ScorerKind | None = None
    max_length: int | None = Field(default=None, ge=32)
    max_examples: Count | None = None
    tokens_per_pass: Count | None = None
    lora: Lora | None = None
    freeze_embeddings: bool = False
    dropout: float | None = Field(default=None, ge=0, lt=1)
    backend: Backend = "torch"
    pretrain: Pretraining | None = None
    training: dict[str, Any] = Field(default_factory=dict)


class StageRecipe(SharedKeys):
    """How one stage is made: trained from `model`, or taken from `reuse`. Values in `rule` are fixed."""

    role: ClassVar[Role]

    reuse: str | None = None
    refit: bool = False
    data: DataRecipe | None = None
    template: Template | None = None
    rule: dict[str, Any] = Field(default_factory=dict)
    select_all: dict[str, Any] = Field(default_factory=dict)
    select_one: dict[str, Any] = Field(default_factory=dict)

    @property
    def trains(self) -> bool:
        return self.reuse is None and self.model is not None

    @property
    def fits(self) -> bool:
        return self.trains or self.refit

    def fixed(self, kind: QuestionKind) -> dict[str, Any]:
        return self.rule | getattr(self, kind)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if not (self.fits or self.reuse or self.role == "filter"):
            raise ValueError("name a model to train (--model), or a trained stage to reuse")
        if self.refit and self.role != "filter" and not (self.model or self.reuse):
            raise ValueError("name the stage to refit with `reuse`")
        if self.template is not None and self.template.lists_options:
            raise ValueError("a trained model reads one {candidate} at a time, not {options}")
        for kind in QUESTION_KINDS:
            try:
                RULES[self.role](**self.fixed(kind))
            except ValidationError as error:
                raise ValueError(f"rule.{describe_invalid(error)}") from error
        return self


class RetrieverRecipe(RetrieverSettings):
    embedder: str | None = None


class FilterFit(Settings):
    """The targets of the filter's two thresholds. Both are recorded, and `point` says which is used."""

    point: Literal["recall", "precision"] = "recall"
    recall: Probability = 0.95
    precision: Probability = 0.8
    weights: bool = False


class EliminatorFit(Settings):
    spare: Probability = 0.98
    settle: Probability | None = _later_key(None)


class AnswererFit(Settings):
    metric: Literal["f1a", "f1m", "em"] = "f1a"
    weights: bool = False
    confidence: bool = _later_key(False)


class FilterRecipe(StageRecipe):
    role = "filter"

    retriever: RetrieverRecipe | None = None
    fit: FilterFit = FilterFit()

    @model_validator(mode="after")
    def _ranks_by_something(self) -> Self:
        if self.model is None and self.reuse is None and not (self.rule or self.refit):
            raise ValueError("name a model to train (--model), a filter to reuse, or a rule to rank by")
        return self


class OptionStageRecipe(StageRecipe):
    """The keys that the eliminator and the answerer have beyond those of any stage."""

    shared_context: bool = False
    evidence_tokens: Count | Lengths | None = None
    context_tokens: Lengths | None = _later_key(None)
    reuse_role: Literal["eliminator", "answerer"] | None = None

    @property
    def fits(self) -> bool:
        return super().fits or (self.reuse is not None and self.reuse_role not in (None, self.role))

    @model_validator(mode="after")
    def _can_share(self) -> Self:
        if self.evidence_tokens and self.context_tokens:
            raise ValueError("evidence_tokens and context_tokens each choose what is read; keep one")
        if self.shared_context and self.template and not self.template.ends_in_candidate:
            raise ValueError("shared_context needs a template that ends in {candidate}")
        return self


class EliminatorRecipe(OptionStageRecipe):
    role = "eliminator"

    fit: EliminatorFit = EliminatorFit()


class AnswererRecipe(OptionStageRecipe):
    role = "answerer"

    wrong_per_right: float = Field(default=1.0, ge=0)
    same_model: bool = _later_key(False)
    fit: AnswererFit = AnswererFit()

    @property
    def trains(self) -> bool:
        return super().trains and not self.same_model

    @property
    def fits(self) -> bool:
        return super().fits or self.same_model


class Recipe(Settings):
    """All that a run does. A stage that is None is skipped, and one without a source is `pipeline`'s."""

    name: str
    description: str | None = None
    license: str | None = None
    compare_with: str | None = None
    pipeline: str | None = None
    teacher: TeacherRecipe | None = None
    data: DataRecipe
    filter: FilterRecipe | None = None
    eliminator: EliminatorRecipe | None = None
    answerer: AnswererRecipe | None = None
    training: dict[str, Any] = Field(default_factory=dict)

    @property
    def stages(self) -> dict[Role, StageRecipe]:
        return {role: stage for role in ROLES if (stage := getattr(self, role)) is not None}

    @model_validator(mode="after")
    def _has_what_it_refers_to(self) -> Self:
        if self.answerer and self.answerer.same_model and (self.eliminator is None or self.answerer.reuse):
            raise ValueError("the answerer's same_model takes the eliminator's; give one, and no `reuse`")
        return self

    @model_validator(mode="after")
    def _leaves_some_to_train_on(self) -> Self:
        if any(stage.trains and (stage.data or self.data).held_out == 1 for stage in self.stages.values()):
            raise ValueError("held_out is 1, which leaves nothing to train on; give a share between 0 and 1")
        return self


STAGE_RECIPES: dict[Role, type[StageRecipe]] = {
    "filter": FilterRecipe,
    "eliminator": EliminatorRecipe,
    "answerer": AnswererRecipe,
}
