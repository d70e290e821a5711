"""95% bootstrap intervals. Questions on one passage fail together, so passages are what is resampled."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from stages.evaluation.arithmetic import Tally
from stages.question import Question

RESAMPLES = 2000


def passage_key(question: Question) -> str:
    """Equal for questions with the same context; a question without one is a group of its own."""
    group = question.context or {"id": question.id}
    return hashlib.sha256(ascii(group if isinstance(group, str | dict) else list(group)).encode()).hexdigest()


def bootstrap(
    passages: Sequence[Tally], scores: Callable[[Tally], dict[str, float]]
) -> dict[str, list[float]]:
    """Percentile intervals of each score. A single passage says nothing of their spread, so it gives none."""
    if len(passages) < 2:
        return {}
    names = list(passages[0])
    # Sorted, so that neither the order of the questions nor the spelling of a passage moves an interval.
    table = np.array(sorted([passage[name] for name in names] for passage in passages))
    random = np.random.RandomState(0)  # unlike Generator, its stream is frozen across numpy releases
    samples = []
    for _ in range(RESAMPLES):
        draws = np.bincount(random.randint(len(table), size=len(table)), minlength=len(table))
        samples.append(scores(dict(zip(names, (draws @ table).tolist(), strict=True))))
    return {
        name: np.percentile([sample[name] for sample in samples], [2.5, 97.5]).round(6).tolist()
        for name in samples[0]
    }
