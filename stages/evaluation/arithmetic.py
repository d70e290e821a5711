"""The arithmetic of every metric, shared by `stages evaluate` and the modules in `metrics/`.

Each question gives a tally of counts, and each metric is a function of summed tallies.
That is also what lets the bootstrap resample whole passages cheaply.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from math import fsum

Tally = Mapping[str, float]


def add_up(tallies: Iterable[Tally]) -> dict[str, float]:
    """Exact sums, so that the order of the questions changes no digit."""
    columns = defaultdict(list)
    for tally in tallies:
        for name, value in tally.items():
            columns[name].append(value)
    return {name: fsum(values) for name, values in columns.items()}


def select_all_tally(predicted: Collection[int], gold: Collection[int], option_count: int) -> Tally:
    overlap = overlap_tally(predicted, gold)
    hits = overlap["hits"]
    mistakes = overlap["predicted"] + overlap["gold"] - 2 * hits
    rightly_rejected = option_count - hits - mistakes
    # As in scikit-learn's macro F1, a class that is neither predicted nor true does not count.
    class_f1 = [2 * right / (2 * right + mistakes) for right in (hits, rightly_rejected) if right or mistakes]
    return {
        **overlap,
        "exact": mistakes == 0,
        "nearly_exact": mistakes <= 1,
        "precision": _share(hits, overlap["predicted"]),
        "recall": _share(hits, overlap["gold"]),
        "macro_f1": sum(class_f1) / len(class_f1),
    }


def select_all_scores(total: Tally) -> dict[str, float]:
    count = total["questions"]
    return {
        "em": total["exact"] / count,
        "em1": total["nearly_exact"] / count,
        "f1m": _harmonic_mean(total["precision"] / count, total["recall"] / count),
        "f1a": overlap_scores(total)["f1"],
        "superglue_f1_m": total["macro_f1"] / count,
    }


def select_one_tally(predicted: Collection[int], gold: Collection[int]) -> Tally:
    return {"questions": 1, "exact": set(predicted) == set(gold)}


def select_one_scores(total: Tally) -> dict[str, float]:
    return {"accuracy": total["exact"] / total["questions"]}


def overlap_tally(predicted: Iterable[Hashable], gold: Iterable[Hashable]) -> Tally:
    chosen, right = set(predicted), set(gold)
    return {"questions": 1, "hits": len(chosen & right), "predicted": len(chosen), "gold": len(right)}


def overlap_scores(total: Tally) -> dict[str, float]:
    """Precision, recall and F1 over the items of all questions pooled."""
    precision, recall = _share(total["hits"], total["predicted"]), _share(total["hits"], total["gold"])
    return {"precision": precision, "recall": recall, "f1": _harmonic_mean(precision, recall)}


def _share(part: float, whole: float) -> float:
    """With nothing predicted nothing is wrong, and with nothing to find nothing is missed."""
    return part / whole if whole else 1.0


def _harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0
