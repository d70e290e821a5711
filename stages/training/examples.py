"""Training examples: what a scorer will be asked at inference, with the right reply."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from stages.chain.case import Case
from stages.chain.retrieval import lexical_scores
from stages.chain.stage import OptionStage, within_budget
from stages.question import Question
from stages.result import Result
from stages.scorers.protocol import Request
from stages.training.data import Split, gold_sentences, shuffled
from stages.training.passing import CHUNK, pass_through
from stages.training.recipe import OptionStageRecipe
from stages.training.teaching import Teacher, keyed

CHARACTERS_PER_TOKEN = 4
_QUESTIONS_AT_ONCE = 128 * CHUNK
_PER_TURN = 2


@dataclass(frozen=True)
class Example:
    """A request with its right reply: 1 or 0 for each candidate or, where they compete, the right index.

    `options` are the candidates' indices in their question. With a teacher, `targets` has the
    probability that each candidate should get.
    """

    request: Request
    labels: tuple[int, ...]
    options: tuple[int, ...] = ()
    targets: tuple[float, ...] = ()


ExamplesOf = Callable[[Question, Case], list[Example]]


def draw_examples(
    split: Split,
    stages: Sequence[Any],
    examples_of: ExamplesOf,
    *,
    cap: int | None,
    seed: int,
    cache: Path,
    teacher: Teacher | None = None,
) -> list[Example]:
    """The examples of the split's questions, once `stages` have had their say.

    Under a cap, questions from all over the split give two examples each in turn, so that none gives
    a third before all have given two. Questions that are not needed are never read by a model.
    """
    questions = shuffled(split.questions, seed)
    by_question: list[list[Example]] = []
    first_turn = 0
    while len(by_question) < len(questions) and (cap is None or first_turn < cap):
        needed = (
            _QUESTIONS_AT_ONCE if cap is None else CHUNK * math.ceil((cap - first_turn) / _PER_TURN / CHUNK)
        )
        batch = questions[len(by_question) :][: min(needed, _QUESTIONS_AT_ONCE)]
        cases = pass_through(stages, batch, split.context, cache)
        if teacher and split.taught:
            lessons = zip(batch, cases, teacher.answer(batch, split.context), strict=True)
            made = [_taught(examples_of, teacher, *lesson) for lesson in lessons]
        else:
            made = list(map(examples_of, batch, cases))
        for case, own in zip(cases, made, strict=True):
            by_question.append(_alternating(own, random.Random(f"{seed} {case.id}")))
            first_turn += min(_PER_TURN, len(own))
    turns = range(0, max(map(len, by_question), default=0), _PER_TURN)
    examples = [example for turn in turns for own in by_question for example in own[turn : turn + _PER_TURN]]
    return examples[:cap]


def draw_mix(
    splits: Sequence[Split], draw: Callable[[Split, int | None], list[Example]], cap: int | None
) -> list[Example]:
    """Each split gives its share of the examples. The first is never repeated, and the others as needed."""
    weights = np.array([split.weight for split in splits])
    shares = weights.cumsum() / weights.sum()
    wanted = cap and max(1, round(cap * shares[0]))
    examples = draw(splits[0], wanted)
    total = cap if cap and len(examples) == wanted else len(examples) / shares[0]
    for split, end in zip(splits[1:], np.round(total * shares[1:]).astype(int).tolist(), strict=True):
        if (count := end - len(examples)) > 0:
            examples += islice(cycle(draw(split, count)), count)
    return examples


def option_examples(
    stage: OptionStage[Any], case: Case, options: Collection[int], right: Collection[int]
) -> list[Example]:
    """One example holds all `options`, except select-all's where each is read by itself."""
    reading = stage.prepare(replace(case, survivors=sorted(options), accepted=[]))
    request, order = reading.request, tuple(reading.options)
    scorer: Any = stage.scorer  # one that is trained here, so it has settings
    if case.question.multi and scorer.settings.shared_context:
        return [Example(request, tuple(int(index in right) for index in order), order)]
    if case.question.multi:
        return [
            Example(replace(request, candidates=(text,)), (int(index in right),), (index,))
            for index, text in zip(order, request.candidates, strict=True)
        ]
    (key,) = right
    return [Example(request, (order.index(key),), order)] if len(order) > 1 else []


def as_the_recipe_reads(
    examples_of: ExamplesOf, earlier: Sequence[Any], recipe: OptionStageRecipe, count: Callable[[str], int]
) -> tuple[ExamplesOf, Sequence[Any]]:
    """Applies `evidence_tokens` or `context_tokens`. Also returns the earlier stages that still read."""
    if budgets := recipe.evidence_tokens:
        return _on_labelled_evidence(
            examples_of, budgets if isinstance(budgets, list) else [budgets], count
        ), []
    if recipe.context_tokens:
        return _at_mixed_lengths(examples_of, recipe.context_tokens, count), earlier
    return examples_of, earlier


def _at_mixed_lengths(
    examples_of: ExamplesOf, budgets: Sequence[int], count: Callable[[str], int]
) -> ExamplesOf:
    """The best of the sentences that the filter keeps, up to one of the `budgets`."""

    def examples(question: Question, case: Case) -> list[Example]:
        kept = within_budget(case, case.kept, _one_of(budgets, case), count)
        # Without the filter's ranking, a stage reads all that it is given, whatever its own budget.
        logits = {role: own for role, own in case.logits.items() if role != "filter"}
        return examples_of(question, replace(case, kept=kept, logits=logits, matches={}))

    return examples


def _on_labelled_evidence(
    examples_of: ExamplesOf, budgets: Sequence[int], count: Callable[[str], int]
) -> ExamplesOf:
    """A question's evidence, filled up to one of the `budgets` with the sentences most like the question."""

    def examples(question: Question, case: Case) -> list[Example]:
        if not len(case.context):
            return examples_of(question, case)
        gold = sorted(gold_sentences(question, case.context))
        alike = np.argsort(-lexical_scores(case.question, case.context), kind="stable").tolist()
        ranked = gold + [index for index in alike if index not in gold]
        kept = max(len(gold), len(within_budget(case, ranked, _one_of(budgets, case), count)))
        return examples_of(question, replace(case, kept=ranked[:kept]))

    return examples


def _one_of(budgets: Sequence[int], case: Case) -> int:
    return random.Random(f"length {case.id}").choice(budgets)


def _taught(
    examples_of: ExamplesOf, teacher: Teacher, question: Question, case: Case, result: Result
) -> list[Example]:
    return [
        replace(example, targets=teacher.targets(question, result, example.options))
        for example in examples_of(keyed(question, result), case)
    ]


def _alternating(examples: list[Example], chance: random.Random) -> list[Example]:
    """A right one, a wrong one, and so on, so that the first few of a question are balanced."""
    chance.shuffle(examples)
    sides = ([example for example in examples if any(example.labels) == side] for side in (True, False))
    return [example for example in chain.from_iterable(zip_longest(*sides)) if example is not None]
