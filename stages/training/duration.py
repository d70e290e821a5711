"""A rough forecast of how long a run takes, from the work in it and the speed of this machine."""

from statistics import fmean
from typing import Any

import torch

from stages.chain.case import Case, open_cases
from stages.errors import notice
from stages.processes import process_count
from stages.scorers.local.devices import operations_per_second
from stages.scorers.local.training_step import operations_per_token
from stages.settings import Role
from stages.training.data import Split, shuffled
from stages.training.examples import CHARACTERS_PER_TOKEN
from stages.training.plan import Plan

_QUESTIONS_SAMPLED = 64
# A training step reaches about this share of the speed of one large matrix product.
_EFFICIENCY = 0.5


def announce_duration(plans: dict[Role, Plan], device: torch.device) -> None:
    seconds = sum(
        _operations(plan, plans.get("filter")) / operations_per_second(device, plan.arguments().bf16)
        for plan in plans.values()
        if plan.recipe.trains
    )
    if seconds:
        minutes = seconds / (_EFFICIENCY * process_count()) / 60
        teaching = ", besides the teacher's reading" if any(plan.teacher for plan in plans.values()) else ""
        notice(
            f"expect the training to take {_spelt(minutes)} on this machine{teaching}, as a rough guess; "
            "--max_examples shortens it"
        )


def _operations(plan: Plan, filtering: Plan | None) -> float:
    """Estimate the floating-point operations that training and fitting this stage take."""
    recipe = plan.recipe
    forward, backward = operations_per_token(plan.backbone.skeleton(plan.scorer.kind), recipe.lora)
    step = forward + backward + (forward if recipe.tokens_per_pass else 0)
    phases = [(plan.data.train, recipe.max_examples, False)]
    if plan.pretraining and recipe.pretrain:
        phases.append((plan.pretraining, recipe.pretrain.max_examples, True))
    tokens = 0.0
    for split, cap, pretraining in phases:
        examples, length = _size(plan, split, None if pretraining else filtering)
        if plan.data.mix and not pretraining:
            examples = cap or examples * (1 + sum(other.weight for other in plan.data.mix))
        args = plan.arguments(pretraining)
        per_step = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        seen = min(examples, cap or examples) * args.num_train_epochs
        tokens += length * (args.max_steps * per_step if args.max_steps > 0 else seen)
    examples, length = _size(plan, plan.data.held_out, filtering)
    return step * tokens + forward * examples * length


def _size(plan: Plan, split: Split, filtering: Plan | None) -> tuple[float, float]:
    """About how many examples the split gives this stage, and the tokens in each."""
    examples, tokens = [], []
    for case in open_cases(shuffled(split.questions, 0)[:_QUESTIONS_SAMPLED], split.context):
        question, sentences = case.question, len(case.context)
        if filtering and filtering.retriever and sentences > filtering.retriever.settings.above:
            sentences = filtering.retriever.settings.size
            if plan.role != "filter" and case.context.kind == "lines":
                sentences = min(sentences, _filter_rule(filtering, question.multi).max_facts or sentences)
        if plan.role == "filter":
            rows, context = sentences, _sentence_tokens(case)
        else:
            listed = plan.scorer.select_one.lists_options and not question.multi
            rows = 1 if plan.scorer.shared_context or listed else len(question.options)
            context = min(sentences * _sentence_tokens(case), _budget(plan, filtering, question.multi))
        asked = (len(question.question) + max(map(len, question.options))) // CHARACTERS_PER_TOKEN
        examples.append(rows if plan.role == "filter" or question.multi else 1)
        tokens.append(rows * min(plan.scorer.max_length, context + asked))
    return fmean(examples) * len(split.questions), sum(tokens) / max(1, sum(examples))


def _sentence_tokens(case: Case) -> float:
    lengths = [len(sentence.text) for sentence in case.context.sentences[:_QUESTIONS_SAMPLED]]
    return fmean(lengths or [0]) / CHARACTERS_PER_TOKEN


def _budget(plan: Plan, filtering: Plan | None, multi: bool) -> float:
    """The most tokens of context that reach an eliminator or answerer."""
    recipe: Any = plan.recipe
    if budgets := recipe.evidence_tokens or recipe.context_tokens:
        return fmean(budgets) if isinstance(budgets, list) else budgets
    return (filtering and _filter_rule(filtering, multi).token_budget) or plan.scorer.max_length


def _filter_rule(filtering: Plan, multi: bool) -> Any:
    return filtering.with_fixed_rules(filtering.reused and filtering.reused.settings).rule(multi)


def _spelt(minutes: float) -> str:
    if minutes < 1.5:
        return "a minute or less"
    return f"about {minutes:.0f} minutes" if minutes < 120 else f"about {minutes / 60:,.0f} hours"
