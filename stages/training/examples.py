"""Training examples: what a scorer will be asked at inference, with the right reply."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from stages.case import Case
from stages.question import Question
from stages.scorers.encoding import Request
from stages.stage import OptionStage
from stages.training.data import Split, shuffled
from stages.training.passing import CHUNK, pass_through

_QUESTIONS_AT_ONCE = 128 * CHUNK
_PER_TURN = 2


@dataclass(frozen=True)
class Example:
    """With one candidate, `label` is 1 for right and 0 for wrong; with several, the right one's index."""

    request: Request
    label: int


ExamplesOf = Callable[[Question, Case], list[Example]]


def draw_examples(
    split: Split, stages: Sequence[Any], examples_of: ExamplesOf, *, cap: int | None, seed: int, cache: Path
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
        for question, case in zip(batch, pass_through(stages, batch, split.context, cache), strict=True):
            by_question.append(_alternating(examples_of(question, case), random.Random(f"{seed} {case.id}")))
            first_turn += min(_PER_TURN, len(by_question[-1]))
    turns = range(0, max(map(len, by_question), default=0), _PER_TURN)
    return [example for turn in turns for own in by_question for example in own[turn : turn + _PER_TURN]][
        :cap
    ]


def option_examples(
    stage: OptionStage[Any], case: Case, options: Collection[int], right: Collection[int]
) -> list[Example]:
    """Select-all gives an example for each of `options`; select-one gives one that holds them all."""
    options = sorted(options)
    request, _, _ = stage.prepare(replace(case, survivors=options))
    if case.question.multi:
        return [
            Example(replace(request, candidates=(text,)), int(index in right))
            for index, text in zip(options, request.candidates, strict=True)
        ]
    (key,) = right
    return [Example(request, options.index(key))] if len(options) > 1 else []


def _alternating(examples: list[Example], chance: random.Random) -> list[Example]:
    """A right one, a wrong one, and so on, so that the first few of a question are balanced."""
    chance.shuffle(examples)
    sides = ([example for example in examples if bool(example.label) == side] for side in (True, False))
    return [example for example in chain.from_iterable(zip_longest(*sides)) if example is not None]
