"""T5's first decoder step without the work that only later steps need.

With a single position, self-attention is the identity on its values, and cross-attention can fold
its key and value weights into the one query instead of projecting every input token.
"""

from collections.abc import Mapping
from typing import Any

import torch

from stages.scorers.local.sharing import OWNER, sight


def fuse_activations(model: Any) -> None:
    """Compute the encoder's GELU in one kernel instead of eight; the function is the same."""
    if model.config.dense_act_fn == "gelu_new":
        for block in model.encoder.block:
            block.layer[-1].DenseReluDense.act = torch.nn.GELU(approximate="tanh")


def encode(model: Any, inputs: Mapping[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    """The encoder's states and their mask, for each row or for each option of a packed row."""
    encoder, mask = model.encoder, inputs["attention_mask"]
    if OWNER not in inputs:
        return encoder(input_ids=inputs["input_ids"], attention_mask=mask).last_hidden_state, mask
    owners, positions, present = inputs[OWNER], inputs["position_ids"], mask.bool()
    width = int(positions.max()) + 1
    by_distance = encoder.block[0].layer[0].SelfAttention.compute_bias(width, width)[0]
    bias = by_distance[:, positions[:, :, None], positions[:, None, :]].transpose(0, 1)
    sees = sight(owners, positions, start_sees_all=True) & present[:, None, :]
    bias = bias.masked_fill(~sees[:, None], -1e9)
    states = encoder.dropout(encoder.embed_tokens(inputs["input_ids"]))
    for block in encoder.block:
        states = block(states, None, bias)[0]
    states = encoder.dropout(encoder.final_layer_norm(states))
    options = torch.arange(1, int(owners.max()) + 1, device=owners.device)
    row, option = (options <= owners.amax(1, keepdim=True)).nonzero().T
    return states[row], owners[row] == option[:, None] + 1


def first_step_logits(
    model: Any, encoded: torch.Tensor, attention_mask: torch.Tensor, token_ids: list[int]
) -> torch.Tensor:
    """The logits that `model` gives `token_ids` as its first output token, from its encoder's states."""
    padding = attention_mask[:, None, :] == 0
    start = torch.full((len(encoded),), model.config.decoder_start_token_id, device=encoded.device)
    hidden = model.decoder.embed_tokens(start)
    for block in model.decoder.block:
        own, cross, feed_forward = block.layer
        hidden = hidden + own.SelfAttention.o(own.SelfAttention.v(own.layer_norm(hidden)))
        hidden = hidden + _cross_attend(cross.EncDecAttention, cross.layer_norm(hidden), encoded, padding)
        hidden = feed_forward(hidden)
    hidden = model.decoder.final_layer_norm(hidden)
    if model.config.scale_decoder_outputs:
        hidden = hidden * model.config.d_model**-0.5
    return hidden @ model.lm_head.weight[token_ids].T


def _cross_attend(
    attention: Any, hidden: torch.Tensor, encoded: torch.Tensor, padding: torch.Tensor
) -> torch.Tensor:
    heads = (attention.n_heads, attention.key_value_proj_dim)
    query = attention.q(hidden).unflatten(1, heads)
    folded = torch.einsum("bhk,hkd->bhd", query, attention.k.weight.unflatten(0, heads))
    weights = (folded @ encoded.transpose(1, 2)).masked_fill(padding, -torch.inf).softmax(-1)
    values = torch.einsum("bhd,hkd->bhk", weights @ encoded, attention.v.weight.unflatten(0, heads))
    return attention.o(values.flatten(1))
