import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_score, recall_score

from stages.evaluation.arithmetic import (
    add_up,
    overlap_scores,
    overlap_tally,
    select_all_scores,
    select_all_tally,
)

# For each question, each option's (predicted, right).
QUIZZES = st.lists(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=8), min_size=1, max_size=6
)


def scores(quiz):
    return select_all_scores(
        add_up(
            select_all_tally(
                [i for i, (predicted, _) in enumerate(options) if predicted],
                [i for i, (_, right) in enumerate(options) if right],
                len(options),
            )
            for options in quiz
        )
    )


def mean(values):
    values = list(values)
    return sum(values) / len(values)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(QUIZZES)
def test_scores_equal_those_of_scikit_learn(quiz):
    columns = [([right for _, right in options], [chosen for chosen, _ in options]) for options in quiz]
    precision = mean(precision_score(*column, zero_division=1) for column in columns)
    recall = mean(recall_score(*column, zero_division=1) for column in columns)
    mistakes = [sum(chosen != right for chosen, right in options) for options in quiz]
    pooled = [[mark for column in columns for mark in column[side]] for side in (0, 1)]
    assert scores(quiz) == pytest.approx(
        {
            "em": mean(count == 0 for count in mistakes),
            "em1": mean(count <= 1 for count in mistakes),
            "f1m": 2 * precision * recall / (precision + recall) if precision + recall else 0,
            "f1a": f1_score(*pooled, zero_division=1),
            "superglue_f1_m": mean(f1_score(*column, average="macro") for column in columns),
        }
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(QUIZZES)
def test_gold_scores_one_flipped_zero_and_order_changes_no_digit(quiz):
    assert set(scores([[(right, right) for _, right in options] for options in quiz]).values()) == {1}
    flipped = scores([[(not right, right) for _, right in options] for options in quiz])
    assert flipped["em"] == flipped["f1a"] == flipped["superglue_f1_m"] == 0
    assert scores([options[::-1] for options in quiz[::-1]]) == scores(quiz)


def test_evidence_is_pooled_over_questions():
    total = add_up([overlap_tally([0, 2, 3, 3], [0, 3]), overlap_tally([1], [1, 4, 5])])
    assert overlap_scores(total) == pytest.approx({"precision": 3 / 4, "recall": 3 / 5, "f1": 2 / 3})
