"""Running a job: to a stream, or to a journal from which a stopped run goes on."""

import os
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stages.errors import InputError, notice
from stages.jobs import journal, sharding
from stages.jobs.job import Job
from stages.jobs.record import Record, describe_hardware, record_path
from stages.outputs import exclusive, require_new
from stages.processes import process_count
from stages.reports.progress import with_progress
from stages.result import Result
from stages.scorers.replies import keeping_replies
from stages.version import __version__

if TYPE_CHECKING:
    from stages.pipeline import Pipeline


@dataclass(frozen=True)
class Finished:
    """A finished job. Each call of `results` reads them from disk again, so they are never all in memory."""

    record: Record
    results: Callable[[], Iterator[Result]]
    pipeline: "Pipeline | None" = None


def journal_beside(output: Path) -> Path:
    """Where the results wait until a report can be written from them."""
    return output.with_name(output.name + ".partial.jsonl")


def replies_path(journal: Path) -> Path:
    """Where a server's replies wait until the job is done."""
    return journal.with_name(journal.name + ".replies")


def load(job: Job) -> "Pipeline":
    """The job's pipeline, with its swapped stages."""
    return job.pipeline or _load(job)


def stream(job: Job) -> Generator[Result, None, None]:
    results = sharding.answer_from(job, load(job), 0)
    return with_progress(results, total=len(job.questions), printing=True)


def assist(job: Job) -> None:
    """Answer this process's share of a job. Every process but the first calls this."""
    for _ in sharding.answer_from(job, load(job), 0):
        pass


@contextmanager
def complete(
    job: Job, output: Path | None, *, is_journal: bool, resume: bool = False, overwrite: bool = False
) -> Iterator[Finished]:
    """Answer every question into a journal, holding `output` against other runs until the block ends.

    Unless `output` is the journal itself, the block writes it, and then the journal is removed.
    """
    if output is None:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as block:
            path = Path(folder) / "results.jsonl"
            yield _fill(job, path, path, block, resume=False)
        return
    path = output if is_journal else journal_beside(output)
    with exclusive(output):
        resume = resume and path.exists()
        if not resume and not overwrite:
            require_new(path, resumable=True)
            require_new(output)
        with ExitStack() as block:
            yield _fill(job, path, output, block, resume=resume)
        if not is_journal:
            path.unlink()
            record_path(path).unlink()


def _fill(job: Job, path: Path, output: Path, block: ExitStack, *, resume: bool) -> Finished:
    """A server's replies are kept until `block` ends, since `check` asks again after the answers."""
    earlier, done, size = None, 0, 0
    replaces = output.stat().st_mtime_ns if output != path and output.exists() else None
    if resume and replaces and replaces != getattr(Record.read(path), "replaces", None):
        raise InputError(f"{output} already exists and is newer than the run to resume; move it away first")
    if resume and path.stat().st_size:
        earlier = Record.read(path)
        if earlier is None:
            raise InputError(
                f"can't resume {output}: without {record_path(path)} there is no telling what it was made "
                "from; put that file back, name another --output, or start again with --overwrite"
            )
        earlier.require_same(job.fingerprints, output)
        done, size = journal.survey(path, job.unlimited)

    pipeline = load(job)
    record = _record(job, pipeline, replaces)
    total = len(job.questions)
    if earlier:
        earlier.require_same(record.fingerprints, output)
        notice(f"resuming {output}: {min(done, total):,} of {total:,} questions are already answered")
    # The old results go before the new record comes, so that a kill in between can't pair the two.
    if path.exists():
        os.truncate(path, size)
    if earlier and done >= total:
        record = earlier
    else:
        record.write(path)
    results = with_progress(sharding.answer_from(job, pipeline, done), total=total, done=done)
    block.enter_context(keeping_replies(replies_path(path), resume=resume))
    with closing(results):
        journal.append(path, results)
    return Finished(record, lambda: journal.read(path, total), pipeline)


def _record(job: Job, pipeline: "Pipeline", replaces: int | None) -> Record:
    run = {
        **job.labels,
        "fingerprint": pipeline.fingerprint,
        "backends": pipeline.backends,
        "fitted_confidence": pipeline.has_fitted_confidence,
        "every": job.every,
        "limit": job.limit,
        "skipped": sorted(job.skip),
        "thresholds": dict(job.thresholds),
        "min_confidence": job.min_confidence,
        "hardware": describe_hardware(job.device, process_count()),
        "version": __version__,
    }
    return Record({**job.fingerprints, "model": pipeline.fingerprint}, run, replaces)


def _load(job: Job) -> "Pipeline":
    if sys.stderr.isatty():
        notice(f"loading {job.labels.get('model', job.model)} ...")
    from stages.pipeline import Pipeline

    return Pipeline.from_pretrained(job.model, job.revision, job.device, backend=job.backend, **job.stages)
