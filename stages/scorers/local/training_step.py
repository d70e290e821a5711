"""What a training step knows of a model: how to call its head, what that costs, and how to spare a CPU."""

from typing import Any

import torch
from torch.utils.checkpoint import checkpoint as recomputed
from transformers import TrainingArguments

from stages.scorers.local.head_step import Batch, label_logit, reading_options
from stages.scorers.settings import ScorerSettings


def candidate_logits(
    model: Any, wrapped: Any, rows: Batch, settings: ScorerSettings, tokens_per_pass: int | None
) -> torch.Tensor:
    """Score each candidate of a batch, with gradients. `wrapped` is `model` as the Trainer calls it."""

    def forward(called: Any, part: Batch) -> torch.Tensor:
        with reading_options(model, part) as read:
            if settings.positive_label is not None:
                return label_logit(called(**read).logits, settings.positive_label)
            # As at inference, the multiple-choice head gets each option as a question of one choice.
            return called(**{name: tensor[:, None] for name, tensor in read.items()}).logits[:, 0]

    *first, last = _slices(rows, tokens_per_pass)
    # Only the last pass keeps its activations; the others are computed again for their gradients.
    # They bypass the wrapper of a distributed run, which expects one call for each backward pass.
    logits = [recomputed(forward, model, part, use_reentrant=False) for part in first]
    return torch.cat([*logits, forward(wrapped, last)])


def operations_per_token(model: Any, lora: Any) -> tuple[float, float]:
    """Estimate the floating-point operations of a forward pass and of a backward pass."""
    forward = 2 * model.num_parameters(exclude_embeddings=True)
    if lora is None:
        return forward, 2 * forward
    layers = model.config.num_hidden_layers
    return forward, forward * min(lora.top_layers or layers, layers) / layers


def speed_up(model: Any, arguments: TrainingArguments) -> None:
    """Spare a step on a CPU some work, without changing what the model computes."""
    if arguments.device.type != "cpu":
        return
    if model.config.model_type == "deberta-v2":
        for layer in model.deberta.encoder.layer:
            layer.attention.self.register_forward_pre_hook(_only_distances_in_use, with_kwargs=True)
    elif arguments.bf16:
        # In bfloat16, the backward pass of torch's fused attention takes longer than all the rest.
        model.set_attn_implementation("eager")


def _slices(rows: Batch, tokens: int | None) -> list[Batch]:
    """Cut a batch into slices of at most `tokens` tokens, or of one row, each without needless padding."""
    mask = rows["attention_mask"]
    if tokens is None or mask.numel() <= tokens:
        return [rows]
    size = max(1, tokens // mask.shape[1])
    slices = (slice(start, start + size) for start in range(0, len(mask), size))
    return [{name: row[own, : int(mask[own].sum(1).max())] for name, row in rows.items()} for own in slices]


def _only_distances_in_use(attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """DeBERTa scores each token against all 512 distances, though a short row holds few of them."""
    table, distances = kwargs.get("rel_embeddings"), kwargs.get("relative_pos")
    if table is None or distances is None:
        return None
    middle = len(table) // 2
    attention.pos_ebd_size = reach = min(middle, int(distances.max()) + 1)
    return args, kwargs | {"rel_embeddings": table[middle - reach : middle + reach]}
