"""BERT and DeBERTa-v3 as graphs: with a head, or as an embedder.

Written from the weights, which takes seconds and needs no tracing. A graph reads several rows of one
length, which share their `positions` and their `mask`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import TensorProto

from stages.scorers.local.int8.graph import Graph, Value, with_progress


def write_classifier(graph: Graph, model: Any) -> None:
    """Gives the head's outputs for the tokens that it will `read`; the last layer skips the others."""
    mask = graph.input("mask", rank=4)
    states, _ = _encode(graph, model, mask, graph.input("read", rank=1, kind=TensorProto.INT64))
    is_bert = model.config.model_type == "bert"
    pooler = model.base_model.pooler if is_bert else model.pooler
    pooled = graph.op("Tanh" if is_bert else "Gelu", graph.exact(states, pooler.dense))
    graph.save(graph.exact(pooled, model.classifier))


def write_embedder(graph: Graph, model: Any) -> None:
    """Gives the sum of each row's states."""
    states, rows = _encode(graph, model, "", None)
    graph.save(graph.op("ReduceSum", graph.by_row(states, rows), np.array([1]), keepdims=0))


def _encode(graph: Graph, model: Any, mask: Value, read: Value | None) -> tuple[Value, Value]:
    """The tokens' last states, and the number of rows."""
    encoder, heads = model.base_model.encoder, model.config.num_attention_heads
    is_bert = model.config.model_type == "bert"
    ids, positions = (
        graph.input(name, rank, TensorProto.INT64) for name, rank in (("input_ids", 2), ("positions", 1))
    )
    rows = graph.op("Shape", ids, end=1)
    states = _embed(graph, model.base_model.embeddings, ids, positions)
    if not is_bert:
        forward, backward = _distance_buckets(graph, model, positions, rows)

    def add_and_normalise(states: Value, update: Value, output: Any) -> Value:
        return _normalise(
            graph, graph.op("Add", states, *graph.project(update, output.dense)), output.LayerNorm
        )

    for layer in with_progress(encoder.layer, "encoder"):
        attention, bias = layer.attention.self, mask
        if is_bert:
            scale = attention.attention_head_size**-0.5
            query, key, value = graph.project(states, attention.query, attention.key, attention.value)
        else:
            scale = (3 * attention.attention_head_size) ** -0.5
            query, key, value = graph.project(
                states, attention.query_proj, attention.key_proj, attention.value_proj
            )
            to_keys, to_queries = (
                projection(encoder.get_rel_embedding()) * scale
                for projection in (attention.key_proj, attention.query_proj)
            )
            by_query = _distance_scores(graph, graph.by_row(query, rows), to_keys, heads, forward)
            by_key = _distance_scores(graph, graph.by_row(key, rows), to_queries, heads, backward)
            bias = graph.op("Add", by_query, graph.op("Transpose", by_key, perm=[0, 1, 3, 2]))
            bias = graph.op("Add", bias, mask) if mask else bias
        if read and layer is encoder.layer[-1]:
            states, query = (
                graph.op("Flatten", graph.op("Gather", graph.by_row(tokens, rows), read, axis=1), axis=2)
                for tokens in (states, query)
            )
            bias = graph.op("Gather", bias, read, axis=2)
        attended = graph.attend([query, key, value], rows, bias, heads, scale)
        states = add_and_normalise(states, attended, layer.attention.output)
        hidden = graph.op("Gelu", *graph.project(states, layer.intermediate.dense))
        states = add_and_normalise(states, hidden, layer.output)
    return states, rows


def _embed(graph: Graph, embeddings: Any, ids: Value, positions: Value) -> Value:
    states = graph.op("Gather", embeddings.word_embeddings.weight, ids)
    if embeddings.token_type_embeddings is not None:
        types = graph.input("token_type_ids", rank=2, kind=TensorProto.INT64)
        states = graph.op("Add", states, graph.op("Gather", embeddings.token_type_embeddings.weight, types))
    if embeddings.position_embeddings is not None:
        states = graph.op("Add", states, graph.op("Gather", embeddings.position_embeddings.weight, positions))
    states = graph.op("Flatten", states, axis=2)
    if projection := getattr(embeddings, "embed_proj", None):
        states = graph.exact(states, projection)
    return _normalise(graph, states, embeddings.LayerNorm)


def _normalise(graph: Graph, states: Value, norm: Any) -> Value:
    return graph.op("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)


class _Buckets(NamedTuple):
    """For each row, head and pair of tokens, the place of their distance among the buckets in use."""

    places: Value
    first: Value
    end: Value


def _distance_buckets(graph: Graph, model: Any, positions: Value, rows: Value) -> Iterator[_Buckets]:
    """Where DeBERTa looks up each pair's distance, seen from the query and from the key."""
    encoder, span = model.base_model.encoder, model.config.position_buckets
    reach = encoder.max_relative_positions
    buckets = encoder.get_rel_pos(torch.empty(2 * reach + 1, 0))[0, reach].int()
    distances = graph.distances(positions, reach)
    shape = graph.op("Concat", rows, np.array([model.config.num_attention_heads, 1, 1]), axis=0)
    for signed in (buckets, -buckets):
        own = graph.op("Gather", (span + signed).clamp(0, 2 * span - 1), distances)
        first, last = (graph.reshape(graph.op(extreme, own), 1) for extreme in ("ReduceMin", "ReduceMax"))
        places = graph.op("Expand", graph.op("Sub", own, first), shape)
        yield _Buckets(places, first, graph.op("Add", last, np.array([1], np.int32)))


def _distance_scores(graph: Graph, tokens: Value, distances: Any, heads: int, buckets: _Buckets) -> Value:
    """For each head and pair of tokens, the first one's product with the vector of their distance."""
    by_head = graph.op("Transpose", graph.reshape(tokens, 0, 0, heads, -1), perm=[0, 2, 1, 3])
    table = distances.unflatten(1, (heads, -1)).permute(1, 2, 0)
    in_use = graph.op("Slice", table, buckets.first, buckets.end, np.array([2], np.int32))
    return graph.op("GatherElements", graph.op("MatMul", by_head, in_use), buckets.places, axis=3)
