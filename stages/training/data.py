"""Reads labelled questions, finds their evidence, and sets some passages aside for fitting."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stages.context import Context
from stages.datasets import DataSet
from stages.errors import InputError, notice
from stages.evaluation.diagnostics import plain_sentence
from stages.evaluation.summary import require_keys
from stages.pairing import passage_key, some_ids, with_ids
from stages.question import Question
from stages.readers import dataset_context, read_questions, read_span_questions
from stages.training.recipe import DataRecipe, MixedSource, Source

_ONLY_REPORTED = ("multirc:dev", "openbookqa:test")
_FEWEST_PASSAGES = 5
_FEWEST_KEYS = 10
# Stored runs are tied to these, in this order. Where a question stands in its file shapes no weight.
_HASHED_FIELDS = ("question", "options", "context", "multi", "answers", "evidence", "id", "evidence_texts")


@dataclass(frozen=True)
class Split:
    """Questions under a data set's name with its split, or a file's name. `total` ignores any cap.

    `weight` and `taught` are those of a source in a mix.
    """

    name: str = ""
    questions: list[Question] = field(default_factory=list)
    context: Context | None = None
    total: int = 0
    weight: float = 1.0
    taught: bool = True
    keyed_by_teacher: bool = False

    @cached_property
    def fingerprint(self) -> str:
        whole = hashlib.sha256((self.context.fingerprint if self.context else "").encode())
        for question in self.questions:
            fields = ", ".join(f"{name}={getattr(question, name)!a}" for name in _HASHED_FIELDS)
            whole.update(f"Question({fields})".encode())
        return whole.hexdigest()


@dataclass(frozen=True)
class Data:
    train: Split
    held_out: Split = field(default_factory=Split)
    report: Split = field(default_factory=Split)
    mix: tuple[Split, ...] = ()


def read_data(recipe: Source, has_teacher: bool = False) -> Data:
    """With a teacher, the questions to train on need no keys."""
    if isinstance(recipe, DataRecipe) and isinstance(recipe.held_out, str):
        _refuse_reported(recipe.held_out, recipe.report)
    holds_all_out = isinstance(recipe, DataRecipe) and recipe.held_out == 1
    if isinstance(recipe, DataRecipe) and holds_all_out:
        _refuse_reported(recipe.train, recipe.report)
    shared = _shared_context(recipe)
    train = _read(recipe.train, recipe, shared, needs_keys=not has_teacher)
    if not isinstance(recipe, DataRecipe):
        return Data(_capped(train, recipe.max_questions))
    if isinstance(recipe.held_out, str):
        held_out = _unseen(_read(recipe.held_out, recipe, shared, not has_teacher), train)
    elif holds_all_out:
        train, held_out = Split(train.name), _capped(train, recipe.max_questions)
    else:
        train, held_out = _split_by_passage(train, recipe.held_out)
    report = _read(recipe.report, recipe, shared) if recipe.report else Split()
    return Data(
        _capped(train, recipe.max_questions),
        _capped(held_out, recipe.max_held_out),
        _capped(report, recipe.max_report),
        tuple(
            _mixed_in(source, [*held_out.questions, *report.questions], has_teacher) for source in recipe.mix
        ),
    )


def gold_sentences(question: Question, context: Context) -> set[int]:
    """The indices of the labelled evidence: `evidence`, or else `evidence_texts` such as a `fact1`."""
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


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _name(source: str) -> str:
    known = DataSet.parse(source)
    return ":".join(filter(None, (known.name, known.config, known.split))) if known else Path(source).name


def _shared_context(recipe: Source) -> Context | None:
    return Context.from_path(recipe.context, recipe.context_kind) if recipe.context else None


def _mixed_in(recipe: MixedSource, unseen: Sequence[Question], has_teacher: bool) -> Split:
    """Leaves out the questions that must stay `unseen`, and all others on their passages."""
    if _name(recipe.train) in _ONLY_REPORTED:
        raise InputError(f"{_name(recipe.train)} is for reporting; leave it out of the mix")
    split = _read(recipe.train, recipe, _shared_context(recipe), not (has_teacher and recipe.taught))
    held = set().union(*map(_marks, unseen))
    if not (questions := [question for question in split.questions if not _marks(question) & held]):
        raise InputError(f"{split.name}: all its questions are held out or reported; leave it out of the mix")
    split = replace(split, questions=questions, weight=recipe.weight, taught=recipe.taught)
    return _capped(split, recipe.max_questions)


def _read(source: str, recipe: Source, shared: Context | None, needs_keys: bool = True) -> Split:
    context = shared or dataset_context(source)
    name = _name(source)
    if recipe.spans or name.startswith("squad:"):
        questions = read_span_questions(source)
    else:
        settings = recipe.model_dump(include={"multi", "key", "columns", "sheet", "skip_invalid"})
        questions = read_questions(source, **settings)
    questions = with_ids(questions)
    keyed = [question for question in questions if needs_keys or question.answers is not None]
    try:
        if keyed or not questions:
            require_keys(keyed)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if odd := [q.id for q in keyed if not q.multi and len(q.answers or ()) != 1]:
        raise InputError(
            f"{source}: a select-one question needs exactly one right option ({some_ids(odd)}); "
            "mend the keys, or pass --multi"
        )
    if recipe.closed_book:
        questions, context = [replace(question, context=None) for question in questions], None
    return Split(name, questions, context, len(questions))


def _split_by_passage(whole: Split, share: float) -> tuple[Split, Split]:
    """Passages are ordered by their hash, so every stage and every run holds out the same ones."""
    # Where enough of the questions have keys, those are the ones to fit on.
    candidates = [question for question in whole.questions if question.answers is not None]
    if share * len(candidates) < _FEWEST_KEYS:
        candidates = whole.questions
    key_of = _group_key
    if len(set(map(key_of, candidates))) < _FEWEST_PASSAGES and any(q.context for q in candidates):
        notice(
            f"{whole.name} has too few passages to hold some out, so single questions are held out instead"
        )
        key_of = _content_key
    sizes = Counter(map(key_of, candidates))
    if len(sizes) < 2:
        raise InputError(f"{whole.name}: one question is too few to train on and to fit on; add more")
    held, missing = set(), share * len(candidates)
    for key in sorted(sizes)[:-1]:
        if missing > 0:
            held.add(key)
            missing -= sizes[key]
    parts = (
        [question for question in whole.questions if key_of(question) not in held],
        [question for question in candidates if key_of(question) in held],
    )
    train, held_out = (replace(whole, questions=part, total=len(part)) for part in parts)
    return train, held_out


def _refuse_reported(held_out: str, report: str | None) -> None:
    if held_out == report or _name(held_out) in _ONLY_REPORTED:
        raise InputError(
            f"{_name(held_out)} is for reporting, so nothing may be fitted on it; "
            "hold out a share of the training passages (--held_out 0.1), or another split"
        )


def _unseen(held_out: Split, train: Split) -> Split:
    seen = set(map(_content_key, train.questions))
    questions = [question for question in held_out.questions if _content_key(question) not in seen]
    if not questions:
        raise InputError(f"{held_out.name}: all its questions are trained on; hold out others, or a share")
    if repeated := len(held_out.questions) - len(questions):
        notice(f"{held_out.name}: {repeated} questions are also trained on, and are left out of the fitting")
    return replace(held_out, questions=questions, total=len(questions))


def _capped(split: Split, cap: int | None) -> Split:
    """A sample from all over the split, in the split's order."""
    if cap is None or cap >= len(split.questions):
        return split
    chosen = {question.id for question in shuffled(split.questions, 0)[:cap]}
    return replace(split, questions=[question for question in split.questions if question.id in chosen])


def shuffled(questions: Sequence[Question], seed: int) -> list[Question]:
    return sorted(questions, key=lambda question: digest([seed, question.id]))


def _group_key(question: Question) -> str:
    return passage_key(question) if question.context else _content_key(question)


def _marks(question: Question) -> set[str]:
    """What tells a question, and its passage, however another file lays them out."""
    context = question.context or ""
    passage = "".join("".join([context] if isinstance(context, str) else context).split())
    return {digest([question.question.split(), sorted(question.options)]), passage} - {""}


def _content_key(question: Question) -> str:
    return digest([question.question, sorted(question.options), question.context])
