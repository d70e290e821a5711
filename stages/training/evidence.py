"""Which sentences of a question's context its labels call evidence."""

from collections import defaultdict

from stages.context import Context
from stages.errors import InputError
from stages.evaluation.diagnostics import plain_sentence
from stages.question import Question


def gold_sentences(question: Question, context: Context) -> set[int]:
    """From `evidence`, or else from `evidence_texts` such as OpenBookQA's `fact1`."""
    if not len(context):
        return set()
    if question.evidence:
        if not all(0 <= index < len(context) for index in question.evidence):
            raise InputError(
                f"question {question.id!r}: its evidence {list(question.evidence)} is not among the "
                f"{len(context)} sentences of its context; count from 0, "
                "or give the context as a list of sentences"
            )
        return set(question.evidence)
    by_text = context.cached_index("sentences by text", lambda: _by_text(context))
    return {
        index for text in question.evidence_texts or () for index in by_text.get(plain_sentence(text), ())
    }


def _by_text(context: Context) -> dict[str, list[int]]:
    indices = defaultdict(list)
    for index, sentence in enumerate(context.sentences):
        indices[plain_sentence(sentence.text)].append(index)
    return indices
