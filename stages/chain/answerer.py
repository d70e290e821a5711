"""Stage 3: chooses among the options that are left."""

from collections.abc import Sequence

import numpy as np

from stages.chain.case import Case
from stages.chain.retrieval import states_something
from stages.chain.rules import AnswererRule, ConfidenceRule
from stages.chain.stage import OptionStage, Reading, expit, logit, option_probabilities
from stages.chain.wording import Logic, has_option_about_others, read_logic, shorten_blanks
from stages.context import Context, Sentence
from stages.scorers.protocol import Request

_NEAR_ZERO = 1e-12
# Beyond this, a probability says nothing more about whether the answer is right.
_SUREST = 0.9999


class Answerer(OptionStage[AnswererRule]):
    role = "answerer"

    def prepare(self, case: Case) -> Reading:
        rule = self.settings.rule(case.question.multi)
        reverses = rule.reverse_options and not has_option_about_others(case.question)
        options = case.undecided[::-1] if reverses else case.undecided
        ranked, budget = case.kept, None
        if rule.passages is not None and "filter" in case.logits and case.context.kind == "prose":
            ranked, budget = _passages(case.context, ranked, rule.passages.best), rule.passages.token_budget
        return self._with_evidence(case, self._request(case, options), options, ranked, budget)

    def decide(self, case: Case, rule: AnswererRule) -> None:
        if rule.logic is not None and self._logic(case) is not None:
            # The logic's own calibration is already in the logits.
            rule = rule.model_copy(update={"scale": 1.0, "eliminator_weight": rule.logic.eliminator_weight})
        asked = self._rank_options(case, rule)
        screened = case.probabilities.get("eliminator", {})
        blends = asked and screened and rule.eliminator_weight
        verdicts = _blended(case, rule) if blends else case.probabilities[self.role]
        case.verdicts = verdicts | {i: screened[i] if case.question.multi else 1.0 for i in case.accepted}
        # The sort is stable, so logits still order the options whose probabilities round to the same.
        ranked = sorted(asked + case.accepted, key=lambda index: -case.verdicts[index])
        confident = sum(score >= rule.threshold for score in case.verdicts.values())
        least = rule.min_answers if max(case.verdicts.values(), default=0) >= rule.none_below else 0
        case.answers = sorted(ranked[: max(least, confident) if case.question.multi else 1])
        case.confidence = _confidence(case, rule.confidence)

    def _logic(self, case: Case) -> Logic | None:
        """Without a source there is nothing to judge a claim by, so the question is then asked as it is."""
        applies = self.settings.rule(case.question.multi).logic is not None and case.undecided and case.kept
        return read_logic(case.question) if applies else None

    def _readings(self, case: Case) -> list[Reading]:
        logic, rule = self._logic(case), self.settings.select_one.logic
        if logic is None or rule is None:
            return [self.prepare(case)]
        # In a short passage any sentence may bear on a claim, so each claim gets all that were kept.
        budget = rule.token_budget if case.matches else None
        return [
            self._with_evidence(
                case,
                Request("", shorten_blanks(logic.question), (claim,), True),
                [index],
                _evidence_for(case, index, rule.match_weight),
                budget,
            )
            for index, claim in logic.claims.items()
        ]

    def _option_logits(self, case: Case, logits: dict[int, float]) -> dict[int, float]:
        """With logic, an option's logit is the sum of the log-odds of the claims that it picks."""
        logic, rule = self._logic(case), self.settings.select_one.logic
        if logic is None or rule is None:
            return super()._option_logits(case, logits)
        bias, sign = rule.statement_bias if logic.is_statement else rule.bias, -1 if logic.negated else 1
        odds = {claim: sign * (rule.scale * own + bias) for claim, own in logits.items()}
        return {index: sum(odds[claim] for claim in logic.chosen[index]) for index in case.undecided}


def _passages(context: Context, ranked: Sequence[int], best: int) -> list[int]:
    """The `best` sentences, each followed by its neighbours under the same heading, and then the others."""
    sentences, order = context.sentences, []
    for index in ranked[:best]:
        order.append(index)
        for near in (index - 1, index + 1):
            if 0 <= near < len(sentences) and _continues(sentences[near], sentences[index]):
                order.append(near)
    return list(dict.fromkeys([*order, *ranked[best:]]))


def _continues(near: Sentence, sentence: Sentence) -> bool:
    return (near.source, near.heading) == (sentence.source, sentence.heading) and states_something(near)


def _evidence_for(case: Case, option: int, weight: float) -> Sequence[int]:
    """The shortlist in the order that it would have, had the filter searched for this option alone."""
    if not case.matches:
        return case.kept
    logits, matches = case.logits["filter"], case.matches
    return sorted(matches, key=lambda i: -logits[i] + weight * (max(matches[i]) - matches[i][option]))


def _confidence(case: Case, rule: ConfidenceRule | None) -> float:
    probability = case.answer_probability()
    if rule is None:
        return probability
    answer, support = logit(
        np.clip([probability, 0.5 if case.support is None else case.support], 1 - _SUREST, _SUREST)
    )
    return float(expit(rule.scale * answer + rule.support_weight * support + rule.bias))


def _blended(case: Case, rule: AnswererRule) -> dict[int, float]:
    """From a weighted mean of the two calibrated logits, so that either stage stays calibrated alone."""
    logits, multi = case.logits["answerer"], case.question.multi
    screened = np.clip([case.probabilities["eliminator"][i] for i in logits], _NEAR_ZERO, 1 - _NEAR_ZERO)
    own = rule.scale * np.array(list(logits.values())) + rule.bias
    mean = own + rule.eliminator_weight * ((logit if multi else np.log)(screened) - own)
    return dict(zip(logits, option_probabilities(mean, multi), strict=True))
