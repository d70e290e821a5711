"""What every report says about a result."""

from collections.abc import Sequence

from stages.question import Question
from stages.result import Evidence, Result


def confidence(question: Question, result: Result) -> float | None:
    """The answer's probability; for select-all, that of the least certain decision."""
    scores = [option.score for option in result.options]
    if not scores:
        return None
    if not question.multi:
        return max((scores[index] for index in result.answers), default=None)
    return min(score if index in result.answers else 1 - score for index, score in enumerate(scores))


def agrees_with_key(question: Question, result: Result) -> bool | None:
    return None if question.answers is None else set(question.answers) == set(result.answers)


def best_evidence(evidence: Sequence[Evidence], count: int) -> list[Evidence]:
    """The sentences that the filter scored highest, in source order."""
    best = sorted(evidence, key=lambda sentence: -(sentence.score or 0))[:count]
    return sorted(best, key=lambda sentence: sentence.index)
