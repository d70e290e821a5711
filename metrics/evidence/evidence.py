"""Precision, recall and F1 of evidence sentences, as a module for `evaluate.load`."""

from collections.abc import Sequence

import datasets
import evaluate

from stages.evaluation.arithmetic import add_up, overlap_scores, overlap_tally

_DESCRIPTION = "How well the sentences that a system kept match the labelled evidence."
_INPUTS = """
Args:
    predictions: for each question, the indices of the sentences that were kept.
    references: for each question, the indices of the labelled evidence.
Returns:
    precision, recall and f1 over the sentences of all questions pooled, each from 0 to 1.
"""


class Evidence(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        # Floats, because a cast to integers would turn a probability of 0.7 into sentence 0.
        indices = datasets.List(datasets.Value("float64"))
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": indices, "references": indices}),
        )

    def _compute(
        self, predictions: Sequence[Sequence[float]], references: Sequence[Sequence[float]]
    ) -> dict[str, float]:
        if not len(predictions):
            raise ValueError("there are no questions to score")
        tallies = []
        for number, (kept, gold) in enumerate(zip(predictions, references, strict=True), 1):
            if any(index < 0 or not float(index).is_integer() for index in (*kept, *gold)):
                raise ValueError(f"question {number}: give sentence indices, whole numbers from 0")
            tallies.append(overlap_tally(kept, gold))
        return overlap_scores(add_up(tallies))
