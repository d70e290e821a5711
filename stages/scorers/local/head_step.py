"""Calls a BERT or DeBERTa model in torch on packed rows, as `sharing.py` describes them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch

from stages.scorers.local.sharing import OWNER, first_tokens, sight

Batch = Mapping[str, torch.Tensor]


@contextmanager
def reading_options(model: Any, inputs: Batch) -> Iterator[Batch]:
    """Yields inputs on which `model`, however it is wrapped, gives a line of logits for each option."""
    if OWNER not in inputs:
        yield inputs
        return
    owners, positions = inputs[OWNER], inputs["position_ids"]
    sees = sight(owners, positions, start_sees_all=False) & inputs["attention_mask"].bool()[:, None, :]
    read = first_tokens(owners, positions)
    is_bert = model.config.model_type == "bert"
    body = model.bert if is_bert else model.deberta

    def rewire(encoder: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if is_bert:
            mask = torch.where(sees, 0.0, torch.finfo(args[0].dtype).min).to(args[0].dtype)
            return args[:1], kwargs | {"attention_mask": mask[:, None]}
        relative = _relative_positions(encoder, positions) if encoder.relative_attention else None
        # The attention takes one matrix for the whole batch, or one for each row and head.
        if relative is not None:
            relative = relative.repeat_interleave(model.config.num_attention_heads, 0)[None]
        return (args[0], sees), kwargs | {"relative_pos": relative}

    pooler = body.pooler if is_bert else model.pooler
    with (
        body.encoder.register_forward_pre_hook(rewire, with_kwargs=True),
        pooler.register_forward_pre_hook(lambda _, args: args[0][read][:, None]),
    ):
        yield {name: tensor for name, tensor in inputs.items() if name != OWNER}


def label_logit(logits: torch.Tensor, positive_label: int) -> torch.Tensor:
    """The log-odds of one label against all others; a head with a single output gives it as it is."""
    if logits.shape[-1] == 1:
        return logits[..., 0]
    others = [label for label in range(logits.shape[-1]) if label != positive_label]
    return logits[..., positive_label] - logits[..., others].logsumexp(-1)


def _relative_positions(encoder: Any, positions: torch.Tensor) -> torch.Tensor:
    """DeBERTa's bucket for each pair of tokens."""
    buckets = encoder.get_rel_pos(positions.new_empty(int(positions.max()) + 1, 0))[0]
    return buckets[positions[..., :, None], positions[..., None, :]]
