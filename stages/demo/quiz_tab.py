"""The tab that checks a quiz."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from stages.demo import allowance
from stages.demo.ask_tab import model_choice
from stages.demo.examples import SAMPLE_QUIZ, SAMPLE_SOURCE
from stages.demo.markup import note, panel
from stages.demo.offer import Offer
from stages.demo.quiz_checking import check_quiz
from stages.demo.quiz_view import INTRODUCTION
from stages.demo.uploads import DOCUMENT_KINDS, as_upload, picker

_KINDS = {"As the file says": None, "Select one": False, "Select all": True}
_KEYS = {"Guess": None, "Letter": "letter", "Number": "number", "Text": "text"}
_COLUMN_FLAGS = {
    "question": "--question-column",
    "options": "--option-columns",
    "answer": "--answer-column",
    "context": "--context-column",
    "id": "--id-column",
}


class QuizTab:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        with gr.Row(elem_classes="columns"):
            with gr.Column(scale=4, min_width=300, elem_classes="form-column"):
                self._build_form()
            with gr.Column(scale=7, min_width=300, elem_classes="result-column"):
                self._report = panel(INTRODUCTION, elem_id="report")
        self._wire()

    def _build_form(self) -> None:
        with gr.Row(elem_classes="chips"):
            panel('<span class="note">Try</span>')
            self._sample = gr.Button("A sample quiz with planted faults", size="sm", min_width=0)
        self._quiz = picker(
            "Choose a quiz", "Excel, CSV, JSON, JSONL, Parquet, Aiken or GIFT", "the quiz", "quiz"
        )
        self._source = picker("Add its source (optional)", DOCUMENT_KINDS, "the source", "source")
        self._uses_model = gr.Checkbox(True, label="Let the model take the quiz", container=False)
        self._model = model_choice(self._offer)
        # The labels carry the command's flags, because messages about a file name those.
        with gr.Accordion("How the file is read", open=False):
            self._kind = gr.Radio(list(_KINDS), value="As the file says", label="Kind (--single, --multi)")
            self._key = gr.Radio(list(_KEYS), value="Guess", label="Keys are written as (--key)")
            self._sheet = gr.Textbox(label="Sheet (--sheet)")
            self._columns = {
                column: gr.Textbox(label=f"{column.title()} ({flag})")
                for column, flag in _COLUMN_FLAGS.items()
            }
            self._skip_invalid = gr.Checkbox(label="Pass over bad rows (--skip-invalid)", container=False)
        with gr.Row():
            self._button = gr.Button("Check the quiz", variant="primary", scale=3, min_width=0)
            self._stop = gr.Button("Stop", scale=1, min_width=0)
        panel(
            note(
                f"Up to {allowance.UPLOAD_MEGABYTES} MB and {allowance.QUIZ_QUESTIONS} questions, "
                f"or {allowance.QUIZ_QUESTIONS_WITHOUT_MODEL:,} without the model. Your files are not stored."
            )
        )

    def _wire(self) -> None:
        reading = {self._kind, self._key, self._sheet, self._skip_invalid, *self._columns.values()}
        quick: dict[str, Any] = {"api_visibility": "private", "queue": False, "show_progress": "hidden"}
        # Quizzes wait in a line of their own, so that a long one holds up no single question.
        run: dict[str, Any] = {
            "fn": self._check,
            "inputs": {self._quiz, self._source, self._uses_model, self._model, *reading},
            "outputs": self._report,
            "api_visibility": "private",
            "concurrency_id": "quizzes",
            "concurrency_limit": 1,
            "show_progress": "minimal",
        }
        sampled = self._sample.click(_sample_files, None, [self._quiz, self._source], **quick)
        runs = [self._button.click(scroll_to_output=True, **run), sampled.success(**run)]
        self._stop.click(lambda: INTRODUCTION, None, self._report, cancels=runs, **quick)

    def _check(self, values: dict[Any, Any]) -> Iterator[str]:
        columns = {
            column: name for column, box in self._columns.items() if (name := (values[box] or "").strip())
        }
        reading = {
            "multi": _KINDS.get(values[self._kind]),
            "key": _KEYS.get(values[self._key]),
            "sheet": values[self._sheet] or None,
            "columns": columns or None,
            "skip_invalid": bool(values[self._skip_invalid]),
        }
        pipeline = self._offer[values[self._model]] if values[self._uses_model] else None
        yield from check_quiz(pipeline, values[self._quiz], values[self._source], reading)


def _sample_files() -> list[dict[str, Any]]:
    return [as_upload(path.name, path.read_bytes()) for path in (SAMPLE_QUIZ, SAMPLE_SOURCE)]
