"""Flan-T5 as two graphs: its encoder, and the first step of its decoder as `t5_step.py` computes it."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from onnx import TensorProto

from stages.scorers.local.int8.graph import Graph, Value, with_progress


def write_encoder(graph: Graph, model: Any) -> None:
    """Reads several rows of one length, which share their `positions` and their `mask`."""
    encoder = model.encoder
    ids, positions = (
        graph.input(name, rank, TensorProto.INT64) for name, rank in (("input_ids", 2), ("positions", 1))
    )
    rows = graph.op("Shape", ids, end=1)
    states = graph.op("Flatten", graph.op("Gather", encoder.embed_tokens.weight, ids), axis=2)
    reach = model.config.relative_attention_max_distance
    by_distance = encoder.block[0].layer[0].SelfAttention.compute_bias(2 * reach + 1, 2 * reach + 1)
    by_pair = graph.op("Gather", by_distance[0, :, reach].T, graph.distances(positions, reach))
    bias = graph.op("Add", graph.op("Transpose", by_pair, perm=[2, 0, 1]), graph.input("mask", rank=4))
    for block in with_progress(encoder.block, "encoder"):
        first, second = block.layer
        attention = first.SelfAttention
        parts = graph.project(
            _normalise(graph, states, first.layer_norm), attention.q, attention.k, attention.v
        )
        attended = graph.attend(parts, rows, bias, attention.n_heads, scale=1.0)
        states = graph.op("Add", states, *graph.project(attended, attention.o))
        states = _feed_forward(graph, states, second)
    graph.save(graph.by_row(_normalise(graph, states, encoder.final_layer_norm), rows))


def write_decoder_step(graph: Graph, model: Any) -> None:
    """Gives the logits of the `labels` for each row of the encoder's `states`."""
    decoder, config = model.decoder, model.config
    encoded, mask = graph.input("states", rank=3), graph.input("mask", rank=3)
    labels = graph.input("labels", rank=1, kind=TensorProto.INT64)
    transposed = graph.op("Transpose", encoded, perm=[0, 2, 1])
    shape = graph.op("Concat", graph.op("Shape", encoded, end=1), np.array([1]), axis=0)
    hidden = graph.op("Expand", decoder.embed_tokens.weight[config.decoder_start_token_id], shape)

    def by_head(vectors: Value, weights: Any) -> Value:
        product = graph.op("MatMul", graph.op("Transpose", vectors, perm=[1, 0, 2]), weights)
        return graph.op("Transpose", product, perm=[1, 0, 2])

    for block in with_progress(decoder.block, "decoder"):
        own, cross, last = block.layer
        in_one = SimpleNamespace(weight=own.SelfAttention.o.weight @ own.SelfAttention.v.weight, bias=None)
        hidden = graph.op("Add", hidden, *graph.project(_normalise(graph, hidden, own.layer_norm), in_one))

        attention = cross.EncDecAttention
        heads = (attention.n_heads, attention.key_value_proj_dim)
        (query,) = graph.project(_normalise(graph, hidden, cross.layer_norm), attention.q)
        folded = by_head(graph.reshape(query, 0, *heads), attention.k.weight.unflatten(0, heads))
        weights = graph.op("Softmax", graph.op("Add", graph.op("MatMul", folded, transposed), mask))
        values = by_head(graph.op("MatMul", weights, encoded), attention.v.weight.unflatten(0, heads).mT)
        hidden = graph.op("Add", hidden, *graph.project(graph.op("Flatten", values), attention.o))
        hidden = _feed_forward(graph, hidden, last)
    hidden = _normalise(graph, hidden, decoder.final_layer_norm)
    scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    graph.save(
        graph.op("Gemm", hidden, graph.op("Gather", model.lm_head.weight, labels), alpha=scale, transB=1)
    )


def _feed_forward(graph: Graph, states: Value, layer: Any) -> Value:
    dense = layer.DenseReluDense
    gate, linear = graph.project(_normalise(graph, states, layer.layer_norm), dense.wi_0, dense.wi_1)
    gated = graph.op("Mul", graph.op("FastGelu", gate), linear)
    return graph.op("Add", states, *graph.project(gated, dense.wo))


def _normalise(graph: Graph, states: Value, norm: Any) -> Value:
    return graph.op("SimplifiedLayerNormalization", states, norm.weight, epsilon=norm.variance_epsilon)
