"""What a manifest says about a local model: its head, its prompts and its backend."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from stages.errors import InputError
from stages.scorers.protocol import Scorer, backend
from stages.settings import Count, Settings

ScorerKind = Literal["sequence-classification", "multiple-choice", "seq2seq"]
Backend = Literal["auto", "torch", "bfloat16", "int8"]
# The kinds that are asked in words, and reply with one of a template's labels.
_PROMPTED = ("seq2seq", "chat")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


# Raise it with any change to how the graphs round, so that no cache and no resumed job mixes old and new.
INT8_VERSION = 1


def check_backend(name: str | None) -> None:
    if name is not None and name not in get_args(Backend):
        raise InputError(f"there is no backend '{name}'; name one of {', '.join(get_args(Backend))}")


def arithmetic(scorers: Iterable[Scorer | None]) -> str:
    """Names how these scorers compute on this machine, for a fingerprint."""
    names = [backend(scorer) for scorer in scorers if scorer is not None]
    if set(names) <= {"torch"}:
        return "torch-float32"
    return " ".join(f"int8-{INT8_VERSION}" if name == "int8" else name for name in names)


@dataclass(frozen=True)
class HubOrigin:
    repo: str
    commit: str
    subfolder: str | None = None


class Template(Settings):
    """The text that a model reads; `pair` is an encoder's second segment.

    With `{candidate}` there is one input per option, and a prompted model's `labels` are its words for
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

    def fill(self, values: Mapping[str, str]) -> list[str]:
        """The text, and the pair if there is one. In a value, braces are only text."""
        patterns = [self.text] if self.pair is None else [self.text, self.pair]
        return [PLACEHOLDER.sub(lambda match: values[match[1]], pattern).strip() for pattern in patterns]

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
    With `shared_context` one pass scores all options. A head must be trained so; T5 reads only select-all
    questions so, and less accurately. With `int8_decoder`, the int8 backend also covers T5's decoder.
    """

    kind: str
    select_all: Template
    select_one: Template
    max_length: int = Field(default=512, ge=32)
    num_labels: Count | None = None
    positive_label: int | None = Field(default=None, ge=0)
    backend: Backend = "torch"
    shared_context: bool = False
    int8_decoder: bool = False

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        prompted = self.kind in _PROMPTED
        if self.select_all.lists_options or (self.select_one.lists_options and not prompted):
            raise ValueError("only the select_one template of a seq2seq or chat scorer may list {options}")
        if self.kind == "chat" and (self.select_all.pair or self.select_one.pair):
            raise ValueError("a chat scorer's templates have no pair")
        ends_in_candidate = self.select_all.ends_in_candidate and self.select_one.ends_in_candidate
        if self.shared_context and self.kind != "seq2seq" and (prompted or not ends_in_candidate):
            raise ValueError("shared_context needs T5, or an encoder with templates that end in {candidate}")
        if prompted:
            for template in (self.select_all, self.select_one):
                if len(template.labels) < 2 or (len(template.labels) > 2 and not template.lists_options):
                    raise ValueError(
                        f"a {self.kind} template needs labels: right and wrong, or the option letters"
                    )
        if self.kind == "sequence-classification" and (
            self.positive_label is None or self.positive_label >= (self.num_labels or 0)
        ):
            raise ValueError("a classification scorer needs num_labels and a positive_label below it")
        return self
