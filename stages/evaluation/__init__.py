"""Scoring results against keys."""

from stages.evaluation.summary import evaluate

__all__ = ["evaluate"]
