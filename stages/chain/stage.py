"""What the three stages share: a scorer's logits, a rule per kind of question, and a record of the cost."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Generic

import numpy as np

from stages.chain.case import Case
from stages.chain.rules import OptionRuleType, Rule, RuleType, StageSettings
from stages.chain.wording import read_logic, shorten_blanks
from stages.documents.language import is_foreign
from stages.errors import notice
from stages.scorers.protocol import Request, Scorer, context_room, count_tokens, score
from stages.settings import Role


class Stage(ABC, Generic[RuleType]):
    role: ClassVar[Role]
    scorer: Scorer | None
    settings: StageSettings[RuleType]

    def run(self, cases: Sequence[Case], threshold: float | None = None) -> None:
        """Advance each case. `threshold` takes the place of the rule's own, for this call only."""
        started = time.perf_counter()
        self._score(cases)
        for case in cases:
            rule = self.settings.rule(case.question.multi)
            self.decide(case, rule if threshold is None else rule.model_copy(update={"threshold": threshold}))
        seconds = time.perf_counter() - started
        # Questions share batches, so the time is shared out by the tokens that each brought.
        weights = [case.trace[self.role]["tokens"] + 1 for case in cases]
        for case, weight in zip(cases, weights, strict=True):
            case.trace[self.role]["seconds"] = seconds * weight / sum(weights)

    @abstractmethod
    def _score(self, cases: Sequence[Case]) -> None:
        """Set this stage's `logits` and the `tokens` of its trace on each case."""

    @abstractmethod
    def decide(self, case: Case, rule: RuleType) -> None:
        """Turn a scored case's logits into probabilities, and keep what `rule` keeps."""

    def _wording(self, case: Case) -> str:
        question = case.question
        return (
            shorten_blanks(question.question)
            if self.settings.rule(question.multi).short_blanks
            else question.question
        )


@dataclass(frozen=True)
class Reading:
    """A request, with the indices of its options and sentences, and whether the window shut others out."""

    request: Request
    options: list[int]
    sentences: list[int]
    truncated: bool


class OptionStage(Stage[OptionRuleType]):
    """A stage that reads the kept sentences and scores the surviving options."""

    scorer: Scorer

    def __init__(self, scorer: Scorer, settings: StageSettings[OptionRuleType]) -> None:
        self.scorer = scorer
        self.settings = settings

    @abstractmethod
    def prepare(self, case: Case) -> Reading:
        """What the scorer is asked about the options that are still open."""

    def _readings(self, case: Case) -> list[Reading]:
        return [self.prepare(case)]

    def _request(self, case: Case, options: Iterable[int]) -> Request:
        texts = tuple(case.question.options[index] for index in options)
        return Request("", self._wording(case), texts, case.question.multi)

    def _with_evidence(
        self, case: Case, request: Request, options: list[int], ranked: Sequence[int], budget: int | None
    ) -> Reading:
        room = context_room(self.scorer, request)
        limit = room if budget is None else min(room, budget)
        read = within_budget(case, ranked, limit, partial(count_tokens, self.scorer))
        context = " ".join(full_sentence(case, index) for index in sorted(read))
        return Reading(
            replace(request, context=context), options, read, limit == room and len(read) < len(ranked)
        )

    def _score(self, cases: Sequence[Case]) -> None:
        readings = [self._readings(case) if case.undecided else [] for case in cases]
        requests = [
            self._unanswered(case, r.request) for case, own in zip(cases, readings, strict=True) for r in own
        ]
        replies = zip(requests, score(self.scorer, requests), strict=True)
        for case, own in zip(cases, readings, strict=True):
            logits: dict[int, float] = {}
            tokens = 0
            for reading in own:
                asked, scores = next(replies)
                logits.update(
                    zip(reading.options, self._completed(case, reading, asked, scores), strict=True)
                )
                case.truncated |= reading.truncated or scores.truncated
                tokens += scores.tokens
            read = sorted({index for reading in own for index in reading.sentences})
            if own:
                case.read = read
            case.logits[self.role] = self._option_logits(case, logits)
            case.trace[self.role] = {"tokens": tokens, "sentences": len(read)}

    def _unanswered(self, case: Case, request: Request) -> Request:
        """Leave out the select-all options that an earlier stage put to the same scorer, on the same text."""
        known = case.judged.get(self._asked(request), {})
        return replace(request, candidates=tuple(text for text in request.candidates if text not in known))

    def _completed(self, case: Case, reading: Reading, asked: Request, scores: list[float]) -> list[float]:
        if not case.question.multi:
            return scores
        known = case.judged.setdefault(self._asked(asked), {})
        known.update(zip(asked.candidates, scores, strict=True))
        return [known[text] for text in reading.request.candidates]

    def _asked(self, request: Request) -> tuple[int, str, str]:
        return id(self.scorer), request.context, request.question

    def _option_logits(self, case: Case, logits: dict[int, float]) -> dict[int, float]:
        weight = self.settings.rule(case.question.multi).match_weight
        if not (weight and case.matches) or read_logic(case.question) is not None:
            return {index: logits[index] for index in case.undecided}
        best = np.max(list(case.matches.values()), axis=0).tolist()
        return {index: logits[index] + weight * best[index] for index in case.undecided}

    def _rank_options(self, case: Case, rule: Rule) -> list[int]:
        """Record the options' probabilities and return the options, most probable first."""
        logits = case.logits[self.role]
        if not logits:
            case.probabilities[self.role] = {}
            return []
        calibrated = rule.scale * np.array(list(logits.values())) + rule.bias
        probabilities = option_probabilities(calibrated, case.question.multi)
        case.probabilities[self.role] = dict(zip(logits, probabilities, strict=True))
        return sorted(logits, key=lambda index: -logits[index])


def notice_other_language(stages: Sequence[Stage[Any]], cases: Sequence[Case]) -> None:
    """A stage that was fitted is taken for an English one, unless its facts say otherwise."""
    if not any(s.settings.fitted_for and s.settings.facts.get("language", "en") == "en" for s in stages):
        return
    samples = {
        "the questions do": (case.question.question[:500] for case in cases),
        "the context does": (sentence.text for case in cases for sentence in case.context.sentences[:50]),
    }
    for subject, texts in samples.items():
        if is_foreign(" ".join(dict.fromkeys(texts))):
            notice(
                f"{subject} not look like English, and English models answer such text poorly; "
                "the preset 'multilingual' reads many languages, best with an answerer that knows yours"
            )
            return


def option_probabilities(logits: np.ndarray, multi: bool) -> list[float]:
    return (expit(logits) if multi else np.exp(logits - np.logaddexp.reduce(logits))).tolist()


# SciPy has these two, but takes longer to import than a small pipeline takes to answer.
def expit(logits: Any) -> Any:
    return np.exp(-np.logaddexp(0, -logits))


def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities / (1 - probabilities))


def within_budget(case: Case, ranked: Iterable[int], budget: int, count: Callable[[str], int]) -> list[int]:
    """The first of the `ranked` sentences that fit `budget` tokens, and always one."""
    chosen: list[int] = []
    for index in ranked:
        budget -= count(full_sentence(case, index))
        if chosen and budget < 0:
            break
        chosen.append(index)
    return chosen


def full_sentence(case: Case, index: int) -> str:
    """Facts and headings lack a full stop, and would run into the next sentence."""
    text = " ".join(case.context.sentences[index].text.split())
    return text + "." if text[-1:].isalnum() else text
