"""Stage 1: keeps the sentences that bear on the question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from stages.chain.case import Case
from stages.chain.retrieval import Retriever, lexical_scores
from stages.chain.rules import FilterRule, StageSettings, SupportRule
from stages.chain.stage import Stage, expit, within_budget
from stages.chain.wording import statements
from stages.question import Question
from stages.scorers.protocol import Request, Scorer, Scores, count_tokens, score
from stages.text import word_stems

# The options only help to rank sentences, and must leave the sentence room in the window.
_OPTION_WORDS = 120


def sentence_request(question: Question, sentence: str) -> Request:
    """What the filter's model is asked about one sentence."""
    options = " ".join(" ".join(question.options).split()[:_OPTION_WORDS])
    return Request(sentence, question.question, (options,), question.multi)


class ContextFilter(Stage[FilterRule]):
    """Without a scorer, the rule's lexical and retrieval weights alone rank the sentences."""

    role = "filter"

    def __init__(
        self,
        scorer: Scorer | None,
        settings: StageSettings[FilterRule],
        retriever: Retriever | None = None,
    ) -> None:
        self.scorer = scorer
        self.settings = settings
        self.retriever = retriever or Retriever()

    def decide(self, case: Case, rule: FilterRule) -> None:
        logits = case.logits[self.role]
        own = {index: rule.scale * logit + rule.bias for index, logit in logits.items()}
        is_fact_book = case.context.kind == "lines" and case.context_kind == "retrieved"
        weight = 0.0 if is_fact_book else rule.neighbour_weight
        fused = {index: logit + weight * _best_neighbour(own, index) for index, logit in own.items()}
        relevance = {index: float(expit(logit)) for index, logit in fused.items()}
        ranked = sorted(fused, key=lambda index: -fused[index])

        passing = sum(value >= rule.threshold for value in relevance.values())
        most = rule.max_facts if is_fact_book and rule.max_facts else rule.max_sentences
        kept = ranked[:passing][:most]
        if rule.token_budget is not None:
            kept = within_budget(case, kept, rule.token_budget, partial(count_tokens, self.scorer))
        case.kept = ranked[: max(rule.min_sentences, len(kept))]
        case.probabilities[self.role] = relevance
        for name, indices in (("kept", case.kept), ("dropped", ranked[len(case.kept) :])):
            case.trace[self.role][name] = [{"index": i, "score": relevance[i]} for i in sorted(indices)]

    def _score(self, cases: Sequence[Case]) -> None:
        alike = groupby(cases, key=lambda case: (id(case.context), case.question.multi))
        priors = [prior for _, together in alike for prior in self._priors(list(together))]
        readers = [self._reader(case) for case in cases]
        requests = [
            replace(
                sentence_request(case.question, case.context.sentences[index].text),
                question=self._wording(case),
            )
            for case, prior, reader in zip(cases, priors, readers, strict=True)
            if reader is not None
            for index in prior
        ]
        scored = iter(score(self.scorer, requests) if self.scorer is not None else ())
        for case, prior, reader in zip(cases, priors, readers, strict=True):
            scores = {index: Scores([0.0]) if reader is None else next(scored) for index in prior}
            case.logits[self.role] = {index: prior[index] + scores[index][0] for index in prior}
            case.trace[self.role] = {"tokens": sum(own.tokens for own in scores.values())}
            support = self.settings.rule(case.question.multi).support
            if support is not None and reader is not None and scores:
                case.support = _support(case, max(own[0] for own in scores.values()), support)

    def _reader(self, case: Case) -> Scorer | None:
        rule = self.settings.rule(case.question.multi)
        return None if rule.lexical_passages and case.context_kind != "retrieved" else self.scorer

    def _priors(self, cases: Sequence[Case]) -> Iterator[dict[int, float]]:
        """For questions of one kind on one context, the sentences to read and what each adds to its logit."""
        questions, context = [case.question for case in cases], cases[0].context
        rule = self.settings.rule(questions[0].multi)
        if rule.search and context.kind == "prose" and len(context) > self.retriever.settings.above:
            weight, found = rule.search.weight, self.retriever.searches(questions, context, rule.search)
        else:
            weight = rule.retrieval_weight
            found = [(shortlist, {}) for shortlist in self.retriever.shortlists(questions, context)]
        for case, (shortlist, matches) in zip(cases, found, strict=True):
            if shortlist:
                case.context_kind, case.matches = "retrieved", matches
                weakest = min(shortlist.values())
                yield {index: weight * (score - weakest) for index, score in shortlist.items()}
            elif rule.lexical_weight:
                cosines = lexical_scores(case.question, context, self.retriever.settings.terms)
                yield dict(enumerate((rule.lexical_weight * cosines).tolist()))
            else:
                yield dict.fromkeys(range(len(context)), 0.0)


def _support(case: Case, best_logit: float, rule: SupportRule) -> float:
    logits = case.logits["filter"]
    found = word_stems(case.context.sentences[max(logits, key=logits.__getitem__)].text)
    asserted = map(word_stems, statements(case.question).values())
    overlap = max(len(words & found) / max(1, len(words)) for words in asserted)
    return float(expit(rule.scale * best_logit + rule.overlap_weight * overlap + rule.bias))


def _best_neighbour(logits: dict[int, float], index: int) -> float:
    return max((float(expit(logits[near])) for near in (index - 1, index + 1) if near in logits), default=0.0)
