"""Scores with a multiple-choice head."""

import torch

from stages.scorers.base import Scorer


class MultipleChoiceScorer(Scorer):
    auto_class = "AutoModelForMultipleChoice"

    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        # The head scores each choice by itself, so each goes in as a question of one choice:
        # option counts mix freely, and there is no padding option that could win.
        return self._head_logits(inputs, (1, -1))
