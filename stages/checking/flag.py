"""What checking gives for each question."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from stages.question import Question
from stages.result import Evidence


class Finding(NamedTuple):
    """One check's doubt, from 0 to 1. One too slight for a `reason` still orders the list."""

    check: str
    suspicion: float
    reason: str | None


@dataclass(frozen=True)
class Flag:
    """`reasons` are sentences for a person, the weightiest first; `checks` names their kinds for a program.

    `suspicion` runs from 0 to 1. It orders the questions and is not a probability.
    """

    id: str
    suspicion: float
    reasons: list[str]
    checks: list[str]
    evidence: list[Evidence]
    question: Question = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "suspicion": self.suspicion,
            "reasons": self.reasons,
            "checks": self.checks,
            "evidence": [asdict(sentence) for sentence in self.evidence],
        }
