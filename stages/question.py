"""What goes into a pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stages.errors import InputError


@dataclass(frozen=True)
class Question:
    """A multiple-choice question. Indices count from 0.

    `answers`, `evidence` (sentence indices) and `evidence_texts` (sentences of a shared context,
    such as OpenBookQA's facts) are labels: they serve training and scoring, never a prediction.
    A question without an `id` is named by its position, from 1.
    """

    question: str
    options: Sequence[str]
    context: str | Sequence[str] | None = None
    multi: bool = False
    answers: Sequence[int] | None = None
    evidence: Sequence[int] | None = None
    id: str | None = None
    evidence_texts: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.question, str) or not self.question.strip():
            raise InputError("the question has no text; write the question")
        if not _is_text_list(self.options) or not self.options:
            raise InputError("the options must be a list of one or more texts")
        if not (self.context is None or isinstance(self.context, str) or _is_text_list(self.context)):
            raise InputError("the context must be a text or a list of sentences")

    def without_labels(self) -> "Question":
        return replace(self, answers=None, evidence=None, evidence_texts=None)

    def to_dict(self) -> dict[str, Any]:
        """One line of our JSONL."""
        row: dict[str, Any] = {"id": self.id, "question": self.question, "options": list(self.options)}
        if self.context is not None:
            row["context"] = self.context if isinstance(self.context, str) else list(self.context)
        row["multi"] = self.multi
        row["answers"] = None if self.answers is None else list(self.answers)
        if self.evidence is not None:
            row["evidence"] = list(self.evidence)
        if self.evidence_texts is not None:
            row["evidence_texts"] = list(self.evidence_texts)
        return row


def question_id(question: Question, position: int) -> str:
    """The id of the question at `position`, counted from 0."""
    return str(position + 1) if question.id is None else str(question.id)


def _is_text_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
