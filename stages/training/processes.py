"""The little that the processes of one run say to each other outside the Trainer."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch.distributed as distributed

from stages.errors import InputError

Value = TypeVar("Value")


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def from_all(value: Value) -> list[Value]:
    """Every process's value, by rank. None returns before all have called."""
    if count() == 1:
        return [value]
    values: list[Any] = [None] * count()
    distributed.all_gather_object(values, value)
    return values


def on_first(action: Callable[[], Value]) -> Value:
    """Run `action` in the first process only; all of them get its result, or its complaint."""
    result: Any = None
    failure: Exception | None = None
    if rank() == 0:
        try:
            result = action()
        except (InputError, OSError) as error:
            failure = error
    result, failure = from_all((result, failure))[0]
    if failure is not None:
        raise failure
    return result


def leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
