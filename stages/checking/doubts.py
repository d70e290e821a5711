"""What a model's result says against a question's key and distractors."""

from collections.abc import Iterator

from stages.checking.flag import Finding
from stages.question import Question
from stages.reports.text import option_label, option_labels
from stages.result import Result

CONFIDENT = 0.6
PLAUSIBLE = 0.3
MOST_DOUBT = 0.98


def model_findings(question: Question, result: Result) -> Iterator[Finding]:
    key = set(question.answers or ())
    scores = [option.score for option in result.options]
    distractors = [index for index in range(len(scores)) if index not in key]
    if question.multi:
        for index, score in enumerate(scores):
            doubt = 1 - score if index in key else score
            reason = f"The model disagrees on {option_label(index)}." if doubt > CONFIDENT else None
            yield Finding("disagrees", MOST_DOUBT * doubt, reason)
    else:
        doubt = 1 - scores[min(key)]
        reason = f"The model answers {option_labels(result.answers)}." if doubt > CONFIDENT else None
        yield Finding("disagrees", MOST_DOUBT * doubt, reason)
    if weak := [index for index in distractors if result.options[index].status == "eliminated"]:
        yield Finding("weak_distractor", 0.1, f"Eliminated at a glance: {option_labels(weak)}.")
