"""Progress on standard error: a bar in a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Generator, Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES = 30


def with_progress(
    items: Iterable[Item], *, total: int, done: int = 0, printing: bool = False
) -> Generator[Item, None, None]:
    """`printing` takes the bar down while the caller has an item, so that it can write to the terminal."""
    if sys.stderr.isatty():
        return _with_bar(items, total, done, printing)
    return _with_lines(items, total, done)


def _with_bar(items: Iterable[Item], total: int, done: int, printing: bool) -> Generator[Item, None, None]:
    columns = ("Answering", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=600,
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        for item in items:
            bar.advance(task)
            if printing:
                bar.stop()
            yield item
            bar.start()


def _with_lines(items: Iterable[Item], total: int, done: int) -> Generator[Item, None, None]:
    started = reported = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - reported >= SECONDS_BETWEEN_LINES:
            minutes = (total - done - count) * (now - started) / count / 60
            print(f"{done + count:,} of {total:,} answered, about {minutes:.0f} min left", file=sys.stderr)
            reported = now
