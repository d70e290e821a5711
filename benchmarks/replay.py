"""Runs a `stages` command on MultiRC, and spares Flan-T5-large the readings that a scores file holds.

    python benchmarks/replay.py results/large-v1-multirc.jsonl evaluate multirc:dev --model large

A stored score is taken only where the model would read the very same prompt by itself. Everything else
is computed. The stored scores come from one processor and a float32 decoder, so a full run differs by
its rounding.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from stages import Request, read_questions
from stages.chain.case import open_cases
from stages.chain.stage import full_sentence, logit
from stages.cli import main as stages
from stages.scorers.local.seq2seq import YES_NO_PROMPT, Seq2SeqScorer
from stages.scorers.protocol import Scores

MODEL = "google/flan-t5-large@"
ROUNDING = 5e-5  # scores files keep four decimals


def stored_logits(scores: Path) -> dict[Request, float]:
    """The answerer's logit for each option that it read, in a run whose rules leave its logits unscaled."""
    header, *rows = map(json.loads, scores.read_text(encoding="utf-8").splitlines())
    cases = {case.id: case for case in open_cases(read_questions(header["run"]["data"]))}
    logits = {}
    for row in rows:
        case = cases[row["id"]]
        context = " ".join(full_sentence(case, index) for index in row["evidence"])
        for index, own in enumerate(logit(np.clip(row["scores"], ROUNDING, 1 - ROUNDING)).tolist()):
            if index not in row.get("eliminated", ()):
                logits[Request(context, case.question.question, (case.question.options[index],), True)] = own
    return logits


def main() -> int:
    stored, compute, replayed = stored_logits(Path(sys.argv[1])), Seq2SeqScorer.score, []

    def score(self: Seq2SeqScorer, requests: Sequence[Request]) -> list[Scores]:
        is_same = self.fingerprint.startswith(MODEL) and self.settings.select_all == YES_NO_PROMPT
        if not is_same or self.settings.shared_context or not all(request.multi for request in requests):
            return compute(self, requests)
        singles = [[replace(own, candidates=(text,)) for text in own.candidates] for own in requests]
        new = [single for own in singles for single in own if single not in stored]
        known = stored | {single: scores[0] for single, scores in zip(new, compute(self, new), strict=True)}
        replayed.extend(single in stored for own in singles for single in own)
        return [Scores([known[single] for single in own]) for own in singles]

    with patch.object(Seq2SeqScorer, "score", score):
        status = stages(sys.argv[2:])
    print(f"{sum(replayed):,} of {len(replayed):,} readings were replayed", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
