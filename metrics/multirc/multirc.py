"""The official MultiRC metrics, as a module for `evaluate.load`."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from stages.evaluation.arithmetic import add_up, select_all_scores, select_all_tally

_DESCRIPTION = "Exact match and F1 for select-all-that-apply questions, as MultiRC's authors define them."
_INPUTS = """
Args:
    predictions: for each question, a list with 1 for each selected option and 0 for each other.
        Or, as for `super_glue`, one `{"idx": {"paragraph", "question", "answer"}, "prediction"}` per option.
    references: for each question, a list with 1 for each right option and 0 for each other.
        Or, with predictions per option, the label of each.
Returns:
    em, em1, f1m, f1a and superglue_f1_m, each from 0 to 1.
"""
_CITATION = """
@inproceedings{khashabi2018multirc,
  title = {Looking Beyond the Surface: A Challenge Set for Reading Comprehension over Multiple Sentences},
  author = {Khashabi, Daniel and Chaturvedi, Snigdha and Roth, Michael and Upadhyay, Shyam and Roth, Dan},
  booktitle = {Proceedings of NAACL-HLT},
  year = {2018}
}
"""


class MultiRC(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        # Floats, because a cast to integers would turn a probability of 0.7 into a silent 0.
        mark = datasets.Value("float64")
        place = {name: datasets.Value("int64") for name in ("paragraph", "question", "answer")}
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation=_CITATION,
            inputs_description=_INPUTS,
            features=[
                datasets.Features({"predictions": datasets.List(mark), "references": datasets.List(mark)}),
                datasets.Features({"predictions": {"idx": place, "prediction": mark}, "references": mark}),
            ],
        )

    def _compute(self, predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, float]:
        if not len(predictions):
            raise ValueError("there are no questions to score")
        if isinstance(predictions[0], dict):
            predictions, references = _by_question(predictions, references)
        tallies = []
        for number, (predicted, gold) in enumerate(zip(predictions, references, strict=True), 1):
            if not gold or len(predicted) != len(gold):
                raise ValueError(
                    f"question {number} has {len(predicted)} predictions for {len(gold)} options"
                )
            tallies.append(select_all_tally(_marked(predicted, number), _marked(gold, number), len(gold)))
        return select_all_scores(add_up(tallies))


def _marked(marks: Sequence[float], number: int) -> list[int]:
    if any(mark not in (0, 1) for mark in marks):
        raise ValueError(f"question {number} has {list(marks)}; give 0 or 1 for each option")
    return [index for index, mark in enumerate(marks) if mark]


def _by_question(rows: Sequence[Any], labels: Sequence[float]) -> tuple[list[list[float]], list[list[float]]]:
    questions: dict[tuple[int, int], dict[int, tuple[float, float]]] = {}
    for row, label in zip(rows, labels, strict=True):
        options = questions.setdefault((row["idx"]["paragraph"], row["idx"]["question"]), {})
        if row["idx"]["answer"] in options:
            raise ValueError(f"the option {row['idx']} has more than one prediction")
        options[row["idx"]["answer"]] = (row["prediction"], label)
    return (
        [[predicted for predicted, _ in options.values()] for options in questions.values()],
        [[label for _, label in options.values()] for options in questions.values()],
    )
