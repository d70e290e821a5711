"""Stage 3: chooses among the options that are left."""

from stages.case import Case
from stages.settings import AnswererRule
from stages.stage import OptionStage


class Answerer(OptionStage[AnswererRule]):
    role = "answerer"

    def decide(self, case: Case, rule: AnswererRule) -> None:
        asked = self._rank_options(case, rule)
        verdicts = case.verdicts()
        # The sort is stable, so logits still order the options whose probabilities round to the same.
        ranked = sorted(asked + case.accepted, key=lambda index: -verdicts[index])
        confident = sum(score >= rule.threshold for score in verdicts.values())
        case.answers = sorted(ranked[: max(rule.min_answers, confident) if case.question.multi else 1])
        # A result's evidence is what the answerer read.
        case.kept = case.kept[: case.trace[self.role]["sentences"]]
