"""Checks an uploaded quiz, yielding what the page shows as the work goes on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stages.checking import check
from stages.demo import allowance
from stages.demo.markup import error_box, notice_boxes
from stages.demo.quiz_view import progress_html, report_html
from stages.demo.uploads import Upload, read_source, read_upload
from stages.errors import InputError, collect_notices
from stages.pipeline import Pipeline
from stages.question import Question
from stages.readers import read_with_key_problems
from stages.result import Result

_NO_SOURCE = "some questions have no passage and no source was given, so the model judged them from memory"


def check_quiz(
    pipeline: Pipeline | None, quiz: Upload | None, source: Upload | None, reading: Mapping[str, Any]
) -> Iterator[str]:
    """Without a pipeline, only the checks that need no model run."""
    # Each step may run in another thread, so notices are collected step by step, never across a yield.
    try:
        if not quiz:
            raise InputError("there is no quiz to check; choose a file, or try the sample")
        yield progress_html("Reading the files", 0)
        with collect_notices() as notices:
            questions, key_problems = read_upload(quiz, lambda path: read_with_key_problems(path, **reading))
            _check_allowance(questions, uses_model=pipeline is not None)
            context = read_source(source) if source and pipeline else None
        results: list[Result] | None = None
        if pipeline is not None:
            results, stream = [], pipeline.predict(questions, context)
            for done in range(len(questions)):
                yield progress_html(
                    f"Answering question {done + 1} of {len(questions)}", done / len(questions)
                )
                with collect_notices() as more:
                    results.append(next(stream))
                notices += more
            notices += [_NO_SOURCE] * any(result.context_kind == "none" for result in results)
        with collect_notices() as more:
            flags = check(questions, results, key_problems=key_problems)
            report = report_html(flags)
        yield notice_boxes(dict.fromkeys(notices + more)) + report
    except InputError as error:
        yield error_box(error)


def _check_allowance(questions: Sequence[Question], *, uses_model: bool) -> None:
    if not uses_model:
        allowance.check_amount(
            "the quiz", len(questions), allowance.QUIZ_QUESTIONS_WITHOUT_MODEL, "questions"
        )
        return
    if len(questions) > allowance.QUIZ_QUESTIONS:
        raise InputError(
            f"the quiz has {len(questions):,} questions and this demo answers {allowance.QUIZ_QUESTIONS}; "
            "split it, check it without the model, or use `stages check`"
        )
    for question in questions:
        allowance.check_question(question, f"question {question.id}")
    passages = {own if isinstance(own, str) else tuple(own) for each in questions if (own := each.context)}
    sentences = sum(len(allowance.split_passage(passage, "a passage")) for passage in passages)
    allowance.check_amount("the text of all passages", sentences, allowance.CONTEXT_SENTENCES, "sentences")
