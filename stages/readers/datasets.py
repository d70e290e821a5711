"""Data sets by name: from STAGES_DATA_DIR where that is set, else from their authors or the Hub."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from stages.errors import InputError
from stages.readers.download import Archive, fetch_member
from stages.readers.hub import hub_files

_BOOK = "OpenBookQA-V1-Sep2018/Data/Main/openbook.txt"
_BOOK_QUESTIONS = "OpenBookQA-V1-Sep2018/Data/Additional/{}_complete.jsonl"
_MULTIRC = {"train": "splitv2/train_456-fixedIds.json", "dev": "splitv2/dev_83-fixedIds.json"}

ARCHIVES = {
    "multirc": Archive(
        "https://cogcomp.seas.upenn.edu/multirc/data/mutlirc-v2.zip",  # sic
        {
            _MULTIRC["train"]: "9811f0abbcea2aa61ea1943426ca2052d87632a1b08e71c34ef19c300019c560",
            _MULTIRC["dev"]: "e6ae52d40d561f301311e904d96dbd77f2d75b785fbabdae437621ad5f6c61ea",
        },
    ),
    "openbookqa": Archive(
        "https://s3-us-west-2.amazonaws.com/ai2-website/data/OpenBookQA-V1-Sep2018.zip",
        {
            _BOOK: "42daf7849bd9ad1096599279e8875038fe8bf55e35c4757d67ec5a2f51ad795c",
            _BOOK_QUESTIONS.format(
                "train"
            ): "804c5117c096a047e3e826627efd472902e6717e51f5deb1ab831a6465f6098f",
            _BOOK_QUESTIONS.format("dev"): "aa697e2c1ea4cd4ce7bbf1c64dc3385940a1399448a00a9d62a78b85109f627d",
            _BOOK_QUESTIONS.format(
                "test"
            ): "2a5566ba69bb7196e3b24aa26fcfeea717272dfad6527aebd5e3a6fc0a121ace",
        },
    ),
}
_ON_THE_HUB = {
    "race": ("ehovy/race", "all"),
    "race-middle": ("ehovy/race", "middle"),
    "race-high": ("ehovy/race", "high"),
    "arc-easy": ("allenai/ai2_arc", "ARC-Easy"),
    "arc-challenge": ("allenai/ai2_arc", "ARC-Challenge"),
    "squad": ("rajpurkar/squad", "plain_text"),
}
_WITHOUT_TEST = ("multirc", "squad")
_NAME = re.compile(r"([A-Za-z][\w-]+|\w[\w.-]*/\w[\w.-]*)(?::([\w. -]+))?:([\w.-]+)")


@dataclass(frozen=True)
class DataSet:
    """`name` is one of ours, or a Hub id."""

    name: str
    config: str | None
    split: str

    @classmethod
    def parse(cls, source: str | Path) -> "DataSet | None":
        """None for a path. A file that exists wins over a data set of the same name."""
        match = _NAME.fullmatch(str(source))
        if match is None or os.path.exists(source):  # noqa: PTH110 - Path.exists raises on overlong names
            return None
        if "/" in match[1]:
            return cls(*match.groups())
        name, split = match[1].lower(), match[3].lower()
        split = "dev" if split in ("validation", "val") else split
        names = [*ARCHIVES, *_ON_THE_HUB]
        if name not in names or match[2]:
            raise InputError(
                f"no such file or data set; the names are {', '.join(names)} and owner/name:split"
            )
        splits = ("train", "dev") if name in _WITHOUT_TEST else ("train", "dev", "test")
        if split not in splits:
            raise InputError(f"{name} has no split {split!r}; choose from {', '.join(splits)}")
        return cls(name, None, split)

    @property
    def race_levels(self) -> list[str]:
        """Empty unless this is RACE in STAGES_DATA_DIR, where one archive holds every split."""
        levels = {"race": ["high", "middle"], "race-high": ["high"], "race-middle": ["middle"]}
        return levels.get(self.name, []) if _data_dir() else []

    def files(self) -> list[Path]:
        if self.name == "multirc":
            return [_archive_file(self.name, _MULTIRC[self.split])]
        if self.name == "openbookqa":
            return [_archive_file(self.name, _BOOK_QUESTIONS.format(self.split))]
        if self.name not in _ON_THE_HUB:
            return hub_files(self.name, self.config, self.split)
        repo, config = _ON_THE_HUB[self.name]
        if not _data_dir():
            return hub_files(repo, config, self.split)
        if self.race_levels:
            return [_local_file("race/RACE", "race/RACE.tar.gz")]
        if self.name == "squad":
            return [_local_file(f"squad/{self.split}-v1.1.json")]
        return [_local_file(f"arc/{config}-{self.split.title()}.jsonl")]

    def book(self) -> Path | None:
        """The facts that the data set's questions share, if it has any."""
        return _archive_file("openbookqa", _BOOK) if self.name == "openbookqa" else None


def _data_dir() -> str:
    return os.environ.get("STAGES_DATA_DIR", "")


def _archive_file(name: str, member: str) -> Path:
    return _local_file(f"{name}/{member}") if _data_dir() else fetch_member(ARCHIVES[name], member)


def _local_file(*candidates: str) -> Path:
    paths = [Path(_data_dir()).expanduser() / candidate for candidate in candidates]
    for path in paths:
        if path.exists():
            return path
    raise InputError(f"{paths[-1]} is missing; put it there, or unset STAGES_DATA_DIR to download the data")
