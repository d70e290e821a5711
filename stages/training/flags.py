"""Turns a command line into a checked recipe. Any key of a recipe is a flag, and flags win."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from stages.errors import InputError
from stages.manifest import describe_invalid
from stages.scorers.server import is_server
from stages.settings import ROLES, Role
from stages.training.recipe import STAGE_RECIPES, DataRecipe, Recipe, SharedKeys
from stages.training.recipe_files import merged, read_recipe, recipe_names

_SWITCHES = ("resume", "overwrite", "keep_checkpoints", "print_recipe")
_CAPS = ("max_questions", "max_held_out")
_TAKE_SEVERAL = ("skip", "context", "targets", "report_to")
_FLAGS = """\
data:
  --train SOURCE          labelled questions: a file, or a name such as multirc:train
  --held_out SHARE|SOURCE what thresholds are fitted on (default: 0.1 of the training passages)
  --context PATH          a document or list of facts that the questions share; repeat it for several
  --max_examples N        train each stage on N examples, drawn across all questions

models:
  --model NAME            the encoder or T5 to start from: a folder, owner/name[@revision], or tiny
  --teacher MODEL         also learn from the scores of this pipeline or server; keys are then optional
  --lora                  train LoRA adapters; also --lora.rank N, --lora.top_layers N
  --freeze_embeddings     leave the word embeddings as they are
{stages}
the run:
  --compare_with MODEL    also score this pipeline on the held-out questions; null turns it off
  --output_dir FOLDER     where the result goes; the same command resumes a run that was killed
  --overwrite             replace what the folder holds
  --resume                succeed, and only upload, if the run is finished already
  --cache_dir FOLDER      share the earlier stages' scores and any pretraining between runs
  --keep_checkpoints      keep the Trainer's snapshots when the run is finished
  --print_recipe          print the recipe with the flags applied, and stop
  --push_to_hub --hub_model_id OWNER/NAME

Every key of a recipe is a flag (--answerer.rule.threshold 0.5), and so is every field of
TrainingArguments (--learning_rate 3e-5, --use_cpu). docs/recipes.md lists the keys."""


@dataclass(frozen=True)
class RunArguments:
    """The parsed command line. `alone` is the one stage that a script trains."""

    recipe: Recipe
    alone: Role | None = None
    resume: bool = False
    overwrite: bool = False
    keep_checkpoints: bool = False
    print_recipe: bool = False
    cache_dir: str | None = None
    private: bool | None = None

    @property
    def output_dir(self) -> Path:
        default = f"runs/{self.recipe.name}" + (f"-{self.alone}" if self.alone else "")
        return Path(str(self.recipe.training.get("output_dir") or default)).expanduser()

    @property
    def pushes(self) -> bool:
        return _switch("push_to_hub", self.recipe.training.get("push_to_hub") or False)

    @property
    def repo_id(self) -> str:
        repo_id = self.recipe.training.get("hub_model_id")
        if not isinstance(repo_id, str):
            raise InputError("--push_to_hub needs the repo's name; add --hub_model_id owner/name")
        return repo_id

    @property
    def resumes(self) -> bool:
        return self.resume or self._resume_from.lower() not in ("false", "no")

    @property
    def snapshot(self) -> Path | None:
        """The Trainer's `checkpoint-N` folder that the user chose to resume from."""
        is_switch = self._resume_from.lower() in ("true", "yes", "false", "no")
        return None if is_switch else Path(self._resume_from).expanduser()

    @property
    def _resume_from(self) -> str:
        return str(self.recipe.training.get("resume_from_checkpoint") or False)


def usage(alone: Role | None) -> str:
    earlier = ROLES[: ROLES.index(alone or "answerer")]
    stages = "".join(
        f"  {f'--{role} SOURCE':<24}use this trained {role}; --skip {role} does without\n" for role in earlier
    )
    if not alone:
        stages += f"  {'--answerer SOURCE':<24}with the recipe fit: what to swap into the pipeline --model\n"
    if alone:
        head = f"usage: accelerate launch -m stages.training.train_{alone} [RECIPE] [flags]"
        head += f"\n\nTrains the {alone} alone."
    else:
        recipes = "\n".join(f"  {name:<28}{read_recipe(name)['description']}" for name in recipe_names())
        head = f"usage: stages train RECIPE [flags]\n\nRECIPE is a YAML file, or one of:\n{recipes}"
    return f"{head}\n\n{_FLAGS.format(stages=stages)}"


def parse_arguments(argv: Sequence[str], alone: Role | None = None) -> RunArguments:
    source = argv[0] if argv and not argv[0].startswith("-") else None
    flags = _flags(argv[1:] if source else argv)
    if source is None and alone is None:
        raise InputError("name a recipe first, as in `stages train smoke`; --help lists the recipes")
    content: dict[str, Any] = read_recipe(source) if source else {"name": "custom"}
    options: dict[str, Any] = {name: _switch(name, flags.pop(name)) for name in _SWITCHES if name in flags}
    if (cache_dir := flags.pop("cache_dir", None)) is not None:
        options["cache_dir"] = str(cache_dir)
    skipped = flags.pop("skip", [])
    if alone:
        _keep_one_stage(content, alone)
    if content.get("pipeline") and "model" in flags:  # as in the other commands, since nothing is trained
        flags["pipeline"] = flags.pop("model")
    keys: dict[tuple[str, ...], tuple[str, Any]] = {}
    # General flags first, so that --answerer.model wins over --model in either order.
    for name in sorted(
        flags, key=lambda name: (name.split(".")[0] in ROLES, name != "train", name.count("."))
    ):
        path, value = _key(name, flags[name], alone)
        _require_same(keys.setdefault(tuple(path), (name, value)), (name, value))
        _override(content, path, value)
    for role in skipped:
        if role not in ("filter", "eliminator") or role == alone:
            raise InputError(f"can't skip '{role}'; the stages that can be skipped are filter and eliminator")
        content[role] = None
    recipe = _checked(content, source or "the flags")
    _check_stages(recipe, alone)
    sources: dict[str, str | None] = {role: stage.reuse for role, stage in recipe.stages.items()}
    for flag, named in (sources | {"teacher": recipe.teacher and recipe.teacher.answerer}).items():
        # A recipe may have been downloaded, and must not decide where the user's questions are sent.
        if is_server(named) and not any(str(named) in word for word in argv):
            raise InputError(f"{source}: a recipe can't name a server; remove it, and give it as --{flag}")
    if (private := recipe.training.get("hub_private_repo")) is not None:
        options["private"] = _switch("hub_private_repo", private)
    return RunArguments(recipe, alone, **options)


def _switch(name: str, value: object) -> bool:
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError as error:
        raise InputError(f"--{name} is true or false, not {value!r}") from error


def _flags(tokens: Sequence[str]) -> dict[str, Any]:
    given: list[tuple[str, list[str]]] = []
    for token in tokens:
        if token.startswith("--") and len(token) > 2:
            name, equals, value = token[2:].partition("=")
            given.append((name.replace("-", "_"), [value] if equals else []))
        elif not given:
            raise InputError(
                f"can't place '{token}'; name one recipe, then flags such as --output_dir FOLDER"
            )
        else:
            given[-1][1].append(token)
    words: dict[str, list[str]] = {}
    for name, own in given:
        before = words.setdefault(name, own)
        if name.rpartition(".")[2] in _TAKE_SEVERAL:
            words[name] = list(dict.fromkeys(before + own))
        else:
            _require_same((name, " ".join(before) or True), (name, " ".join(own) or True))
    return {name: values if name == "skip" else _value(name, values) for name, values in words.items()}


def _require_same(*flags: tuple[str, Any]) -> None:
    """Refuses flags, each a name and a value, that give one key different values."""
    values = [str(value).lower() if str(value) in ("True", "False") else str(value) for _, value in flags]
    if len(set(values)) > 1:
        names = " and ".join(dict.fromkeys(f"--{name}" for name, _ in flags))
        raise InputError(f"{names}: one value is taken, and {' and '.join(values)} are given; keep one")


def _value(name: str, words: list[str]) -> Any:
    """Numbers stay text here: the key that takes them knows their type."""
    if len(words) != 1:
        return words or True
    if words[0].lower() in ("null", "none"):
        return None
    if words[0][:1] + words[0][-1:] not in ("{}", "[]"):
        return words[0]
    try:
        return yaml.safe_load(words[0])
    except yaml.YAMLError as error:
        raise InputError(f"--{name}: can't read '{words[0]}' as JSON or YAML; mend it") from error


def _keep_one_stage(content: dict[str, Any], role: Role) -> None:
    for later in ROLES[ROLES.index(role) + 1 :]:
        content.pop(later, None)
    content.pop("compare_with", None)  # one stage is no pipeline
    if role == "filter":
        content.pop("pretrain", None)  # it was meant for the later stages
    stage = content[role] = content.get(role) or {}
    if isinstance(stage, dict) and stage.get("data"):
        content["data"] = stage.pop("data")


def _key(flag: str, value: Any, alone: Role | None) -> tuple[list[str], Any]:
    """The path of the recipe's key that a flag stands for, and the value that it gets."""
    path = flag.split(".")
    first = path[0]
    if first == "single":
        path, value = ["multi"], not _switch(first, value)
    if path[-1] == "lora" and not isinstance(value, dict | None):
        value = {} if _switch("lora", value) else None
    if path[0] in DataRecipe.model_fields:
        path = ["data", *path]
    elif first not in Recipe.model_fields and first not in SharedKeys.model_fields:
        is_own = alone is not None and first in STAGE_RECIPES[alone].model_fields
        path = [str(alone) if is_own else "training", *path]
    if path == ["teacher"] and isinstance(value, str):
        path = ["teacher", "answerer" if is_server(value) else "pipeline"]
    if len(path) == 1 and first in ROLES and isinstance(value, str):
        path = [first, "reuse"]
    return path, value


def _override(content: dict[str, Any], path: list[str], value: Any) -> None:
    data = content.get("data")
    if path == ["data", "train"] and isinstance(data, dict) and data.get("train") != value:
        # Another data set's splits say nothing about these questions.
        content["data"] = {
            k: v for k, v in data.items() if not (k in ("held_out", "report") and isinstance(v, str))
        }
    _set(content, path, value)
    if path[0] == "data" and path[-1] in _CAPS:
        for role in ROLES:
            if isinstance(content.get(role), dict) and content[role].get("data"):
                _set(content, [role, *path], value)
    for part in _parts_with_own_values(content, path):
        _unset(part, path)


def _parts_with_own_values(content: dict[str, Any], path: list[str]) -> Iterator[dict[str, Any]]:
    """The parts of a recipe whose own value for `path` has to give way to a flag."""
    roles = ROLES[1:] if path[0] == "pretrain" else ROLES
    stages = [content[role] for role in roles if isinstance(content.get(role), dict)]
    if path[0] in SharedKeys.model_fields:
        yield from stages
    if path[0] == "training":
        yield from (part["pretrain"] for part in (content, *stages) if isinstance(part.get("pretrain"), dict))


def _set(content: dict[str, Any], path: list[str], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(content.get(key), dict):
            content[key] = {}
        content = content[key]
    content.update(merged({path[-1]: content.get(path[-1])}, {path[-1]: value}))


def _unset(content: Any, path: list[str]) -> None:
    for key in path[:-1]:
        content = content.get(key) if isinstance(content, dict) else None
    # A stage that opts out, as with `model: null`, stays out.
    if isinstance(content, dict) and content.get(path[-1]) is not None:
        del content[path[-1]]


def _checked(content: dict[str, Any], source: str) -> Recipe:
    shared = {key: content[key] for key in SharedKeys.model_fields if key in content}
    own = {key: value for key, value in content.items() if key == "training" or key not in shared}
    if not (isinstance(own.get("data"), dict) and own["data"].get("train")):
        raise InputError(f"{source}: no questions to train on; name a file or a data set with --train")
    for role in ROLES:
        if isinstance(own.get(role), dict):
            # RACE and its like have no evidence labels, so a filter's pretraining is its own to name.
            wanted = [
                key for key in shared if key != "pretrain" or role != "filter" or not _has_later_stage(own)
            ]
            own[role] = merged({key: shared[key] for key in wanted}, own[role])
            if own.get("pipeline"):
                _take_from_pipeline(own[role], role, own["pipeline"])
    try:
        SharedKeys.model_validate({key: value for key, value in shared.items() if key != "pretrain"})
        return Recipe.model_validate(own)
    except ValidationError as error:
        raise InputError(f"{source}: {describe_invalid(error)}; docs/recipes.md lists the keys") from error


def _take_from_pipeline(stage: dict[str, Any], role: Role, pipeline: Any) -> None:
    """A stage without a source is the pipeline's. A swapped one is fitted, unless that takes evidence."""
    if not stage.get("reuse") and not stage.get("model"):
        stage["reuse"] = pipeline
    elif stage.get("reuse") not in (None, pipeline) and role != "filter":
        stage.setdefault("refit", True)


def _has_later_stage(content: dict[str, Any]) -> bool:
    return any(content.get(role) is not None for role in ROLES[1:])


def _check_stages(recipe: Recipe, alone: Role | None) -> None:
    if alone is None:
        if recipe.answerer is None:
            raise InputError(
                f"{recipe.name}: a pipeline needs an answerer; add `answerer: {{}}` to the recipe"
            )
        return
    if recipe.compare_with:
        raise InputError("compare_with compares whole pipelines; leave it out, or use `stages train`")
    if alone not in recipe.stages or not recipe.stages[alone].fits:
        raise InputError(f"there is no {alone} to train; name its starting point with --model")
    for role, stage in recipe.stages.items():
        if ROLES.index(role) > ROLES.index(alone):
            raise InputError(f"the {role} comes after the {alone}, so it has no part in this; leave it out")
        if role != alone and stage.fits:
            raise InputError(
                f"this script trains the {alone} alone; name a trained {role} with --{role} FOLDER, "
                f"or pass --skip {role}"
            )
