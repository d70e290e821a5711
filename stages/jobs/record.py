"""The record beside a journal: what its results depend on, and how they were made."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stages.errors import InputError
from stages.files import atomic_path

FORMAT = 1
_CHANGES = {
    "input": "the input has changed",
    "context": "the context has changed",
    "settings": "the settings (--every, --skip, --threshold, --min-confidence, --trace, or the command) "
    "have changed",
    "model": "the model has changed",
}


@dataclass(frozen=True)
class Record:
    """What a run's results depend on (`fingerprints`), and how they were made (`run`).

    `replaces` is the modification time of the old report that the run was allowed to overwrite.
    """

    fingerprints: dict[str, str]
    run: dict[str, Any]
    replaces: int | None = None

    def write(self, journal: Path) -> None:
        with atomic_path(record_path(journal)) as partial:
            partial.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n")

    @classmethod
    def read(cls, journal: Path) -> "Record | None":
        path = record_path(journal)
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["format"]) == FORMAT:
                return cls(dict(stored["fingerprints"]), dict(stored["run"]), stored.get("replaces"))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged; delete it, or start again with --overwrite") from error
        raise InputError(f"{path} has format {version}, but this release reads {FORMAT}; upgrade qa-stages")

    @property
    def model(self) -> str | None:
        """The name under which the model that began the run is found today."""
        model = self.run.get("model")
        # The presets of 0.1.0, whose records have no `min_confidence`, are now called base-v1 and large-v1.
        return f"{model}-v1" if model in ("base", "large") and "min_confidence" not in self.run else model

    def require_same(self, fingerprints: dict[str, str], output: Path) -> None:
        changes = [
            _CHANGES[part] for part, value in fingerprints.items() if self.fingerprints.get(part) != value
        ]
        if changes:
            named = {"model": self.model, **self.run.get("stages", {})}
            flags = " ".join(f"--{flag} {name}" for flag, name in named.items())
            began = f" with {flags}" if _CHANGES["model"] in changes and self.model else ""
            raise InputError(
                f"can't resume {output}: {' and '.join(changes)} since it was started{began}; "
                "undo the change, name another --output, or start again with --overwrite"
            )


def record_path(journal: Path) -> Path:
    return journal.with_name(journal.name + ".job")


def describe_hardware(device: str | None, processes: int) -> str:
    from stages.scorers.local.cpu import is_surely_cpu, thread_count

    parts = [_processor(), f"{os.cpu_count()} cores", f"threads: {thread_count()}"]
    if not is_surely_cpu(device):
        import torch

        from stages.scorers.local.devices import pick_device

        if (used := pick_device(device)).type != "cpu":
            parts.append(torch.cuda.get_device_name(used) if used.type == "cuda" else used.type)
    if processes > 1:
        parts.append(f"{processes} processes")
    return ", ".join(parts)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, platform.processor() gives only the architecture
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
