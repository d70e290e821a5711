"""Recipes as YAML: the bundled ones by name, any other by path."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

from stages.errors import InputError
from stages.scorers.server import is_server
from stages.storage.sources import preset_names
from stages.training.recipe import Recipe

RECIPE_FOLDER = Path(__file__).parent.parent / "recipes"
TINY_MODEL = "tiny"
_PATH_KEYS = {
    *("train", "held_out", "report", "context"),
    *("model", "reuse", "embedder", "compare_with", "pipeline", "answerer", "start_from"),
}
_NAMES_THAT_ARE_NO_PATHS = {TINY_MODEL, *preset_names()}


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.yaml"))


def read_recipe(source: str) -> dict[str, Any]:
    """The recipe's keys over those of the one it `extends`, not yet checked."""
    return _read(_find(source, Path()), ())


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """A deep copy of `under` with `over` laid on it, key by key."""
    result: dict[str, Any] = {}
    for key, value in [*under.items(), *over.items()]:
        below = result.get(key)
        result[key] = (
            merged(below if isinstance(below, dict) else {}, value) if isinstance(value, dict) else value
        )
    return result


def recipe_text(recipe: Recipe) -> str:
    """A recipe that repeats this run, with flags and shared keys written out. It holds no token or server."""
    content = recipe.model_dump(mode="json", exclude_unset=True)
    for part in (content, *(content[role] for role in recipe.stages)):
        part.get("training", {}).pop("hub_token", None)
    reminders = ""
    for role, stage in recipe.stages.items():
        if is_server(stage.reuse):
            reminders += f"# Name the server again, with --{role} http://HOST/v1#MODEL\n"
        if is_server(stage.reuse) or (recipe.pipeline and stage.reuse == recipe.pipeline):
            del content[role]["reuse"]
    if recipe.teacher and is_server(recipe.teacher.answerer):
        # This is refused until a flag replaces it. Without it, the teacher's own answerer would teach.
        content["teacher"]["answerer"] = "http://HOST/v1#MODEL"
    return reminders + yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def _find(source: str, beside: Path) -> Path:
    if source in recipe_names():
        return RECIPE_FOLDER / f"{source}.yaml"
    path = beside / Path(source).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on overlong names
        raise InputError(
            f"can't find the recipe '{source}'; name a YAML file, or one of {', '.join(recipe_names())}"
        )
    return path


def _read(path: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in extending:
        raise InputError(f"{path}: the recipe extends itself; remove its `extends`")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(
            f"{path}: can't be read as YAML ({' '.join(str(error).split())}); mend it"
        ) from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds no recipe; --print_recipe gives one to start from")
    if isinstance(content.get("teacher"), str):
        content["teacher"] = {"answerer" if is_server(content["teacher"]) else "pipeline": content["teacher"]}
    content = {"name": path.stem} | _anchored(content, path.parent)
    if (parent := content.pop("extends", None)) is None:
        return content
    inherited = _read(_find(str(parent), path.parent), (*extending, path.resolve()))
    return merged(inherited | {"description": None}, content)


def _anchored(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the paths of files beside the recipe absolute, so that any working directory will do."""

    def anchor(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return value if key == "columns" else _anchored(value, folder)
        if isinstance(value, list):
            return [anchor(key, item) for item in value]
        names_file = key in _PATH_KEYS and isinstance(value, str) and value not in _NAMES_THAT_ARE_NO_PATHS
        return str((folder / value).resolve()) if names_file and os.path.exists(folder / value) else value  # noqa: PTH110

    return {str(key): anchor(key, value) for key, value in content.items()}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would let the last one win in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key '{key.value}'")
        return super().construct_mapping(node, deep)
