"""Puts a stage's rule into words. A field that has no words here is shown as `name=value`."""

from typing import Any

from stages.cards.text import setting
from stages.chain.rules import AnswererRule, EliminatorRule, FilterRule, OptionRule, Rule

# For each field, a format string for its value. The card follows this order.
_WORDS: dict[type[Rule], dict[str, str]] = {
    FilterRule: {
        "threshold": "keeps sentences from {:.3g} up",
        "min_sentences": "at least {}",
        "max_sentences": "at most {}",
        "token_budget": "within {} tokens",
        "max_facts": "at most {} from a book of facts",
        "lexical_weight": "weight {:.3g} for word overlap",
        "retrieval_weight": "weight {:.3g} for the retrieval score",
        "neighbour_weight": "weight {:.3g} for a neighbouring sentence",
        "lexical_passages": "ranks a short passage without its model",
        "search": "in a long text, searches for each option and shortlists {0[size]} sentences",
        "support": "estimates support",
    },
    EliminatorRule: {
        "drop": "drops the {} least plausible",
        "threshold": "drops options below {:.3g}",
        "accept": "accepts options from {:.3g} up",
        "min_options": "spares at least {}",
        "token_budget": "reads {} tokens of evidence",
        "search_gap": "skips sentences over {:.3g} logits below the best",
        "defers_logic": "leaves questions with logic to the answerer",
    },
    AnswererRule: {
        "threshold": "selects options from {:.3g} up",
        "min_answers": "at least {}",
        "none_below": "none if all are below {:.3g}",
        "eliminator_weight": "with {:.0%} of the score from the eliminator",
        "passages": "reads {0[token_budget]} tokens of passages",
        "reverse_options": "reads the options in reverse",
        "logic": "judges the claims of a question with logic one by one",
        "confidence": "calibrates its confidence",
    },
    OptionRule: {"match_weight": "weight {:.3g} for an option's match in the search"},
    Rule: {"short_blanks": "shortens blanks", "scale": "scale {:.3g}", "bias": "bias {:.3g}"},
}


def describe_rule(rule: Rule, *, multi: bool) -> str:
    """Say what the rule does, with every field that differs from its default. `multi` means select-all."""
    values: dict[str, Any] = rule.model_dump(mode="json", include=set(rule.model_dump(exclude_defaults=True)))
    phrases = []
    if isinstance(rule, FilterRule) and not rule.threshold:
        phrases.append("keeps the best sentences")
    elif isinstance(rule, EliminatorRule) and not (rule.drop or rule.threshold):
        phrases.append("drops nothing")
    elif isinstance(rule, AnswererRule) and multi:
        values["threshold"] = rule.threshold
    elif isinstance(rule, AnswererRule):
        phrases.append("selects the best option")
        for select_all_only in ("threshold", "min_answers", "none_below"):
            values.pop(select_all_only, None)
    for rule_type, words in _WORDS.items():
        for name in words:
            if isinstance(rule, rule_type) and values.get(name) is not None:
                phrases.append(words[name].format(values.pop(name)))
    return ", ".join([*phrases, *map(setting, values.items())])
