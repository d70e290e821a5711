"""The `/answer` endpoint."""

from typing import Any

import gradio as gr

from stages.demo import allowance
from stages.demo.asking import build_question
from stages.errors import InputError, collect_notices
from stages.pipeline import Pipeline
from stages.question import Question


def add_endpoint(pipeline: Pipeline) -> None:
    def answer(
        question: str, options: list[str], context: str | list[str] | None = None, multi: bool = False
    ) -> dict[str, Any]:
        """Answer one question. `context` is text or a list of sentences; `multi` selects all."""
        try:
            if not isinstance(multi, bool | None):
                raise InputError("multi must be true or false")
            asked = build_question(question, options, bool(multi))
            passage = Question(question, asked.options, context).context  # refuses what is not text
            with collect_notices():  # they would quote visitors in the server's log
                return next(pipeline.predict([asked], allowance.split_passage(passage or ""))).to_dict()
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from error

    gr.api(
        answer, api_name="answer", concurrency_id="questions", concurrency_limit=allowance.QUESTIONS_AT_ONCE
    )
