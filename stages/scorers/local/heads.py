"""Scores with an encoder's head: a reranker, an NLI model, a multiple-choice model, or one trained here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stages.scorers.local.base import LocalScorer
from stages.scorers.local.batching import Row
from stages.scorers.local.prompts import Encoding
from stages.scorers.settings import Template
from stages.settings import Role

# Rerankers expect the query first, and NLI models the premise.
FILTER_TEMPLATE = Template(text="{question} {candidate}", pair="{context}")
OPTION_TEMPLATE = Template(text="{context}", pair="{question} {candidate}")


class _HeadScorer(LocalScorer):
    def _graph_outputs(self, rows: Sequence[Row]) -> list[np.ndarray]:
        return self.checkpoint.int8.head_logits(rows)

    def _head_logits(self, inputs: dict[str, Any], shape: tuple[int, ...]) -> Any:
        """The outputs of the head, which takes each row in that `shape`."""
        from stages.scorers.local.head_step import reading_options

        with self._precision(), reading_options(self.checkpoint.model, inputs) as rows:
            shaped = {name: tensor.unflatten(1, shape) for name, tensor in rows.items()}
            return self.checkpoint.model(**shaped).logits.float()


class ClassificationScorer(_HeadScorer):
    auto_class = "AutoModelForSequenceClassification"

    @staticmethod
    def default_settings(architecture: str, config: Any, role: Role) -> dict[str, Any] | None:
        positive = entailment_label(config)
        if positive is None and config.num_labels <= 2:
            positive = config.num_labels - 1
        if positive is None or not architecture.endswith("ForSequenceClassification"):
            return None
        return _pair_settings(config, role) | {"num_labels": config.num_labels, "positive_label": positive}

    def _forward(self, inputs: dict[str, Any]) -> Any:
        return self._head_logits(inputs, (-1,))

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        """The log-odds of one label against all others; a head with a single output gives it as it is."""
        logits, positive = np.array(outputs, ndmin=2), self.settings.positive_label
        if logits.shape[1] < 2 or positive is None:
            return super()._logits(encoding, outputs)
        return (logits[:, positive] - np.logaddexp.reduce(np.delete(logits, positive, 1), 1)).tolist()


class MultipleChoiceScorer(_HeadScorer):
    auto_class = "AutoModelForMultipleChoice"

    @staticmethod
    def default_settings(architecture: str, config: Any, role: Role) -> dict[str, Any] | None:
        return _pair_settings(config, role) if architecture.endswith("ForMultipleChoice") else None

    def _forward(self, inputs: dict[str, Any]) -> Any:
        # The head scores each choice by itself, so each goes in as a question of one choice:
        # option counts mix freely, and there is no padding option that could win.
        return self._head_logits(inputs, (1, -1))


def entailment_label(config: Any) -> int | None:
    """Which output of an NLI head means entailment; None for any other head."""
    names = {name.lower(): int(label) for label, name in config.id2label.items()}
    return names.get("entailment")


def _pair_settings(config: Any, role: Role) -> dict[str, Any]:
    template = FILTER_TEMPLATE if role == "filter" else OPTION_TEMPLATE
    max_length = min(512, getattr(config, "max_position_embeddings", 512))
    return {"select_all": template, "select_one": template, "max_length": max_length}
