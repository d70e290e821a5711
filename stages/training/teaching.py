"""Distillation: another pipeline answers the training questions, and a stage learns from its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit, logit, softmax

from stages.context import Context
from stages.pipeline import Pipeline
from stages.question import Question
from stages.result import Result
from stages.scorers.server import is_server
from stages.settings import ROLES
from stages.training.data import Split
from stages.training.passing import pass_through
from stages.training.recipe import TeacherRecipe

_NEAR_ZERO = 1e-6


def keyed(question: Question, result: Result) -> Question:
    """The question with its own key, or else with the teacher's answer."""
    return replace(question, answers=result.answers) if question.answers is None else question


@dataclass(frozen=True)
class Teacher:
    """Its scores go through the run's `cache`, so it reads each question once for all stages and runs."""

    recipe: TeacherRecipe
    pipeline: Pipeline
    cache: Path

    @classmethod
    def load(cls, recipe: TeacherRecipe, device: torch.device, cache: Path) -> "Teacher":
        if recipe.pipeline:
            pipeline = Pipeline.from_pretrained(recipe.pipeline, device=device.type, answerer=recipe.answerer)
        else:
            pipeline = Pipeline.from_stages(
                filter="base-v1", answerer=str(recipe.answerer), device=device.type
            )
        return cls(recipe, pipeline, cache)

    @property
    def name(self) -> str:
        """For a card, which may hold neither a path nor an address."""
        if is_server(self.recipe.answerer):
            return str(getattr(self.pipeline.answerer.scorer, "served_model", None))
        source = str(self.recipe.answerer or self.recipe.pipeline)
        return Path(source).resolve().name if Path(source).expanduser().exists() else source

    def identity(self) -> list[Any]:
        return [self.pipeline.fingerprint, self.recipe.weight, self.recipe.temperature]

    def answer(self, questions: Sequence[Question], context: Context | None) -> list[Result]:
        stages = [stage for role in ROLES if (stage := getattr(self.pipeline, role))]
        return [case.to_result() for case in pass_through(stages, questions, context, self.cache)]

    def with_keys(self, split: Split) -> Split:
        """Held-out questions that came without keys get the teacher's answers."""
        if all(question.answers is not None for question in split.questions):
            return split
        results = self.answer(split.questions, split.context)
        return replace(split, questions=list(map(keyed, split.questions, results)), keyed_by_teacher=True)

    def targets(self, question: Question, result: Result, options: Sequence[int]) -> tuple[float, ...]:
        """How probable a student should find each of these options: by the teacher, and by any key."""
        scores = np.clip([result.options[index].score for index in options], _NEAR_ZERO, 1 - _NEAR_ZERO)
        heat = self.recipe.temperature
        soft = expit(logit(scores) / heat) if question.multi else softmax(np.log(scores) / heat)
        if question.answers is None:
            return tuple(soft.tolist())
        hard = np.array([index in question.answers for index in options])
        return tuple((self.recipe.weight * soft + (1 - self.recipe.weight) * hard).tolist())
