"""Keeps documents' sentences and embeddings on disk, so that a book is read and indexed only once.

The cache only saves time: whatever is wrong with it, the work goes on.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from stages.errors import InputError
from stages.files import read_checked, write_checked

SIZE_VARIABLE = "STAGES_INDEX_CACHE_MB"
_DEFAULT_MEGABYTES = "1000"

Content = Literal["sentences", "vectors"]


class IndexCache:
    """Each file is named by a digest of its `key`, which holds all that its content depends on."""

    def __init__(self, most_bytes: int) -> None:
        from huggingface_hub import constants

        self._most_bytes = most_bytes
        self._folder = Path(constants.HF_ASSETS_CACHE, "qa-stages", "indexes")
        self._has_grown = False

    def get(self, content: Content, key: Sequence[object]) -> bytes | None:
        path = self._path(content, key)
        with suppress(OSError):
            os.utime(path)  # so that `trim` spares what is in use
        return read_checked(path)

    def put(self, content: Content, key: Sequence[object], data: bytes) -> None:
        self._has_grown = True
        with suppress(OSError):
            # It holds the user's text, so nobody else may read it.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_checked(self._path(content, key), data)

    def trim(self) -> None:
        """After a `put`, delete the files that were used longest ago, until the rest fit the size limit."""
        if not self._has_grown:
            return
        with suppress(OSError):  # another process may be trimming too
            files = [(path.stat(), path) for path in self._folder.iterdir() if path.is_file()]
            room = self._most_bytes
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
                room -= status.st_size
                if room < 0:
                    path.unlink()

    def _path(self, content: Content, key: Sequence[object]) -> Path:
        return self._folder / f"{hashlib.sha256(ascii(list(key)).encode()).hexdigest()}.{content}"


def open_index_cache() -> IndexCache | None:
    """None if the user has turned it off."""
    megabytes = os.environ.get(SIZE_VARIABLE) or _DEFAULT_MEGABYTES
    if not megabytes.isdecimal():
        raise InputError(f"{SIZE_VARIABLE} is '{megabytes}'; give a number of megabytes, or 0 for no cache")
    return IndexCache(int(megabytes) * 10**6) if int(megabytes) else None
