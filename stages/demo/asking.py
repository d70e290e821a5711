"""Answers one visitor's question, for the page and for the API. Nothing here outlives the request."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from stages.context import Context
from stages.demo import allowance
from stages.demo.uploads import Upload, read_source
from stages.errors import InputError, collect_notices
from stages.pipeline import Pipeline
from stages.question import Question
from stages.readers.options import strip_labels
from stages.result import Result
from stages.settings import ROLES

_SLIDER_DIGITS = 3


@dataclass(frozen=True)
class Source:
    """A visitor's last passage or document. Their session holds it, so that it is indexed only once."""

    digest: str
    context: Context
    notices: list[str]


def open_source(passage: str, document: Upload | None, last: Source | None) -> Source:
    digest = hashlib.sha256(ascii(document or passage).encode()).hexdigest()
    if last is not None and last.digest == digest:
        return last
    with collect_notices() as notices:
        context = read_source(document) if document else allowance.split_passage(passage or "")
    return Source(digest, context, notices)


def build_question(text: str, options: Sequence[str] | str, multi: bool) -> Question:
    """Options are a list, or one text with an option on each line."""
    if isinstance(options, str):
        options = strip_labels([line.strip() for line in options.splitlines() if line.strip()])
        if len(options) < 2 - multi and text and str(text).strip():
            raise InputError("the question has too few options; write each on a line of its own")
    question = Question(text, options, multi=multi)
    allowance.check_question(question)
    return question


def own_thresholds(pipeline: Pipeline, multi: bool) -> dict[str, float]:
    """As a slider shows them; 0 for a stage that the pipeline lacks."""
    stages = {role: getattr(pipeline, role) for role in ROLES}
    return {
        role: round(stage.settings.rule(multi).threshold, _SLIDER_DIGITS) if stage else 0.0
        for role, stage in stages.items()
    }


def answer(
    pipeline: Pipeline,
    question: Question,
    context: Context,
    skip: Collection[str],
    sliders: Mapping[str, float],
) -> Result:
    # A slider that was not moved leaves the fitted threshold in force, with all its digits.
    own = own_thresholds(pipeline, question.multi)
    moved = {role: value for role, value in sliders.items() if value is not None and value != own[role]}
    return next(pipeline.predict([question], context, skip=skip, thresholds=moved, trace=True))
