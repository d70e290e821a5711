"""Scores with a sequence-classification head: a reranker, an NLI model, or one trained here."""

import torch

from stages.scorers.base import Scorer


def label_logit(logits: torch.Tensor, positive_label: int) -> torch.Tensor:
    """The log-odds of one label against all others; a head with a single output gives it as it is."""
    if logits.shape[-1] == 1:
        return logits[..., 0]
    others = [label for label in range(logits.shape[-1]) if label != positive_label]
    return logits[..., positive_label] - logits[..., others].logsumexp(-1)


class ClassificationScorer(Scorer):
    auto_class = "AutoModelForSequenceClassification"

    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        assert self.settings.positive_label is not None
        return label_logit(self._head_logits(inputs, (-1,)), self.settings.positive_label)[:, None]
