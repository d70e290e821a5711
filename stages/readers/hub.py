"""The data files of one split of a Hub data set. No loading script is ever run."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from stages import limits
from stages.errors import InputError
from stages.readers.download import sha256
from stages.readers.draft import quoted

_SUFFIXES = (".parquet", ".arrow", ".jsonl", ".json", ".csv", ".tsv", ".xlsx")
_SHARD_COUNT = re.compile(r"-\d{5}-of-(\d{5})")
_DEV_NAMES = ("validation", "dev", "valid", "val")
_ANY_SPLIT = ("train", "test", *_DEV_NAMES)


def hub_files(repo: str, config: str | None, split: str) -> list[Path]:
    from httpx2 import HTTPError
    from huggingface_hub.errors import HFValidationError

    try:
        snapshot = _Snapshot(repo)
        configs = _declared_configs(snapshot.fetch("README.md")) if "README.md" in snapshot.files else []
        names = sorted(name for name in snapshot.files if name.removesuffix(".gz").endswith(_SUFFIXES))
        chosen = (
            _declared_files(names, configs, config, split)
            if configs
            else _files_by_name(names, config, split)
        )
        shards = _SHARD_COUNT.search(chosen[0]) if chosen else None
        if not chosen or (shards and len(chosen) < int(shards[1])):
            raise InputError(
                "files of that split are missing; if you are offline, go online once to get them"
            )
        return [snapshot.fetch(name) for name in chosen]
    except (OSError, HTTPError, HFValidationError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"can't get {repo} from the Hub ({cause}); check its name, your access and the network"
        ) from error


class _Snapshot:
    """One revision of a repository: the newest, or the cached one when the Hub can't be reached."""

    def __init__(self, repo: str) -> None:
        from httpx2 import TransportError
        from huggingface_hub import HfApi, snapshot_download
        from huggingface_hub.errors import OfflineModeIsEnabled

        self._repo, self._cached = repo, None
        self.files: dict[str, Any]
        try:
            info = HfApi().dataset_info(repo, files_metadata=True, timeout=30)
            self.files = {file.rfilename: file for file in info.siblings or []}
        except (TransportError, OfflineModeIsEnabled):
            self._cached = Path(snapshot_download(repo, repo_type="dataset", local_files_only=True))
            self.files = dict.fromkeys(
                path.relative_to(self._cached).as_posix() for path in self._cached.rglob("*")
            )

    def fetch(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        if self._cached:
            return self._cached / name
        file = self.files[name]
        limits.check_file_size(file.size or 0)
        path = Path(hf_hub_download(self._repo, name, repo_type="dataset"))
        if file.lfs and sha256(path) != file.lfs.sha256:
            path.resolve().unlink()
            path.unlink(missing_ok=True)
            raise InputError(f"{name} does not have the hash that the Hub lists; try again")
        return path


def _declared_configs(card: Path) -> list[dict[str, Any]]:
    import yaml

    front_matter = re.match(r"\s*---\n(.*?)\n---", card.read_text("utf-8", errors="replace"), re.DOTALL)
    try:
        metadata = yaml.safe_load(front_matter[1]) if front_matter else None
    except yaml.YAMLError:
        return []
    configs = metadata.get("configs") if isinstance(metadata, dict) else None
    return [config for config in configs or [] if isinstance(config, dict) and "data_files" in config]


def _declared_files(
    names: list[str], configs: list[dict[str, Any]], config: str | None, split: str
) -> list[str]:
    by_name = {str(entry.get("config_name", "default")): entry for entry in configs}
    if config is None:
        defaults = [name for name, entry in by_name.items() if entry.get("default") or name == "default"]
        config = next(iter(defaults or (by_name if len(by_name) == 1 else [])), None)
    if config not in by_name:
        raise InputError(f"name one of its configs, as owner/name:config:split: {', '.join(by_name)}")
    declared = by_name[config]["data_files"]
    patterns: dict[str, list[str]] = {}
    for entry in declared if isinstance(declared, list) else [declared]:
        name, paths = (entry.get("split"), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
        patterns.setdefault(str(name), []).extend(map(str, paths if isinstance(paths, list) else [paths]))
    wanted = next((patterns[name] for name in _split_names(split) if name in patterns), None)
    if wanted is None:
        raise InputError(f"there is no split {quoted(split)}; choose from {', '.join(patterns)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in wanted)]


def _files_by_name(names: list[str], config: str | None, split: str) -> list[str]:
    """Without a card that says, splits and configs are words in the paths, and unmarked files are `train`."""
    names = [name for name in names if not name.startswith("dataset_info")]
    if config is not None:
        names = [name for name in names if _has_word(name, config)]
    chosen = next(
        filter(None, ([n for n in names if _has_word(n, word)] for word in _split_names(split))), []
    )
    if not chosen and split == "train":
        chosen = [name for name in names if not any(_has_word(name, word) for word in _ANY_SPLIT)]
    if not chosen:
        raise InputError(
            f"no data file belongs to that config and split; it has {', '.join(names[:10]) or 'none'}"
        )
    # The same split is often offered in two formats.
    suffix = next(suffix for suffix in _SUFFIXES if any(suffix in name for name in chosen))
    chosen = [name for name in chosen if name.removesuffix(".gz").endswith(suffix)]
    if len(folders := sorted({str(Path(name).parent) for name in chosen})) > 1:
        raise InputError(f"name one of its configs, as owner/name:config:split: {', '.join(folders)}")
    return chosen


def _split_names(split: str) -> tuple[str, ...]:
    return (split, *_DEV_NAMES) if split in _DEV_NAMES else (split,)


def _has_word(path: str, word: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){re.escape(word.lower())}(?![a-z])", path.lower()))
