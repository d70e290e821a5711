"""Finds what a name stands for: a preset, a trained pipeline, a folder or a Hub repo."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stages.cards.data_terms import public_data
from stages.cards.metadata import PipelineMetadata
from stages.errors import InputError, notice
from stages.hub.download import download
from stages.manifest import MANIFEST_NAME, Manifest, ModelReference, named_models, read_manifest
from stages.scorers.local.adapters import has_local_base, holds_adapter, named_base
from stages.scorers.server import is_server
from stages.scorers.settings import HubOrigin

_PACKAGE = Path(__file__).parent.parent
PRESET_FOLDER = _PACKAGE / "presets"


@dataclass(frozen=True)
class Location:
    """A folder on disk, with the Hub repo of which it is a snapshot, if it is one."""

    folder: Path
    repo: str | None = None

    @property
    def manifest_path(self) -> Path:
        return self.folder / MANIFEST_NAME

    def find(self, model: ModelReference) -> tuple[Path, HubOrigin | None]:
        """The files of a model that this location's manifest names, downloaded if need be."""
        home = Location(download(model.repo, model.revision, model.path), model.repo) if model.repo else self
        subfolder = None if model.path == "." else model.path
        origin = HubOrigin(home.repo, home.folder.name, subfolder) if home.repo else None
        return home.folder / (subfolder or ""), origin

    def hub_models(self, manifest: Manifest) -> Iterator[tuple[str, str | None, str | None]]:
        """The repo, revision and subfolder of each model that `manifest` pins, or that an adapter does."""
        for model in named_models(manifest).values():
            if model.repo and model.revision:
                yield model.repo, model.revision, model.path
            elif not model.repo and holds_adapter(folder := self.folder / str(model.path)):
                with suppress(ValueError, LookupError, TypeError):  # loading it will say what is wrong
                    base, revision = named_base(folder)
                    if revision and not has_local_base(folder):
                        yield base, revision, None


def preset_names() -> list[str]:
    """Today's presets, and then the earlier versions, such as `base-v1`."""
    names = (path.parent.name for path in PRESET_FOLDER.glob(f"*/{MANIFEST_NAME}"))
    return sorted(names, key=lambda name: ("-" in name, name))


def trained_pipelines() -> dict[str, Path]:
    """The folders of the trained pipelines that come with the package, by names like `model_cards/NAME`.

    A clone has them beside the package. A wheel installs them under the environment's `share/qa-stages`.
    """
    for home in (_PACKAGE.parent, *(parent / "share" / "qa-stages" for parent in _PACKAGE.parents)):
        folders = sorted(path.parent for path in home.glob(f"model_cards/*/{MANIFEST_NAME}"))
        if folders:
            return {f"model_cards/{each.name}": each for each in folders if each.name not in preset_names()}
    return {}


def locate(source: str | os.PathLike[str], revision: str | None = None) -> Location:
    """A preset's name wins over a folder of that name, which `./base` reaches."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        raise InputError(f"the model is {source!r:.60}; name a preset, a folder or a Hub repo")
    if not isinstance(revision, str | None):
        raise InputError(f"the revision is {revision!r:.60}; give a branch, a tag or a commit as a text")
    name = os.fspath(source)
    if is_server(name):
        raise InputError(
            "a server is one stage, and not a pipeline or a model's files; "
            "name it with --answerer or --eliminator, or in Pipeline.from_stages"
        )
    is_preset = isinstance(source, str) and name in preset_names()
    folder = PRESET_FOLDER / name if is_preset else Path(name).expanduser()
    if trained := trained_pipelines().get(folder.as_posix()):
        folder = folder if folder.is_dir() else trained
        if folder.samefile(trained):
            _notice_terms(name, trained)
    if folder.is_dir():
        if revision is not None:
            raise InputError(
                f"'{name}' is not a Hub repo, so it has no revision '{revision}'; leave that out"
            )
        return Location(folder.resolve())
    if "#" in name:
        raise InputError(
            "can't find a model with '#' in its name; write a server as http://HOST:PORT/v1#MODEL"
        )
    repo, _, pinned = name.partition("@")
    if (
        not isinstance(source, str)
        or repo.count("/") != 1
        or name.startswith((".", "/", "~"))
        or name.startswith("model_cards/")
        or folder.exists()
    ):
        raise InputError(
            f"can't find the model '{name}'; name a preset ({', '.join(preset_names())}), "
            f"a trained pipeline ({', '.join(trained_pipelines()) or 'none is installed'}), "
            "the folder of a saved pipeline, or a Hub repo as owner/name"
        )
    return Location(download(repo, revision or pinned or None), repo)


def _notice_terms(name: str, folder: Path) -> None:
    metadata = PipelineMetadata.from_json(read_manifest(folder / MANIFEST_NAME).facts)
    if titles := {data.title for data in map(public_data, metadata.datasets) if data and data.research_only}:
        notice(
            f"{name} learnt from {' and '.join(sorted(titles))}, and is for research only; "
            "the presets may be used for anything"
        )


def locate_pipeline(source: str | os.PathLike[str], revision: str | None) -> tuple[Location, Manifest]:
    location = locate(source, revision)
    if not location.manifest_path.is_file():
        raise InputError(
            f"{source}: has no {MANIFEST_NAME}, so it is not a saved pipeline; name a preset or a folder "
            "written by save_pretrained, or give a plain checkpoint as one stage, "
            "with --answerer or Pipeline.from_stages"
        )
    return location, read_manifest(location.manifest_path)
