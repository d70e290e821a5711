"""Batches of similar length, so that little work goes into padding."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

Row = dict[str, list[int]]

# A CPU gains nothing from larger batches, which fall out of its cache.
_CPU_BATCH_TOKENS = 2048
_LARGE_BATCH_TOKENS = 16384


def batches_by_length(lengths: Sequence[int], compact: bool) -> Iterator[list[int]]:
    """Positions in `lengths`, longest first, grouped into batches. `compact` ones suit torch on a CPU."""
    capacity = _CPU_BATCH_TOKENS if compact else _LARGE_BATCH_TOKENS
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if batch:
            width = lengths[batch[0]]
            much_shorter = compact and lengths[position] < 0.9 * width - 4
            if much_shorter or (len(batch) + 1) * width > capacity:
                yield batch
                batch = []
        batch.append(position)
    if batch:
        yield batch


def pad_rows(rows: Sequence[Row], pad_token_id: int, device: Any = None) -> "dict[str, torch.Tensor]":
    import torch
    from torch.nn.utils.rnn import pad_sequence

    return {
        name: pad_sequence(
            [torch.tensor(row[name]) for row in rows],
            batch_first=True,
            padding_value=pad_token_id if name == "input_ids" else 0,
        ).to(device)
        for name in rows[0]
    }
