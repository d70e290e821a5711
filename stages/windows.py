"""Cuts a stream of questions into windows that are batched together and take a few seconds each."""

from collections.abc import Iterable, Iterator
from typing import Any

from stages.case import Case

# Tokens times parameters: about three seconds on two cores. An estimate rather than a clock,
# so that the same input always meets the same batches and gets the very same scores.
_CPU_WORK = 3e11
_ACCELERATOR_SPEEDUP = 100
_MOST_CASES = 64
_TOKENS_PER_SENTENCE = 20
_SENTENCES_READ = 12


def windows(cases: Iterable[Case], model: Any) -> Iterator[list[Case]]:
    work = _CPU_WORK * (1 if model.device.type == "cpu" else _ACCELERATOR_SPEEDUP)
    capacity = work / model.num_parameters()
    window: list[Case] = []
    tokens = 0
    for case in cases:
        window.append(case)
        tokens += _estimated_tokens(case, per_option=case.question.multi or not model.can_generate())
        if tokens >= capacity or len(window) == _MOST_CASES:
            yield window
            window, tokens = [], 0
    if window:
        yield window


def _estimated_tokens(case: Case, per_option: bool) -> int:
    question = case.question
    shared = _TOKENS_PER_SENTENCE * min(len(case.context), _SENTENCES_READ) + len(question.question) // 4
    return shared * (len(question.options) if per_option else 1) + sum(map(len, question.options)) // 4
