"""The questions that every contender is timed on."""

from dataclasses import dataclass, replace

from stages import Question, read_questions
from stages.readers import dataset_context

DOCUMENT_WORDS = 5000


@dataclass(frozen=True)
class Workload:
    """The questions have their own passages, or else share `facts` or a `document`."""

    questions: list[Question]
    facts: list[str] | None = None
    document: str | None = None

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


WORKLOADS = {"multirc": multirc, "openbookqa": openbookqa, "document": document}
