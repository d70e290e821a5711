"""What a scorer must know of a model in order to answer from its int8 graphs, without loading it."""

import hashlib
from dataclasses import dataclass
from typing import Any

_DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "position_buckets": 256,
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
}
# Converting takes the memory of the float32 model, which for Flan-T5-XXL few machines have.
_MOST_ENCODER_PARAMETERS = 2e9


@dataclass(frozen=True)
class Outline:
    """`can_share` tells whether it can read a context once for all options."""

    model_type: str
    parameters: int
    has_graphs: bool
    can_share: bool
    config_digest: str


def outline_of(model: Any) -> Outline:
    config = model.config
    digest = hashlib.sha256(config.to_json_string().encode()).hexdigest()
    return Outline(config.model_type, model.num_parameters(), _has_graphs(model), can_share(config), digest)


def can_share(config: Any) -> bool:
    return config.model_type in ("bert", "deberta-v2", "t5") and not getattr(config, "conv_kernel_size", 0)


def _has_graphs(model: Any) -> bool:
    config = model.config
    if config.model_type == "t5":
        fits = model.encoder.num_parameters() < _MOST_ENCODER_PARAMETERS
        return fits and model.can_generate() and config.is_gated_act and config.dense_act_fn == "gelu_new"
    if config.model_type == "deberta-v2":
        is_v3 = all(getattr(config, name, None) == value for name, value in _DEBERTA_V3.items())
        both_ways = sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
        return is_v3 and both_ways and not getattr(config, "conv_kernel_size", 0)
    return config.model_type == "bert" and config.hidden_act == "gelu" and not config.is_decoder
