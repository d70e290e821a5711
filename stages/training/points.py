"""Thresholds from held-out probabilities. Whatever reaches a threshold is kept."""

import math
from dataclasses import dataclass

import numpy as np

_FAIR_RECALL = 0.3
_HIGHEST_FOR_ELIMINATION = 0.5


@dataclass(frozen=True)
class Tradeoff:
    """For each threshold, from the highest down, what reaching it is worth."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    kept: np.ndarray

    def at_recall(self, target: float) -> int:
        return int(np.argmax(self.recall >= target - 1e-12))

    def at_precision(self, target: float) -> int:
        """The most recall at that precision; where that is not fair, the best F0.5."""
        precise = np.flatnonzero((self.precision >= target) & (self.recall >= _FAIR_RECALL))
        if len(precise):
            return int(precise[np.argmax(self.recall[precise])])
        return int(np.argmax(self.precision * self.recall / (0.25 * self.precision + self.recall + 1e-12)))


def tradeoff(scores: np.ndarray, labels: np.ndarray) -> Tradeoff:
    """Thresholds lie midway between scores, where a score's last digits can't tip them."""
    distinct, group = np.unique(-scores, return_inverse=True)
    kept = np.bincount(group).cumsum()
    hits = np.bincount(group, labels).cumsum()
    thresholds = (-distinct + np.append(-distinct[1:], 0)) / 2
    return Tradeoff(thresholds, hits / kept, hits / max(1, labels.sum()), kept / len(scores))


def sparing_threshold(right_scores: np.ndarray, share: float) -> float:
    """The threshold that spares `share` of the right options, and any option more likely right than wrong."""
    if not len(right_scores):
        return 0.0
    ranked = np.sort(right_scores)
    lowest_spared = ranked[min(len(ranked) - 1, math.floor((1 - share) * len(ranked) + 1e-9))]
    next_below = ranked[ranked < lowest_spared].max(initial=0)
    return float(min(_HIGHEST_FOR_ELIMINATION, (lowest_spared + next_below) / 2))
