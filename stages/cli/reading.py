"""From the reading flags to the readers' arguments."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import stages
from stages.cli.parser import COLUMNS

EXAMPLE = Path(stages.__file__).with_name("examples") / "quiz.jsonl"


def source(args: Namespace) -> str:
    return str(EXAMPLE) if args.example else args.data


def reader_options(args: Namespace) -> dict[str, Any]:
    columns = {column: name for column in COLUMNS if (name := getattr(args, f"{column}_column")) is not None}
    return {
        "multi": args.multi,
        "key": args.key,
        "columns": columns or None,
        "sheet": args.sheet,
        "skip_invalid": args.skip_invalid,
    }
