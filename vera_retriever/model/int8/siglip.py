"""SmolVLM's vision tower and connector, for any of a tile's token cells."""

from typing import Any

import numpy as np

from vera_retriever.model.int8.graph import Graph
from vera_retriever.model.int8.rotation import normalise, turned, turning_linear
from vera_retriever.model.int8.weights import Weights

_PREFIX = "model.vision_model"


def is_convertible(config: dict[str, Any]) -> bool:
    shape = ("hidden_size", "num_attention_heads", "num_hidden_layers", "image_size", "patch_size")
    return all(map(config.get, shape)) and config.get("hidden_act") == "gelu_pytorch_tanh"


def convert(weights: Weights, config: dict[str, Any]) -> bytes:
    """From the `pixels` and `places` of patches to a row of features for each cell.

    A patch may stand for several, by `log_counts`. The `wanted` patches are those of whole cells, in order.
    """
    graph, width, heads = Graph(), config["hidden_size"], config["num_attention_heads"]

    def of(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{_PREFIX}.{name}.weight"], weights[f"{_PREFIX}.{name}.bias"]

    def written(values: np.ndarray) -> np.ndarray:
        """The states are kept turned and with a mean of 0, so a layer norm has only to scale them."""
        return turned(values - values.mean(axis=-1, keepdims=True))

    def writer(weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return written(weight.T).T, written(bias)

    def reader(norm: str, name: str) -> tuple[np.ndarray, np.ndarray]:
        (gains, shifts), (weight, bias) = of(norm), of(name)
        return turned(weight * gains), bias + weight @ shifts

    def widened(outputs: np.ndarray, filler: int) -> np.ndarray:
        return np.insert(outputs, np.arange(1, heads + 1) * (width // heads), filler, axis=0)

    def normal(states: str) -> str:
        return normalise(graph, states, width, config.get("layer_norm_eps", 1e-6))

    kernel, bias = of("embeddings.patch_embedding")
    kernel = kernel.transpose(0, 2, 3, 1).reshape(width, -1)
    states = graph.exact_linear(graph.input("pixels", np.float32, 1, None, None), *writer(kernel, bias))
    places = written(weights[f"{_PREFIX}.embeddings.position_embedding.weight"])
    states = graph.op("Add", states, graph.op("Gather", places, graph.input("places", np.int64, None)))
    # The fast kernel takes no bias, so each head gets one more channel: 1 in queries, the bias in keys.
    scale, extra = (width // heads) ** -0.5, widened(np.zeros(width, np.float32), 1)
    counts = graph.op("Mul", graph.input("log_counts", np.float32, None, 1), extra / np.float32(scale))
    for number in range(config["num_hidden_layers"]):
        layer, tokens = f"encoder.layers.{number}", normal(states)
        queries, keys, values = (reader(f"{layer}.layer_norm1", f"{layer}.self_attn.{n}_proj") for n in "qkv")
        values = turned(values[0].T, width // heads).T, turned(values[1], width // heads)
        projected = (
            graph.linear(tokens, widened(queries[0], 0), widened(queries[1], 1)),
            graph.op("Add", graph.linear(tokens, widened(keys[0], 0), widened(keys[1], 0)), counts),
            graph.linear(tokens, *values),
        )
        seen = graph.op("MultiHeadAttention", *projected, num_heads=heads, scale=scale)
        out, bias = writer(*of(f"{layer}.self_attn.out_proj"))
        states = graph.op("Add", states, graph.linear(seen, turned(out, width // heads), bias))
        inner = graph.linear(normal(states), *reader(f"{layer}.layer_norm2", f"{layer}.mlp.fc1"))
        inner = graph.op("Gelu", inner, approximate="tanh")
        states = graph.op("Add", states, turning_linear(graph, inner, *writer(*of(f"{layer}.mlp.fc2"))))
    gains, shifts = of("post_layernorm")
    connector = weights["model.connector.modality_projection.proj.weight"]
    patches = connector.shape[1] // width
    states = graph.op("Gather", states, graph.input("wanted", np.int64, None), axis=1)
    cells = graph.op("Reshape", normal(states), np.array([-1, connector.shape[1]]))
    bias = connector @ np.tile(shifts, patches)
    return graph.finish(graph.linear(cells, turned(connector * np.tile(gains, patches), width), bias))
