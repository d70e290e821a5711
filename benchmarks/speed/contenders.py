"""What is timed. Each contender turns a workload into results, and does its own splitting and indexing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workloads import WORKLOADS, Workload, passage

from stages import Question, Result

Answer = Callable[[Workload], list[Result]]
# For each text, question and option, how likely the option is to be right.
Judge = Callable[[list[tuple[str, str, str]]], list[float]]

MODEL_CARDS = Path(__file__).parents[2] / "model_cards"
FACTS = 5
# About 450 of T5's 512 tokens, which leaves room for question and option.
WINDOW_WORDS, OVERLAP_WORDS = 320, 40


@dataclass(frozen=True)
class Contender:
    """A slow one takes `every` Nth question of a workload; one that is not named there sits it out."""

    load: Callable[[], Answer]
    every: dict[str, int] = field(default_factory=lambda: dict.fromkeys(WORKLOADS, 1))


def pretrained(model: str | Path) -> Answer:
    from stages import Pipeline

    return staged(Pipeline.from_pretrained(model, device="cpu"))


def staged(qa: Any) -> Answer:
    from stages import Context

    def answer(workload: Workload) -> list[Result]:
        context = workload.book or workload.document
        if workload.facts:
            context = Context.from_sentences(workload.facts, kind="lines")
        return list(qa.predict(workload.questions, context, trace=True))

    return answer


def unstaged(judge: Judge, slide: bool = False) -> Answer:
    """Asks about each option in turn; over several windows of a document, its best score counts."""

    def answer(workload: Workload) -> list[Result]:
        posed = list(zip(workload.questions, _texts(workload, slide), strict=True))
        triples = [(text, q.question, option) for q, texts in posed for option in q.options for text in texts]
        scored = iter(judge(triples))
        return [_result(q, [max([next(scored) for _ in texts]) for _ in q.options]) for q, texts in posed]

    return answer


def plain(slide: bool = False) -> Answer:
    from plain_transformers import PlainT5

    return unstaged(PlainT5().probabilities, slide)


def zero_shot() -> Answer:
    from transformers import pipeline

    classify = pipeline(
        "zero-shot-classification",
        "facebook/bart-large-mnli",
        revision="d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
        device="cpu",
        dtype="float32",
    )
    return unstaged(
        lambda triples: [
            classify(text, [f"{question} {option}"], hypothesis_template="{}", multi_label=True)["scores"][0]
            for text, question, option in triples
        ]
    )


def decision() -> Answer:
    from transformers import pipeline

    decide = pipeline(
        "decision",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        revision="31b70e2e869a7173562077fd711b654946d38674",
        device="cpu",
        dtype="float32",
    )

    def scores(question: Question, text: str) -> list[float]:
        options = {str(index): option for index, option in enumerate(question.options)}
        if not question.multi:
            asked = {"type": "choice", "instructions": question.question, "criteria": options}
            found = decide({"state": text, "questions": {"q": asked}})["q"]["probabilities"]
            return [found[name] for name in options]
        questions = {
            name: {"type": "noul", "instructions": f'Is "{option}" a right answer to "{question.question}"?'}
            for name, option in options.items()
        }
        found = decide({"state": text, "questions": questions})
        return [found[name]["noul"] for name in options]

    return lambda workload: [
        _result(question, scores(question, text))
        for question, (text,) in zip(workload.questions, _texts(workload, slide=False), strict=True)
    ]


def _texts(workload: Workload, slide: bool) -> Iterator[list[str]]:
    """What each question is asked over: its passage, the sentences that TF-IDF picks, or windows."""
    facts = [own.text.rstrip(".") for own in workload.book.sentences] if workload.book else workload.facts
    if facts:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True)
        index = vectorizer.fit_transform(facts)
    words = (workload.document or "").split()
    starts = range(0, len(words) - OVERLAP_WORDS if slide else 1, WINDOW_WORDS - OVERLAP_WORDS)
    for question in workload.questions:
        if facts:
            query = vectorizer.transform([" ".join([question.question, *question.options])])
            best = (-(index @ query.T).toarray()[:, 0]).argsort(kind="stable")[:FACTS]
            yield [" ".join(f"{facts[fact]}." for fact in best)]
        elif words:
            yield [" ".join(words[start : start + WINDOW_WORDS]) for start in starts]
        else:
            yield [passage(question)]


def _result(question: Question, scores: list[float]) -> Result:
    passing = [index for index, score in enumerate(scores) if score >= 0.5]
    return Result(question.id, passing if question.multi else [scores.index(max(scores))])


CONTENDERS = {
    "plain": Contender(plain),
    "plain-sliding": Contender(lambda: plain(slide=True), {"document": 8}),
    "zero-shot": Contender(zero_shot, {"multirc": 4, "openbookqa": 2}),
    "decision": Contender(decision, {"multirc": 8, "openbookqa": 2}),
    "multirc-fast": Contender(lambda: pretrained(MODEL_CARDS / "multirc-fast")),
    "base": Contender(lambda: pretrained("base")),
    "large": Contender(lambda: pretrained("large")),
}
