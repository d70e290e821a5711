"""Makes the questions on which Flan-T5-base is taught, out of openly licensed data sets.

    python benchmarks/distillation/make_questions.py OPEN_DATA runs/base-questions

OPEN_DATA holds half of SQuAD 2.0's dev set as `squad2-dev-half.json`, and these files in our JSONL format:
`onestopqa`, `qasc-train-facts`, `qasc-dev`, `arc-easy-train`, `arc-challenge-train`, `boolq-dev`, `fm2-dev`
and `sufficientfacts`. As in a textbook, the wrong options also stand in the context wherever that can be had.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stages import Context, Question, read_questions
from stages.chain.indexes import tfidf_cosines
from stages.reports.tables import write_jsonl

HELD_OUT_ARTICLES = ("Warsaw", "Packet_switching")
NONE_OF_THE_ABOVE = "none of the above"
WHICH_IS_TRUE = "Which statement is true?"
DEFINITION = re.compile(
    r"(?:An?|The|In \w+, an?) ([a-z][a-z -]{3,30}?)(?: \([^)]*\))? is (an? [^()]{30,200}?)[.;]"
)
chance = random.Random(0)


def choice(question: str, key: str, wrong: Sequence[str], context: Sequence[str]) -> Question:
    options = [key, *wrong]
    chance.shuffle(options)
    return Question(question, options, context=list(context), answers=[options.index(key)])


def sentences(text: str) -> list[str]:
    return [sentence.text for sentence in Context.from_text(text, "prose").sentences]


def nearest(pool: Context, text: str, count: int) -> list[int]:
    return np.argsort(-tfidf_cosines(pool, text, "words"), kind="stable")[:count].tolist()


def shape(answer: str) -> tuple[bool, bool]:
    return any(map(str.isdigit, answer)), answer[0].isupper()


def content_words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower())) - {"the", "and"}


def rivals(answers: Sequence[str], pool: Sequence[str]) -> list[str]:
    """Three other answers from nearby that look like the right one, and share no word with it."""
    key, taken = answers[0], content_words(" ".join(answers))
    found: list[str] = []
    for other in sorted(pool, key=lambda own: (shape(own) != shape(key), abs(len(own) - len(key)) // 20)):
        words = content_words(other)
        if not taken & words and other not in (*answers, *found):
            found.append(other)
            taken |= words
    return found[:3]


def from_squad(article: dict) -> Iterator[tuple[str, Question]]:
    """Plain choices, blanks, "none of the above", and answers to judge one by one."""
    paragraphs = article["paragraphs"]
    for at, paragraph in enumerate(paragraphs):
        near = [paragraph, paragraphs[at - 1]]
        context = sentences(near[1]["context"])[-5:] + sentences(paragraph["context"])
        said = [a["text"] for own in near for qa in own["qas"] for a in qa["answers"][:1]]
        pool = [text for text in said if text in " ".join(context)]
        for qa in paragraph["qas"]:
            answers = [answer["text"] for answer in qa["answers"] or qa.get("plausible_answers", ())]
            if not (answers and answers[0].strip()) or len(wrong := rivals(answers, pool)) < 3:
                continue
            question, key, is_settled = qa["question"].strip(), answers[0], bool(qa["answers"])
            if not is_settled:
                if chance.random() < 0.3:
                    yield "claims", Question(question, [key], context=context, multi=True, answers=[])
                continue
            yield "squad", choice(question, key, wrong, context)
            yield "claims", Question(question, [key, wrong[0]], context=context, multi=True, answers=[0])
            plain = choice(question, key, wrong[:2], context)
            plain = plain if chance.random() < 0.5 else replace(plain, options=wrong, answers=[3])
            yield "logic", replace(plain, options=[*plain.options, NONE_OF_THE_ABOVE])
            for clause in re.split(r"[,;:.()] ", paragraph["context"]):
                if clause.count(key) == 1 and len(key.split()) <= 4 and 8 <= len(clause.split()) <= 24:
                    yield (
                        "blanks",
                        choice(f"{clause.replace(key, '________').strip(' .')}.", key, wrong, context),
                    )
                    break


def from_definitions(passages: Sequence[str]) -> Iterator[tuple[str, Question]]:
    """A term among three whose definitions resemble its own, asked for in either direction."""
    found = {
        match[1]: (match[2], sentences(text)[:3]) for text in passages if (match := DEFINITION.match(text))
    }
    terms = list(found)
    pool = Context.from_sentences([f"{term} {found[term][0]}" for term in terms])
    for term, (meaning, _) in found.items():
        others = [terms[at] for at in nearest(pool, f"{term} {meaning}", 5) if terms[at] != term][:3]
        context = [text for own in chance.sample([term, *others], 4) for text in found[own][1]]
        wording = chance.choice(["________ is {}.", "The term for {} is ________.", "What is {} called?"])
        yield "blanks", choice(wording.format(meaning), term, others, context)
        meanings = [" ".join(found[own][0].split()[:14]) for own in (term, *others)]
        yield "blanks", choice(f"A(n) {term} is ________.", meanings[0], meanings[1:], context)


def with_facts(question: Question, facts: Context) -> Question:
    """Any facts of its own, among those that a search for each option finds. They may not settle it."""
    (key,) = question.answers or ()
    wrong = [text for at, text in enumerate(question.options) if at != key]
    wrong = chance.sample(wrong, min(3, len(wrong)))
    searches = (f"{question.question} {option} {option}" for option in (question.options[key], *wrong))
    found = [facts.sentences[at].text for search in searches for at in nearest(facts, search, 2)]
    context = list(dict.fromkeys([*(question.context or ()), *found]))
    return choice(question.question, question.options[key], wrong, chance.sample(context, len(context)))


def from_claim(claim: Question) -> Iterator[tuple[str, Question]]:
    """A claim that the source does not state counts as not true."""
    is_true = 0 in (claim.answers or ())
    context = [re.sub(r"^\[\[.*?\]\] ", "", text) for text in claim.context or ()]
    yield (
        "claims",
        Question(WHICH_IS_TRUE, [claim.question], context, multi=True, answers=[0] if is_true else []),
    )
    if claim.options[(claim.answers or [0])[0]] != "Not stated":
        yield "logic", Question(claim.question, ["True", "False"], context, answers=[0 if is_true else 1])


def make(folder: Path) -> Iterator[tuple[str, Question]]:
    """Each question, with the name of its file."""

    def read(*names: str) -> list[Question]:
        return [question for name in names for question in read_questions(folder / f"{name}.jsonl")]

    for article in json.loads((folder / "squad2-dev-half.json").read_text(encoding="utf-8"))["data"]:
        for name, question in from_squad(article):
            yield "held-out" if article["title"] in HELD_OUT_ARTICLES else name, question
    yield from from_definitions([str(question.context) for question in read("boolq-dev")])
    yield from (("onestopqa", own) for own in read("onestopqa") if str(own.id).endswith("-Int"))
    qasc = read("qasc-train-facts", "qasc-dev")
    facts = Context.from_sentences(sorted({fact for question in qasc for fact in question.context or ()}))
    yield from (("qasc", with_facts(question, facts)) for question in qasc)
    yield from (("arc", with_facts(own, facts)) for own in read("arc-easy-train", "arc-challenge-train"))
    for claim in read("fm2-dev") + read("sufficientfacts")[::6]:
        yield from from_claim(claim)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of the open data sets")
    parser.add_argument("output", type=Path, help="the folder to write to")
    args = parser.parse_args()
    files: dict[str, list[dict]] = {}
    for name, question in make(args.data):
        rows = files.setdefault(name, [])
        rows.append(replace(question, id=f"{name}-{len(rows)}", place=None, label=None).to_dict())
    args.output.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        write_jsonl(args.output / f"{name}.jsonl", rows)


if __name__ == "__main__":
    main()
