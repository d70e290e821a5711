"""Reading predictions made earlier: our results, a scores file, or the official MultiRC file."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from stages.errors import InputError
from stages.jobs import scores_file
from stages.jobs.job import Job
from stages.jobs.record import Record
from stages.result import OptionResult, Result

_RESULT = TypeAdapter(Result)
_REMEDY = 'give results with "id" and "answers", a --scores file, or the official MultiRC prediction file'


class Predictions:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"{path}: no such file; {_REMEDY}")
        _, first = next(self._rows(), ("", None))
        self.header = scores_file.read_header(first, path)
        self.record = self.header.record if self.header else Record.read(path)

    def results(self, job: Job) -> Iterator[Result]:
        """Those for questions that the job leaves out on purpose are passed over."""
        selected = {question.id: question for question in job.questions}
        left_out = {question.id for question in job.source} - selected.keys()
        expand = scores_file.Expander(self.header, job, self.path) if self.header else None
        rows = self._rows()
        if self.header:
            next(rows)
        for place, row in rows:
            try:
                result = expand(row) if expand else _official(row) if "pid" in row else _ours(row)
            except InputError:
                raise
            except ValidationError as error:
                fault = error.errors()[0]
                field = ".".join(map(str, fault["loc"]))
                raise InputError(f"{self.path}, {place}: {field}: {fault['msg']}; {_REMEDY}") from error
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(f"{self.path}, {place}: not a prediction ({error}); {_REMEDY}") from error
            if result.id not in left_out:
                yield result

    def _rows(self) -> Iterator[tuple[str, Any]]:
        with self.path.open("rb") as file:
            start = file.read(4096)
        utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell's ">" writes
        place = "line 1"
        try:
            with self.path.open(encoding="utf-16" if utf16 else "utf-8-sig") as text:
                is_array = text.read(4096).lstrip().startswith("[")
                text.seek(0)
                if is_array:
                    place = "the list"
                    yield from ((f"item {number}", row) for number, row in enumerate(json.load(text), 1))
                for number, line in enumerate(text, 1):
                    place = f"line {number}"
                    if line.strip():
                        yield place, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path}, {place}: not valid JSON; {_REMEDY}") from error


def _ours(row: dict[str, Any]) -> Result:
    bare = {name: row[name] for name in ("id", "answers") if name in row}
    if type(bare.get("id")) is int:
        bare["id"] = str(bare["id"])
    # Strict, or true and false would pass for the options 1 and 0.
    try:
        return _RESULT.validate_json(json.dumps({**row, **bare}), strict=True)
    except ValidationError:
        # Another system's rows may use the names of our other fields for something else.
        return _RESULT.validate_json(json.dumps(bare), strict=True)


def _official(row: dict[str, Any]) -> Result:
    scores = row["scores"]
    if not scores or any(not 0 <= score <= 1 for score in scores):
        raise ValueError("scores must be one number from 0 to 1 for each option")
    options = [OptionResult("", "selected" if score > 0.5 else "rejected", score, {}) for score in scores]
    answers = [index for index, option in enumerate(options) if option.status == "selected"]
    return Result(f"{row['pid']}=={row['qid']}", answers, options=options)
