"""Writing an ONNX graph, one operator at a time."""

from typing import Any

import numpy as np

Value = str | np.ndarray
"""The name of an input or of an operator's result, or a constant. An empty name leaves an argument out."""

_RUNTIMES_OWN = {
    "DynamicQuantizeMatMul",
    "MultiHeadAttention",
    "GroupQueryAttention",
    "QuickGelu",
    "RotaryEmbedding",
}


class Graph:
    def __init__(self) -> None:
        import onnx

        self._onnx = onnx
        versions = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
        self._model = onnx.helper.make_model(
            onnx.GraphProto(name="vera"), opset_imports=versions, ir_version=10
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

    def linear(self, tokens: str, weight: np.ndarray, bias: Value = "", *, uneven: bool = False) -> str:
        """A layer with (outputs, inputs) weights, in 8 bits.

        All tokens share one scale, unless they are `uneven`: then each gets its own, which takes longer.
        """
        integers, scales = quantise(weight.T)
        if not uneven:
            return self.op("DynamicQuantizeMatMul", tokens, integers, scales, "", bias)
        largest = self.op("ReduceMax", self.op("Abs", tokens), np.array([-1]))
        largest = self.op("Max", largest, np.array(1e-12, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", tokens, largest), integers, scales)
        product = self.op("Mul", product, largest)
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
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(value, name))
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
