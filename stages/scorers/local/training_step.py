"""What a training step knows of a model: how to call its head, what that costs, and how to spare a CPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint as recomputed
from transformers import TrainingArguments

from stages.scorers.local.head_step import Batch, label_logit, reading_options
from stages.scorers.local.prompts import Encoding, PromptBuilder
from stages.scorers.local.seq2seq import label_tokens
from stages.scorers.local.t5_step import fuse_activations
from stages.scorers.settings import ScorerSettings

# For each candidate of a seq2seq model's batch: its row, its label's token, and any token to subtract.
LABEL_READS = "label_reads"
_NO_TOKEN = -1


def label_reads(prompts: PromptBuilder, encodings: Sequence[Encoding], counts: Sequence[int]) -> torch.Tensor:
    """Where the logits of a batch's candidates are found. Each encoding has one of the `counts` of them."""
    tokens = label_tokens(prompts.tokenizer, prompts.settings)
    reads: list[tuple[int, ...]] = []
    first = 0
    for encoding, count in zip(encodings, counts, strict=True):
        labels = [tokens[label] for label in encoding.template.labels]
        if encoding.template.lists_options:
            reads += [(first, label, _NO_TOKEN) for label in labels[:count]]
        else:
            reads += [(first + row, *labels) for row in range(count)]
        first += len(encoding.rows)
    return torch.tensor(reads)


def candidate_logits(
    model: Any, wrapped: Any, rows: Batch, settings: ScorerSettings, tokens_per_pass: int | None
) -> torch.Tensor:
    """Score each candidate of a batch, with gradients. `wrapped` is `model` as the Trainer calls it."""

    def forward(called: Any, part: Batch) -> torch.Tensor:
        if LABEL_READS in rows:
            start = torch.full_like(part["input_ids"][:, :1], model.config.decoder_start_token_id)
            text = {name: part[name] for name in ("input_ids", "attention_mask")}
            return called(**text, decoder_input_ids=start, use_cache=False).logits[:, 0]
        with reading_options(model, part) as read:
            if settings.positive_label is not None:
                return label_logit(called(**read).logits, settings.positive_label)
            # As at inference, the multiple-choice head gets each option as a question of one choice.
            return called(**{name: tensor[:, None] for name, tensor in read.items()}).logits[:, 0]

    *first, last = _slices({name: own for name, own in rows.items() if name != LABEL_READS}, tokens_per_pass)
    # Only the last pass keeps its activations; the others are computed again for their gradients.
    # They bypass the wrapper of a distributed run, which expects one call for each backward pass.
    parts = [recomputed(forward, model, part, use_reentrant=False) for part in first]
    logits = torch.cat([*parts, forward(wrapped, last)]).float()
    if LABEL_READS not in rows:
        return logits
    row, label, against = rows[LABEL_READS].T
    return logits[row, label] - torch.where(against == _NO_TOKEN, 0.0, logits[row, against])


def operations_per_token(model: Any, lora: Any) -> tuple[float, float]:
    """Estimate the floating-point operations of a forward pass and of a backward pass."""
    reader = model.get_encoder() if model.config.is_encoder_decoder else model
    forward = 2 * reader.num_parameters(exclude_embeddings=True)
    if lora is None:
        return forward, 2 * forward
    layers = model.config.num_hidden_layers
    return forward, forward * min(lora.top_layers or layers, layers) / layers


def speed_up(model: Any, arguments: TrainingArguments) -> None:
    """Spare a step on a CPU some work, without changing what the model computes."""
    if arguments.device.type != "cpu":
        return
    if model.config.model_type == "t5":
        fuse_activations(model)
    if model.config.model_type == "deberta-v2":
        for layer in model.deberta.encoder.layer:
            layer.attention.self.register_forward_pre_hook(_only_distances_in_use, with_kwargs=True)
    elif arguments.bf16:
        # In bfloat16, the backward pass of torch's fused attention takes longer than all the rest.
        model.set_attn_implementation("eager")


def hold_frozen_weights_in_bfloat16(model: Any) -> None:
    """Autocast would round them anew at every step. They are then of no use for saving or merging."""
    for module in model.modules():
        if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
            module.bfloat16()
        if hasattr(module, "cast_input_dtype_enabled"):  # peft's copy to float32, which autocast undoes
            module.cast_input_dtype_enabled = False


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
