"""The rules by which each stage turns logits into decisions. `stages.json` stores these."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, JsonValue

from stages.settings import Count, Probability, QuestionKind, Role, Settings

Terms = Literal["words", "characters"]


class Calibration(Settings):
    """`scale * logit + bias` is the calibrated logit."""

    scale: float = Field(default=1.0, gt=0)
    bias: float = 0.0


class OptionSearch(Settings):
    """Shortlists `size` sentences of prose by how well they match the statement that any option makes.

    A match is the embeddings' cosine plus `lexical_weight` times that of TF-IDF. A sentence gains
    `surroundings_weight` times the mean match around it, and loses `heading_penalty` if it is a heading
    or a question. `weight` takes the place of the rule's `retrieval_weight`.
    """

    size: Count = 16
    lexical_weight: float = Field(default=0.65, ge=0)
    surroundings_weight: float = Field(default=0.2, ge=0)
    heading_penalty: float = Field(default=0.5, ge=0)
    weight: float = 25.0


class SupportRule(Calibration):
    """Estimates support from the filter's best logit, and from a statement's words in the best sentence."""

    overlap_weight: float = 0.0


class ConfidenceRule(Calibration):
    """Estimates confidence from the logit of the answer's probability, and from that of the support."""

    support_weight: float = 0.0


class Passages(Settings):
    """Reads the `best` sentences with their neighbours, and then further ones, up to `token_budget`."""

    best: Count = 3
    token_budget: Count = 320


class LogicRule(Calibration):
    """Judges each claim of a question with logic by itself, on `token_budget` of its own best evidence.

    That evidence is ranked by the filter's logit, and by `match_weight` times the claim's own match.
    `statement_bias` takes the place of `bias` for a true/false question, and `eliminator_weight`
    that of the answerer's rule.
    """

    token_budget: Count = 100
    match_weight: float = 25.0
    statement_bias: float = 0.0
    eliminator_weight: Probability = 0.0


class Rule(Calibration):
    """Thresholds apply to the calibrated probability. `short_blanks` shows a blank as one underscore."""

    short_blanks: bool = False


class OptionRule(Rule):
    """`match_weight` adds to an option's logit that much of its best match in the filter's `search`."""

    match_weight: float = 0.0


class FilterRule(Rule):
    """Keeps the best sentences that pass `threshold`, within the limits that are set.

    `max_facts` takes the place of `max_sentences` on a list of separate facts. The weights add to the
    model's logit: a sentence's TF-IDF cosine or, in a shortlist, its lead over the weakest retrieval
    score; and the probability of its better neighbour. With `lexical_passages` the model reads only
    shortlists, and a passage too short for one is ranked by those weights alone.
    """

    threshold: Probability = 0.0
    min_sentences: Count = 1
    max_sentences: Count | None = None
    max_facts: Count | None = None
    token_budget: Count | None = None
    lexical_weight: float = 0.0
    retrieval_weight: float = 0.0
    neighbour_weight: float = 0.0
    lexical_passages: bool = False
    search: OptionSearch | None = None
    support: SupportRule | None = None


class EliminatorRule(OptionRule):
    """Drops the options below `threshold` and the `drop` least plausible, but spares `min_options`.

    With a `token_budget` it reads only that much of the best evidence, which makes it cheap. After the
    filter's `search` it also skips sentences whose logit is over `search_gap` below the best. From
    `accept` up its own probability stands, and the answerer is not asked. With `defers_logic` it
    drops and accepts nothing in a question with logic, such as one with "none of the above".
    """

    threshold: Probability = 0.0
    drop: int = Field(default=0, ge=0)
    min_options: int = Field(default=0, ge=0)
    token_budget: Count | None = None
    accept: Annotated[float, Field(gt=0.5, le=1)] | None = None
    search_gap: float | None = Field(default=None, ge=0)
    defers_logic: bool = False


class AnswererRule(OptionRule):
    """Select-all takes the options that reach `threshold`, and at least the best `min_answers`.

    It takes none if all are below `none_below`. `eliminator_weight` is the eliminator's share in the
    score by which options are chosen. With `reverse_options` it reads them from last to first, so that
    the blend evens out a model's liking for a position.
    """

    threshold: Probability = 0.5
    min_answers: int = Field(default=0, ge=0)
    none_below: Probability = 0.0
    eliminator_weight: Probability = 0.0
    reverse_options: bool = False
    passages: Passages | None = None
    logic: LogicRule | None = None
    confidence: ConfidenceRule | None = None


OptionRuleType = TypeVar("OptionRuleType", bound=OptionRule)
RuleType = TypeVar("RuleType", bound=Rule)
RULES: dict[Role, type[Rule]] = {"filter": FilterRule, "eliminator": EliminatorRule, "answerer": AnswererRule}


class StageSettings(Settings, Generic[RuleType]):
    """A stage's rule for each kind of question. `facts` records its training for the model card."""

    select_all: RuleType
    select_one: RuleType
    fitted_for: tuple[QuestionKind, ...] = ("select_all", "select_one")
    facts: dict[str, JsonValue] = Field(default={})

    def rule(self, multi: bool) -> RuleType:
        return self.select_all if multi else self.select_one


class RetrieverSettings(Settings):
    """Shortlists `size` sentences from a context of more than `above`.

    With an embedding model, the TF-IDF cosine times `lexical_weight` is added to the dense score. TF-IDF's
    `terms` are English words, or runs of characters, which suit any language. With `int8_embedder`,
    a filter on the int8 backend also embeds in int8.
    """

    size: Count = 15
    above: Count = 40
    lexical_weight: float = Field(default=0.5, ge=0)
    terms: Terms = "words"
    int8_embedder: bool = False
