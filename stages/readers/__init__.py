"""Question files and data sets in, `Question`s out."""

from stages.readers.reading import (
    dataset_context,
    read_questions,
    read_span_questions,
    read_with_key_problems,
)

__all__ = ["dataset_context", "read_questions", "read_span_questions", "read_with_key_problems"]
