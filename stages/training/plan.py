"""A recipe's stages made concrete. Whatever can be found wrong is found here, before anything trains."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments

from stages.chain.answerer import Answerer
from stages.chain.case import open_cases
from stages.chain.context_filter import ContextFilter
from stages.chain.eliminator import Eliminator
from stages.chain.retrieval import Retriever
from stages.chain.rules import RULES, RetrieverSettings, StageSettings
from stages.errors import InputError, notice
from stages.processes import on_first
from stages.scorers.local.backbone import Backbone, find_backbone, scorer_settings
from stages.scorers.local.catalogue import LocalModels
from stages.scorers.local.embedder import LocalEmbedder
from stages.scorers.local.lora import check_lora
from stages.scorers.settings import ScorerKind, ScorerSettings
from stages.settings import QuestionKind, Role
from stages.storage.loading import Loader, load_stage
from stages.storage.saving import fingerprint
from stages.storage.swapping import load_swapped
from stages.training.arguments import check_run_wide, chosen_values, training_arguments
from stages.training.data import Data, Split, gold_sentences, read_data
from stages.training.passing import hashed_fields
from stages.training.recipe import QUESTION_KINDS, DataRecipe, FilterRecipe, Recipe, Source, StageRecipe
from stages.training.teaching import Teacher

_PATHS_AND_PARTS = {"model", "reuse", "data", "pretrain", "training", "retriever"}
_CALIBRATIONS_OF_A_FINISHED_RULE = {"confidence", "support"}
_NO_EVALUATION = {"eval_strategy": "no", "eval_on_start": False, "load_best_model_at_end": False}


@dataclass(repr=False)
class Plan:
    """One stage's part of a run.

    A stage that is fitted has `data`. One that trains also has a `backbone` and the settings of its
    `scorer`, and one that is taken from elsewhere is in `reused`.
    """

    recipe: StageRecipe
    folder: Path
    data: Data = field(init=False)
    backbone: Backbone = field(init=False)
    scorer: ScorerSettings = field(init=False)
    pretraining: Split | None = None
    reused: Any = None
    teacher: Teacher | None = None
    retriever: Retriever | None = None

    @property
    def role(self) -> Role:
        return self.recipe.role

    @property
    def saves_adapter(self) -> bool:
        lora = self.recipe.lora
        return lora is not None and not (lora.merge or self.backbone.is_temporary)

    def is_trained(self) -> bool:
        """Whether the run saved this stage's weights before it was stopped."""
        if trained := on_first((self.folder / "trained").is_dir):
            notice(f"the {self.role} is trained already")
        return trained

    def _training_keys(self, pretraining: bool = False) -> dict[str, Any]:
        pretrain = self.recipe.pretrain
        return self.recipe.training | (_NO_EVALUATION | pretrain.training if pretraining and pretrain else {})

    def arguments(self, pretraining: bool = False) -> TrainingArguments:
        return training_arguments(
            self._training_keys(pretraining), self.folder / "pretraining" if pretraining else self.folder
        )

    def with_fixed_rules(self, settings: StageSettings[Any] | None = None) -> StageSettings[Any]:
        """Lay the values that the recipe fixes over `settings`, or else over rules that drop nothing."""
        if settings is None:
            spared: dict[str, Any] = {"min_options": 2} if self.role == "eliminator" else {}
            rule = RULES[self.role]
            settings = StageSettings(select_all=rule(), select_one=rule(**spared), fitted_for=())
        return settings.model_copy(update={kind: self.rule(settings, kind) for kind in QUESTION_KINDS})

    def rule(self, settings: StageSettings[Any], kind: QuestionKind, **fitted: Any) -> Any:
        """Lay the `fitted` values, and then those that the recipe fixes, over one rule of `settings`."""
        kept = getattr(settings, kind).model_dump(
            exclude=_CALIBRATIONS_OF_A_FINISHED_RULE if fitted else None
        )
        return RULES[self.role](**kept | fitted | self.recipe.fixed(kind))

    def identity(self) -> dict[str, Any]:
        """Describe all that shapes this stage, so that a changed run is not resumed. Paths don't count."""
        identity = self.recipe.model_dump(mode="json", exclude={*_PATHS_AND_PARTS, "tokens_per_pass"})
        for kind in QUESTION_KINDS:
            identity[kind] = RULES[self.role](**self.recipe.fixed(kind)).model_dump(exclude_unset=True)
        identity["rule"] = None
        if self.recipe.fits:
            identity["data"] = [self.data.train.fingerprint, self.data.held_out.fingerprint]
        if self.recipe.trains and self.data.mix:
            identity["mix"] = [[split.fingerprint, split.weight, split.taught] for split in self.data.mix]
        if self.teacher:
            identity["teacher"] = self.teacher.identity()
        if self.reused:
            identity["reuse"] = fingerprint([self.reused])
        if self.retriever:
            embedder = self.retriever.embedder
            identity["retriever"] = [
                hashed_fields(self.retriever.settings),
                embedder and embedder.fingerprint,
            ]
        if self.recipe.trains:
            identity["model"] = self.backbone.fingerprint
            if self.recipe.lora and (earlier := self.recipe.lora.start_from):
                identity["lora"]["start_from"] = Backbone("", Path(earlier).expanduser()).fingerprint
            identity["training"] = chosen_values(self._training_keys(), self.arguments())
        if self.pretraining and self.recipe.pretrain:
            identity["pretrain"] = self.recipe.pretrain.model_dump(include={"max_examples", "filtered"}) | {
                "data": self.pretraining.fingerprint,
                "training": chosen_values(self._training_keys(True), self.arguments(True)),
            }
        return identity


def plan_data(recipe: Recipe, work: Path) -> tuple[Data, dict[Role, Plan]]:
    """Reads each source once and checks its labels. Loads no model."""
    read_before: dict[str, Data] = {}

    def read(source: Source) -> Data:
        if (key := source.model_dump_json()) not in read_before:
            has_teacher = recipe.teacher is not None and isinstance(source, DataRecipe)
            read_before[key] = read_data(source, has_teacher)
        return read_before[key]

    data, plans = read(recipe.data), {}
    for role, stage in recipe.stages.items():
        plan = plans[role] = Plan(stage, work / role)
        check_run_wide(stage.training, recipe.training)
        if stage.fits:
            plan.data = read(stage.data or recipe.data)
            _check_labels(role, plan.data.held_out, "held-out")
        if stage.trains:
            for split in (plan.data.train, *plan.data.mix):
                _check_labels(role, split, "training")
            if stage.pretrain:
                check_run_wide(stage.pretrain.training, recipe.training)
                plan.pretraining = read(stage.pretrain).train
                _check_labels(role, plan.pretraining, "pretraining")
    return data, plans


def plan_models(
    plans: dict[Role, Plan], device: torch.device, scratch: Path, pipeline: str | None = None
) -> None:
    """Finds every model, and loads those that are taken as they are."""
    for plan in plans.values():
        plan.arguments()
        plan.arguments(pretraining=True)
    find: Callable[[str], Backbone] = cache(lambda source: find_backbone(source, scratch))
    for plan in plans.values():
        recipe = plan.recipe
        if recipe.trains and recipe.model:
            plan.backbone = find(recipe.model)
            plan.scorer = scorer_settings(plan.backbone, recipe, _head(plan))
            if recipe.lora:
                check_lora(plan.backbone, plan.scorer.kind, recipe.lora)
                if not (plan.backbone.origin or plan.backbone.is_temporary or recipe.lora.merge):
                    notice(f"the {plan.role}'s adapter will depend on {plan.backbone.folder}; see lora.merge")
    if pipeline:
        _take_stages(plans, pipeline, device)
    for plan in plans.values():
        recipe = plan.recipe
        if recipe.reuse and plan.reused is None:
            plan.reused = _reused_stage(plan, recipe.reuse, device)
        if isinstance(recipe, FilterRecipe):
            plan.retriever = _retriever(recipe, plan.reused, find, device)


def plan_teacher(plans: dict[Role, Plan], teacher: Teacher, whole_run: bool) -> None:
    """The filter learns from evidence, of which a teacher's scores for options say nothing."""
    students = [plan for plan in plans.values() if plan.recipe.trains and plan.role != "filter"]
    if whole_run and not students:
        raise InputError("a teacher teaches an eliminator or an answerer, and none is trained; leave it out")
    for plan in students:
        plan.teacher = teacher


def ready_stage(plan: Plan) -> Any:
    """A stage that is not trained here: a reused one, or a filter without a model."""
    if plan.reused is None:
        return ContextFilter(None, plan.with_fixed_rules(), plan.retriever)
    plan.reused.settings = plan.with_fixed_rules(plan.reused.settings)
    if plan.retriever:
        plan.reused.retriever = plan.retriever
    return plan.reused


def _take_stages(plans: dict[Role, Plan], pipeline: str, device: torch.device) -> None:
    """Load the pipeline with the recipe's swaps, and give up the plans for stages that it lacks."""
    sources = {
        role: plan.recipe.reuse
        for role, plan in plans.items()
        if plan.recipe.reuse and getattr(plan.recipe, "reuse_role", None) in (None, role)
    }
    swaps = {role: source for role, source in sources.items() if source != pipeline}
    stages = load_swapped(Loader(device), pipeline, None, swaps)
    for role in sources:
        if role in stages:
            plans[role].reused = stages[role]
        else:
            del plans[role]


def _reused_stage(plan: Plan, source: str, device: torch.device) -> Any:
    """Load the stage that the recipe reuses. A model that changes its role leaves its rules behind."""
    role = getattr(plan.recipe, "reuse_role", None) or plan.role
    taken = load_stage(source, role, device)
    return taken if role == plan.role else in_role_of(plan, taken)


def in_role_of(plan: Plan, taken: Any) -> Any:
    """The planned stage, with the model of a stage in another role and none of its rules."""
    settings = plan.with_fixed_rules().model_copy(update={"facts": taken.settings.facts})
    return (Eliminator if plan.role == "eliminator" else Answerer)(taken.scorer, settings)


def _head(plan: Plan) -> ScorerKind:
    if plan.recipe.head is not None:
        return plan.recipe.head
    if plan.backbone.is_seq2seq:
        return "seq2seq"
    only_select_one = not any(q.multi for split in (plan.data.train, *plan.data.mix) for q in split.questions)
    return "multiple-choice" if only_select_one and plan.role != "filter" else "sequence-classification"


def _retriever(
    recipe: FilterRecipe, reused: Any, find: Callable[[str], Backbone], device: torch.device
) -> Retriever:
    before = reused.retriever if reused else Retriever()
    if recipe.retriever is None:
        return before
    given = recipe.retriever.model_dump(exclude_unset=True)
    embedder = before.embedder
    if "embedder" in given:
        found = (source := given.pop("embedder")) and find(source)
        embedder = LocalModels(device, None).embedder(found.folder, found.origin) if found else None
    settings = RetrieverSettings(**before.settings.model_dump() | given)
    if settings.int8_embedder and isinstance(embedder, LocalEmbedder):  # as the saved filter will embed
        backend = reused.scorer.settings.backend if reused and reused.scorer else recipe.backend
        embedder = LocalEmbedder(embedder.checkpoint, backend, int8=True)
    return Retriever(settings, embedder)


def _check_labels(role: Role, split: Split, part: str) -> None:
    if role != "filter":
        if not any(question.multi or len(question.options) > 1 for question in split.questions):
            raise InputError(
                f"{split.name}: its {part} questions have no wrong options, so they serve only a filter"
            )
        return
    cases = open_cases(split.questions, split.context)
    labelled = [q for q, case in zip(split.questions, cases, strict=True) if gold_sentences(q, case.context)]
    if not labelled:
        raise InputError(
            f"{split.name}: no {part} question has a context with `evidence` for the filter to learn "
            "from; label some, reuse a filter (--filter base), or pass --skip filter"
        )
    if unlabelled := len(split.questions) - len(labelled):
        notice(f"{split.name}: the filter skips the {unlabelled:,} {part} questions without evidence")
