"""Writing an ONNX graph, one operator at a time."""

from typing import Any

import numpy as np

Value = str | np.ndarray | np.generic
"""The name of an input or of an operator's result, or a constant. An empty name leaves an argument out."""

_RUNTIMES_OWN = {
    "DynamicQuantizeMatMul",
    "FusedMatMul",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
    "GroupQueryAttention",
    "QuantizeLinear",  # Version 1.23 cannot run the standard one of this opset.
    "QuickGelu",
    "RotaryEmbedding",
}


class Graph:
    def __init__(self) -> None:
        import onnx

        self._onnx = onnx
        versions = [onnx.helper.make_opsetid("", 23), onnx.helper.make_opsetid("com.microsoft", 1)]
        self._model = onnx.helper.make_model(
            onnx.GraphProto(name="vera"), opset_imports=versions, ir_version=11
        )
        self._graph = self._model.graph

    def input(self, name: str, dtype: type, *shape: int | None) -> str:
        kind = self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(self._onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *arguments: Value, **attributes: Any) -> str:
        return self.op_with_results(1, kind, *arguments, **attributes)[0]

    def op_with_results(self, count: int, kind: str, *arguments: Value, **attributes: Any) -> list[str]:
        results = [f"{kind}_{len(self._graph.node)}_{number}" for number in range(count)]
        domain = "com.microsoft" if kind in _RUNTIMES_OWN else None
        names = [self._named(argument) for argument in arguments]
        self._graph.node.append(
            self._onnx.helper.make_node(kind, names, results, domain=domain, **attributes)
        )
        return results

    def lookup(self, table: np.ndarray, rows: str) -> str:
        return self.op(
            "Cast", self.op("Gather", table.astype(np.float16), rows), to=self._onnx.TensorProto.FLOAT
        )

    def linear(self, tokens: str, weight: np.ndarray, bias: Value = "") -> str:
        """A layer with (outputs, inputs) weights, in 8 bits. All tokens share one scale."""
        return self.op("DynamicQuantizeMatMul", tokens, *quantise(weight.T), "", bias)

    def uneven_linear(
        self, tokens: str, weight: np.ndarray, bias: Value = "", *, least: float | None = None
    ) -> str:
        """The same for (1, tokens, inputs) that differ in size: each gets its own scale, which takes longer.

        `least` is a small negative number that no input is below, if there is one.
        """
        each, zero = np.array([0, 2]), np.uint8(128 if least is None else 24)
        lowest = np.float32(least) if least else self.op("ReduceMin", tokens, each, keepdims=0)
        above = self.op("Div", self.op("ReduceMax", tokens, each, keepdims=0), np.float32(255 - zero))
        scales = self.op("Max", above, self.op("Div", lowest, -np.float32(zero)), np.float32(1e-12))
        zeros = self.op("Expand", zero, self.op("Shape", scales))
        rounded = self.op("QuantizeLinear", tokens, scales, zeros, axis=1)
        integers, weight_scales = quantise(weight.T)
        product = self.op("MatMulIntegerToFloat", rounded, integers, np.float32(1), weight_scales, zero)
        product = self.op("Mul", product, self.op("Unsqueeze", scales, np.array([1])))
        return product if isinstance(bias, str) else self.op("Add", product, bias)

    def exact_linear(self, tokens: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Add", self.op("MatMul", tokens, weight.T), bias)

    def finish(self, *outputs: str) -> bytes:
        self._graph.output.extend(map(self._onnx.helper.make_empty_tensor_value_info, outputs))
        return self._model.SerializeToString()

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) weights as 8-bit integers, with a scale for each output.

    Without VNNI, a processor adds the products of each pair of inputs in 16 bits, and clips the sum.
    So no pair of weights may add up to over 128, and then every processor gives the same result.
    """
    pairs = weight[0:-1:2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0, initial=1e-12))
    scales = (largest / 127).astype(np.float32)
    return np.rint(weight / scales).astype(np.int8), scales
