"""Writes an ONNX graph whose matrix products run in int8, with its weights in a file that can be mapped.

ONNX Runtime's own quantiser gives all tokens one scale, which T5's few huge activations would set.
Here each token has its own.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from rich.console import Console
from rich.progress import track

from stages.scorers.local.int8.cache import GRAPH_NAME, WEIGHTS_NAME

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = ("MatMulIntegerToFloat", "MultiHeadAttention", "FastGelu")
# Without VNNI, x86 adds pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64
_LARGEST_ACTIVATION = 127
_ZERO_POINT = 128
_PAGE_BYTES = 4096

# The name of a value in the graph, most often a matrix with a line for each token.
Value = str


class Graph:
    """Is written into `folder`. Without `int8`, its products stay in float32."""

    def __init__(self, folder: Path, int8: bool = True) -> None:
        self._folder, self._int8 = folder, int8
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        (folder / WEIGHTS_NAME).touch()

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def op(self, operator: str, *inputs: Value | np.ndarray | torch.Tensor, **attributes: Any) -> Value:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}-{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def reshape(self, value: Value, *shape: int) -> Value:
        return self.op("Reshape", value, np.array(shape))

    def project(self, tokens: Value, *layers: Any) -> list[Value]:
        """Each linear layer's output for one input, which is quantised once."""
        if not self._int8:
            return [self.exact(tokens, layer) for layer in layers]
        largest = self.op("ReduceMax", self.op("Abs", tokens), np.array([1]))
        step = self.op("Max", self.op("Div", largest, _scalar(_LARGEST_ACTIVATION)), _scalar(1e-20))
        zero = _scalar(_ZERO_POINT, np.uint8)
        steps = self.reshape(step, -1)
        zeros = self.op("Expand", zero, self.op("Shape", steps))
        rounded = self.op("QuantizeLinear", tokens, steps, zeros, axis=0)
        outputs = []
        for layer in layers:
            weight = layer.weight.detach()
            scale = weight.abs().amax(1).clamp(min=1e-20) / _LARGEST_WEIGHT
            integers = (weight / scale[:, None]).round().to(torch.int8).T
            product = self.op("MatMulIntegerToFloat", rounded, integers, _scalar(1), scale, zero)
            outputs.append(self._with_bias(self.op("Mul", product, step), layer))
        return outputs

    def exact(self, tokens: Value, layer: Any) -> Value:
        """A linear layer's output in float32."""
        return self._with_bias(self.op("MatMul", tokens, layer.weight.T), layer)

    def attend(
        self, query_key_value: list[Value], rows: Value, bias: Value, heads: int, scale: float
    ) -> Value:
        """Attention within each of `rows` rows of equal length, whose tokens follow one another."""
        batched = (self.by_row(tokens, rows) for tokens in query_key_value)
        output = self.op("MultiHeadAttention", *batched, "", "", bias, num_heads=heads, scale=scale)
        return self.op("Flatten", output, axis=2)

    def by_row(self, tokens: Value, rows: Value) -> Value:
        shape = self.op("Concat", rows, np.array([-1]), self.op("Shape", tokens, start=1), axis=0)
        return self.op("Reshape", tokens, shape)

    def distances(self, positions: Value, reach: int) -> Value:
        """For each pair of tokens, how far the second comes after the first, counted from `-reach`."""
        after = self.op("Sub", positions, self.reshape(positions, -1, 1))
        return self.op("Add", self.op("Clip", after, np.array(-reach), np.array(reach)), np.array(reach))

    def save(self, output: Value) -> None:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "model", self._inputs, [result], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        (self._folder / GRAPH_NAME).write_bytes(model.SerializeToString())

    def _with_bias(self, output: Value, layer: Any) -> Value:
        return output if layer.bias is None else self.op("Add", output, layer.bias)

    def _constant(self, value: np.ndarray | torch.Tensor) -> Value:
        name = f"constant-{len(self._constants)}"
        array = value.detach().contiguous().numpy() if isinstance(value, torch.Tensor) else value
        is_large = array.nbytes > _PAGE_BYTES
        self._constants.append(
            self._stored(array, name) if is_large else numpy_helper.from_array(array, name)
        )
        return name

    def _stored(self, array: np.ndarray, name: str) -> onnx.TensorProto:
        with (self._folder / WEIGHTS_NAME).open("ab") as weights:
            weights.write(bytes(-weights.tell() % _PAGE_BYTES))
            place = {"location": WEIGHTS_NAME, "offset": weights.tell(), "length": weights.write(array.data)}
        return TensorProto(
            name=name,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=TensorProto.EXTERNAL,
            external_data=[
                onnx.StringStringEntryProto(key=key, value=str(own)) for key, own in place.items()
            ],
        )


def with_progress(layers: Any, part: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return layers
    return track(layers, f"converting the {part}", console=Console(stderr=True), transient=True)


def _scalar(value: float, dtype: type = np.float32) -> np.ndarray:
    return np.array(value, dtype)
