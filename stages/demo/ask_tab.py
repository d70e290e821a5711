"""The Ask tab: a form, and a card for each stage with that stage's controls."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr

from stages.demo import allowance, asking
from stages.demo.answer_view import Panels, error_panels, result_panels
from stages.demo.examples import EXAMPLES, FILTER_THRESHOLD, Example
from stages.demo.markup import panel
from stages.demo.offer import Offer
from stages.demo.uploads import DOCUMENT_KINDS, picker
from stages.errors import InputError, collect_notices
from stages.settings import ROLES

Values = dict[Any, Any]

_KINDS = {"Select one": False, "Select all that apply": True}
_SOURCE_LIFE_SECONDS = 600
_CARDS = {
    "filter": ("Filter", "keeps the sentences that matter", "Keep sentences from"),
    "eliminator": ("Eliminator", "strikes out wrong options", "Strike out below"),
    "answerer": ("Answerer", "chooses among the rest", "Select options from"),
}


@dataclass
class _Card:
    switch: gr.Checkbox | None
    body: gr.HTML
    slider: gr.Slider


class AskTab:
    """Holds components only: every value, threshold and switch arrives with the visitor's request."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._source = gr.State(None, time_to_live=_SOURCE_LIFE_SECONDS)
        with gr.Row(elem_classes="columns"):
            with gr.Column(scale=4, min_width=300, elem_classes="form-column"):
                self._build_form(EXAMPLES[0])
            with gr.Column(scale=7, min_width=300, elem_classes="result-column"):
                self._summary = panel(elem_id="summary")
                self._cards = {"filter": self._build_card("filter")}
                with gr.Row(equal_height=True, elem_classes="card-row"):
                    self._cards |= {role: self._build_card(role) for role in ROLES[1:]}
        self._panels = [self._summary, *(card.body for card in self._cards.values())]
        self._switches = {role: card.switch for role, card in self._cards.items() if card.switch}
        self._sliders = {role: card.slider for role, card in self._cards.items()}
        self._form = [self._passage, self._document, self._question, self._options, self._kind]
        self._inputs = {
            *self._form,
            self._model,
            self._source,
            *self._switches.values(),
            *self._sliders.values(),
        }
        self._wire()
        self._show_first_example()

    def _build_form(self, example: Example) -> None:
        with gr.Row(elem_classes="chips"):
            panel('<span class="note">Try</span>')
            self._examples = {gr.Button(each.title, size="sm", min_width=0): each for each in EXAMPLES}
        self._passage = gr.Textbox(
            example.passage, label="Passage", elem_id="passage", lines=8, max_lines=8, autoscroll=False
        )
        self._document = picker(
            "Or use a document",
            f"{DOCUMENT_KINDS}, up to {allowance.UPLOAD_MEGABYTES} MB",
            "is read in place of the passage",
            "document",
        )
        self._question = gr.Textbox(example.question, label="Question")
        self._options = gr.Textbox(
            "\n".join(example.options), label="Options, one on each line", lines=5, max_lines=10
        )
        self._kind = gr.Radio(
            list(_KINDS), value=_kind_name(example), label="Kind of question", show_label=False
        )
        self._model = model_choice(self._offer)
        self._button = gr.Button("Answer", variant="primary")

    def _build_card(self, role: str) -> _Card:
        title, job, slider_label = _CARDS[role]
        with gr.Column(min_width=280, elem_id=role, elem_classes=["card", role]):
            with gr.Row(elem_classes="card-head"):
                panel(f"<h2><b>{ROLES.index(role) + 1}</b><span>{title} <small>{job}</small></span></h2>")
                switch = None
                if role != "answerer":
                    switch = gr.Checkbox(
                        True, label=f"Use the {role}", container=False, elem_classes="switch"
                    )
            body = panel(elem_id=f"{role}-view")
            slider = gr.Slider(0, 1, step=0.001, label=slider_label, buttons=[], elem_classes="threshold")
        return _Card(switch, body, slider)

    def _wire(self) -> None:
        controls = [*self._switches.values(), *self._sliders.values()]
        quick: dict[str, Any] = {"api_visibility": "private", "queue": False, "show_progress": "hidden"}
        run: dict[str, Any] = {
            "fn": self._answer,
            "inputs": self._inputs,
            "outputs": [*self._panels, self._source],
            "api_visibility": "private",
            "concurrency_id": "questions",
            "concurrency_limit": allowance.QUESTIONS_AT_ONCE,
            "show_progress": "minimal",
            "show_progress_on": self._summary,
            "trigger_mode": "always_last",
        }
        gr.on([self._button.click, self._question.submit], scroll_to_output=True, **run)
        moves = [slider.release for slider in self._sliders.values()]
        gr.on([*moves, *(switch.input for switch in self._switches.values())], **run)
        self._kind.input(self._controls, [self._model, self._kind], controls, **quick)
        self._model.input(self._controls, [self._model, self._kind], controls, **quick).success(**run)
        edited, slider = [self._passage, self._question, self._document], self._sliders["filter"]
        edits = [self._passage.change, self._question.change, self._document.input]
        gr.on(edits, None, [slider, *edited], slider, js=_leave_example_script(), **quick)
        for button, example in self._examples.items():
            filled = button.click(
                partial(self._fill, example), self._model, [*self._form, *controls], **quick
            )
            filled.success(scroll_to_output=True, **run)

    def _show_first_example(self) -> None:
        """The page opens on an answer, worked out once as the server starts."""
        for control, settings in self._settings(
            self._offer.default, self._kind.value, is_example=True
        ).items():
            for name, value in settings.items():
                setattr(control, name, value)
        *panels, _ = self._answer({component: component.value for component in self._inputs})
        for component, content in zip(self._panels, panels, strict=True):
            component.value = content

    def _settings(self, model: str, kind: str, *, is_example: bool = False) -> Values:
        """Each control as this pipeline and kind of question start out."""
        pipeline, multi = self._offer[model], _KINDS[kind]
        settings: Values = {}
        for role, threshold in asking.own_thresholds(pipeline, multi).items():
            present = getattr(pipeline, role) is not None
            if is_example and present and role == "filter":
                threshold = threshold or FILTER_THRESHOLD
            # A select-one question takes its best option, whatever the threshold.
            applies = present and (multi or role != "answerer")
            settings[self._sliders[role]] = {"value": threshold, "visible": applies or "hidden"}
            if role in self._switches:
                settings[self._switches[role]] = {"value": present, "interactive": present}
        return settings

    def _controls(self, model: str, kind: str, *, is_example: bool = False) -> Values:
        settings = self._settings(model, kind, is_example=is_example)
        return {control: gr.update(**settings[control]) for control in settings}

    def _fill(self, example: Example, model: str) -> Values:
        form = [example.passage, None, example.question, "\n".join(example.options), _kind_name(example)]
        controls = self._controls(model, _kind_name(example), is_example=True)
        return dict(zip(self._form, form, strict=True)) | controls

    def _answer(self, values: Values) -> tuple[Any, ...]:
        try:
            panels, source = self._answer_or_refuse(values)
        except InputError as error:
            panels, source = error_panels(error), None
        return (*panels, source)

    def _answer_or_refuse(self, values: Values) -> tuple[Panels, asking.Source]:
        pipeline = self._offer[values[self._model]]
        multi = _KINDS.get(values[self._kind], False)
        question = asking.build_question(values[self._question], values[self._options] or "", multi)
        source = asking.open_source(values[self._passage], values[self._document], values[self._source])
        skip = [
            role for role, switch in self._switches.items() if getattr(pipeline, role) and not values[switch]
        ]
        sliders = {role: values[slider] for role, slider in self._sliders.items()}
        with collect_notices() as notices:
            result = asking.answer(pipeline, question, source.context, skip, sliders)
        return result_panels(question, source.context, result, skip, source.notices + notices), source


def model_choice(offer: Offer) -> gr.Dropdown:
    return gr.Dropdown(
        offer.names, value=offer.default, label="Pipeline", filterable=False, visible=len(offer.names) > 1
    )


def _kind_name(example: Example) -> str:
    return next(name for name, multi in _KINDS.items() if multi == example.multi)


def _leave_example_script() -> str:
    """A visitor's own question starts from the pipeline's threshold, not from that of the examples."""
    examples = json.dumps([[example.passage, example.question] for example in EXAMPLES])
    return f"""(threshold, passage, question, file) => {{
        const isExample = !file && {examples}.some(([p, q]) => p === passage && q === question);
        return [threshold === {FILTER_THRESHOLD} && !isExample ? 0 : threshold];
    }}"""
