"""The baseline for speed and accuracy: Flan-T5-base as one would run it without this package.

    python benchmarks/speed/plain_transformers.py multirc:dev runs/plain-multirc.jsonl
    stages evaluate multirc:dev --predictions runs/plain-multirc.jsonl

It reads the whole passage, with one prompt per option and batches sorted by length. Repeat the first
command to go on after a stop.
"""

import argparse
import json
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from workloads import passage

from stages import read_questions

MODEL = "google/flan-t5-base"
REVISION = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
PROMPT = '{} Question: "{}" Response: "{}" Does the response correctly answer the question?'
BATCH_SIZE = 4
QUESTIONS_AT_ONCE = 16


class PlainT5:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32)
        self.yes, self.no = (self.tokenizer(word).input_ids[0] for word in ("yes", "no"))

    @torch.inference_mode()
    def probabilities(self, triples: list[tuple[str, str, str]]) -> list[float]:
        """For each passage, question and option, how likely the option is to be right."""
        rows = self.tokenizer([PROMPT.format(*triple) for triple in triples], verbose=False).input_ids
        order = sorted(range(len(rows)), key=lambda row: len(rows[row]))
        scores = {}
        for start in range(0, len(order), BATCH_SIZE):
            batch = order[start : start + BATCH_SIZE]
            inputs = self.tokenizer.pad({"input_ids": [rows[row] for row in batch]}, return_tensors="pt")
            first = torch.full((len(batch), 1), self.model.config.decoder_start_token_id)
            logits = self.model(**inputs, decoder_input_ids=first, use_cache=False).logits[:, 0]
            scores.update(
                zip(batch, (logits[:, self.yes] - logits[:, self.no]).sigmoid().tolist(), strict=True)
            )
        return [scores[row] for row in range(len(rows))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="select-all questions, each with its passage")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    done = len(args.output.read_text().splitlines()) if args.output.exists() else 0
    questions, model = list(read_questions(args.data))[done:], PlainT5()
    args.output.parent.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(questions), QUESTIONS_AT_ONCE):
        chunk = questions[start : start + QUESTIONS_AT_ONCE]
        triples = [(passage(q), q.question, option) for q in chunk for option in q.options]
        scored, lines = iter(model.probabilities(triples)), []
        for question in chunk:
            scores = [next(scored) for _ in question.options]
            answers = [index for index, score in enumerate(scores) if score >= 0.5]
            row = {"id": question.id, "answers": answers, "scores": [round(score, 4) for score in scores]}
            lines.append(json.dumps(row) + "\n")
        with args.output.open("a") as output:
            output.write("".join(lines))


if __name__ == "__main__":
    main()
