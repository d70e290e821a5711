"""One pass for all options: the context and question are read once, and each option attends to them.

A packed row is the shared start, and then the rest of each option's plain row. Every token keeps the
position that it has in the plain row, and no option sees another, so their order changes no score.

For a head, each option also brings its own first token, which the head reads, and the start sees only
itself. T5 is not trained for this, and judges best if the start sees all the options while its
decoder reads only one option's own tokens.
"""

from collections.abc import Sequence
from typing import Any

from stages.errors import InputError
from stages.scorers.local.batching import Row

# Which option a token belongs to, counted from 1; 0 is the shared start and the padding.
OWNER = "option_numbers"


def require_sharing(can_share: bool, model_type: str) -> None:
    if not can_share:
        raise InputError(
            f"shared_context works with T5, BERT and DeBERTa-v3 models, not with this {model_type}; "
            "choose one of those, or turn shared_context off"
        )


def pack(rows: Sequence[Row], without_candidate: Row, most: int, for_head: bool) -> list[Row]:
    """The plain rows of a question, packed; a new row begins where the options pass `most` tokens."""
    start = min(_common_length(row["input_ids"], without_candidate["input_ids"]) for row in rows)
    packed: list[Row] = []
    for row in rows:
        own = [*([0] if for_head else []), *range(start, len(row["input_ids"]))]
        if not packed or len(packed[-1][OWNER]) - start + len(own) > most:
            packed.append(_take(row, range(start), 0))
        for name, values in _take(row, own, max(packed[-1][OWNER], default=0) + 1).items():
            packed[-1][name] += values
    return packed


def score_count(row: Row) -> int:
    return row[OWNER][-1] if OWNER in row else 1


def sight(owners: Any, positions: Any, start_sees_all: bool) -> Any:
    """Which tokens each token of a packed row sees. It takes arrays or tensors, of one row or a batch."""
    in_start, same = owners == 0, owners[..., :, None] == owners[..., None, :]
    if start_sees_all:
        return same | in_start[..., None, :] | in_start[..., :, None]
    return same | (in_start & (positions > 0))[..., None, :]


def first_tokens(owners: Any, positions: Any) -> Any:
    """Which tokens of a packed row a head reads."""
    return (owners > 0) & (positions == 0)


def _take(row: Row, positions: Sequence[int], owner: int) -> Row:
    taken = {name: [values[position] for position in positions] for name, values in row.items()}
    return taken | {"position_ids": list(positions), OWNER: [owner] * len(positions)}


def _common_length(first: list[int], second: list[int]) -> int:
    """The closing token is never shared."""
    pairs = list(zip(first[:-1], second[:-1], strict=False))
    return next((position for position, (a, b) in enumerate(pairs) if a != b), len(pairs))
