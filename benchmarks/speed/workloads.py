"""The questions that every contender is timed on."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from stages import Context, Question, read_questions
from stages.readers import dataset_context

DOCUMENT_WORDS = 5000


@dataclass(frozen=True)
class Workload:
    """The questions have their own passages, or else share `facts`, a `document` or a `book`."""

    questions: list[Question]
    facts: list[str] | None = None
    document: str | None = None
    book: Context | None = None

    def thinned(self, every: int) -> "Workload":
        return replace(self, questions=self.questions[::every])


def passage(question: Question) -> str:
    return question.context if isinstance(question.context, str) else " ".join(question.context or ())


def multirc() -> Workload:
    return Workload(list(read_questions("multirc:dev"))[::30])


def openbookqa() -> Workload:
    facts = [sentence.text for sentence in dataset_context("openbookqa:test").sentences]
    return Workload(list(read_questions("openbookqa:test"))[::16], facts=facts)


def document() -> Workload:
    """Every fourth passage of MultiRC dev, joined up to 5,000 words, with the first question on each."""
    first: dict[str, Question] = {}
    for question in read_questions("multirc:dev"):
        first.setdefault(passage(question), question)
    chosen: list[str] = []
    for text in list(first)[::4]:
        if sum(len(part.split()) for part in chosen) < DOCUMENT_WORDS:
            chosen.append(text)
    questions = [replace(first[text], context=None, evidence=None) for text in chosen]
    return Workload(questions, document="\n\n".join(chosen))


def textbook() -> Workload:
    """Every tenth review question of the psychology book, which `textbooks/build.py` writes."""
    folder = Path(os.environ.get("STAGES_DATA_DIR", ""), "textbooks", "psychology")
    return Workload(
        list(read_questions(folder / "questions.jsonl"))[::10], book=Context.from_path(folder / "book")
    )


WORKLOADS = {"multirc": multirc, "openbookqa": openbookqa, "document": document, "textbook": textbook}
