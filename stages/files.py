"""Writing that leaves either the old content or the new, never a part."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or a new folder; on success it is moved to `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield staging / target.name
        (staging / target.name).replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def atomic_folder(target: Path, last: str) -> Iterator[Path]:
    """Yield an empty folder whose entries, on success, replace their namesakes in `target`.

    The entry `last` marks the set as whole: the old one leaves first and the new one arrives last.
    """
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted((entry.name for entry in new.iterdir()), key=lambda name: name == last)
        for name in reversed(names):
            if (target / name).exists():
                (target / name).rename(old / name)
        for name in names:
            (new / name).rename(target / name)
