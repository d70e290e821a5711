"""Converted models on disk. The cache only saves time: whatever is wrong with it, the work goes on."""

import hashlib
import json
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants

from stages.files import read_checked, write_checked

GRAPH_NAME, WEIGHTS_NAME = "graph.onnx", "weights"
# Raise it with any change to what the cache holds.
_LAYOUT = 2
_SEAL_NAME = "seal"


def cache_path(key: str) -> Path:
    name = hashlib.sha256(f"{_LAYOUT} {key}".encode()).hexdigest()
    return Path(constants.HF_ASSETS_CACHE, "qa-stages", "models", name)


def cached_graph(key: str, convert: Callable[[Path], None]) -> Path:
    """The graph that `convert` wrote into a folder for `key` before, or writes now."""
    folder = cache_path(key)
    with suppress(OSError):
        return _filled(folder, convert)
    return _filled(Path(_spare_cache().name, folder.name), convert)


def file_states(paths: Iterable[Path]) -> list[list[str | int]]:
    """What changes whenever one of the files is written to, or is replaced."""
    statuses = {path.name: path.stat() for path in paths}
    return [[name, own.st_size, own.st_mtime_ns, own.st_ctime_ns] for name, own in statuses.items()]


def _filled(folder: Path, convert: Callable[[Path], None]) -> Path:
    if not _is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):  # another process may have been converting it
                _convert_into(folder, convert)
    return folder / GRAPH_NAME


def _convert_into(folder: Path, convert: Callable[[Path], None]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        convert(folder)
        _seal(folder, _checksum(folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _is_whole(folder: Path) -> bool:
    """The files are read only if something has touched them since they were sealed, as a copy does."""
    if (content := read_checked(folder / _SEAL_NAME)) is None:
        return False
    states, checksum = json.loads(content)
    try:
        if file_states(_files(folder)) == states:
            return True
        if _checksum(folder) != checksum:
            return False
    except OSError:
        return False
    with suppress(OSError):
        _seal(folder, checksum)
    return True


def _seal(folder: Path, checksum: int) -> None:
    write_checked(folder / _SEAL_NAME, json.dumps([file_states(_files(folder)), checksum]).encode())


def _checksum(folder: Path) -> int:
    checksum = 0
    for path in _files(folder):
        with path.open("rb") as file:
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
    return checksum


def _files(folder: Path) -> list[Path]:
    return [folder / GRAPH_NAME, folder / WEIGHTS_NAME]


@cache
def _spare_cache() -> tempfile.TemporaryDirectory[str]:
    """For as long as this process lives, where the cache can't be written."""
    return tempfile.TemporaryDirectory(prefix="qa-stages-", ignore_cleanup_errors=True)
