"""A Llama decoder, as a graph for each layer, so that only the layers that are used take time and memory.

A step finishes one layer and makes the next one's queries, keys and values: where a reading stops, nothing
further is computed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vera_retriever.model.int8.graph import Graph
from vera_retriever.model.int8.rotation import normalise, rotation, turned, turning_linear
from vera_retriever.model.int8.weights import Weights

Open = Callable[[str, Callable[[], bytes]], Any]
"""From a part's name and the way to convert it, to its session."""

BLOCK_TOKENS = 224
"""Read at a time: attention then skips most of the future, and the states stay in the processor's cache."""

_PREFIX = "model.text_model"


def is_convertible(config: dict[str, Any]) -> bool:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {"rope_type": "default"}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act") == "silu"
        and rope.get("rope_type") == "default"
        and not (config.get("attention_bias") or config.get("mlp_bias"))
        and all(config.get(key) for key in ("hidden_size", "num_attention_heads", "num_key_value_heads"))
        and all(config.get(key) for key in ("num_hidden_layers", "max_position_embeddings", "rms_norm_eps"))
        and bool(config.get("head_dim") and config["head_dim"] % 8 == 0)
    )


class Int8Llama:
    def __init__(self, config: dict[str, Any], weights: Weights, open_part: Open) -> None:
        self._weights, self._open = weights, open_part
        self._layers, self._width = config["num_hidden_layers"], config["hidden_size"]
        self._heads, self._key_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self._head_width, self._epsilon = config["head_dim"], config["rms_norm_eps"]
        theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        self._frequencies = theta ** -(np.arange(0, self._head_width, 2) / self._head_width)

    def embed(self, ids: np.ndarray) -> np.ndarray:
        return self._open("words", self._convert_words).run(None, {"ids": ids})[0]

    def run(
        self,
        embeddings: np.ndarray,
        positions: np.ndarray,
        past: Sequence[tuple[np.ndarray, np.ndarray]],
        depth: int | None,
        masked: Sequence[tuple[int, int]],
        watch: Callable[[int, np.ndarray, np.ndarray, np.ndarray], None],
    ) -> np.ndarray | None:
        """The next token's logits, or None if it stopped at `depth`.

        `watch` is given each layer's number, new queries, and all its keys and values, as
        (1, heads, tokens, width). `past` holds the keys and values from an earlier run.
        """
        angles = np.outer(positions, self._frequencies)
        count = -(-len(positions) // BLOCK_TOKENS)
        places = [
            {"cos": np.cos(block).astype(np.float32), "sin": np.sin(block).astype(np.float32)}
            for block in np.array_split(angles, count)
        ]
        blocks = [
            self._step(0, states=block[None], **place)
            for block, place in zip(np.array_split(embeddings, count), places, strict=True)
        ]
        nothing = np.empty((1, self._key_heads, 0, self._head_width), np.float32)
        for layer in range(self._layers):
            keys, values = past[layer] if past else (nothing, nothing)
            queries = self._by_head([block[1] for block in blocks])
            if layer + 1 == depth:
                keys = np.concatenate([keys, self._by_head([block[2] for block in blocks])], axis=2)
                values = np.concatenate([values, self._by_head([block[3] for block in blocks])], axis=2)
                watch(layer, queries, keys, values)
                return None
            heard = np.ones((self._heads, self._head_width), np.float32)
            heard[[head for at, head in masked if at == layer]] = 0
            for number, (block, place) in enumerate(zip(blocks, places, strict=True)):
                total = keys.shape[2] + block[0].shape[1]
                keys, values, *blocks[number] = self._step(
                    layer + 1,
                    **dict(zip(("states", "queries", "keys", "values"), block, strict=True)),
                    past_keys=keys,
                    past_values=values,
                    last=np.array([total - 1], np.int32),
                    total=np.array(total, np.int32),
                    heard=heard.ravel(),
                    **place,
                )
            watch(layer, queries, keys, values)
        last = blocks[-1][0][:, -1]
        return self._open("logits", self._convert_logits).run(None, {"states": last})[0][0]

    def weigh(self, queries: np.ndarray, keys: np.ndarray, scale: float, future: np.ndarray) -> np.ndarray:
        """In the runtime, because NumPy's threads spin, which is slow on a busy machine."""
        inputs = {
            "queries": queries * scale,
            "keys": keys,
            "future": np.where(future, -np.inf, np.float32(0)),
        }
        return self._open("weigh", _convert_weighing).run(None, inputs)[0]

    def _step(self, number: int, **inputs: np.ndarray) -> list[np.ndarray]:
        return self._open(f"step-{number}", lambda: self._convert_step(number)).run(None, inputs)

    def _by_head(self, blocks: list[np.ndarray]) -> np.ndarray:
        tokens = np.concatenate(blocks, axis=1)
        return tokens.reshape(1, tokens.shape[1], -1, self._head_width).transpose(0, 2, 1, 3)

    def _convert_words(self) -> bytes:
        graph = Graph()
        table = self._weights[f"{_PREFIX}.embed_tokens.weight"]
        return graph.finish(graph.lookup(table, graph.input("ids", np.int64, None)))

    def _convert_logits(self) -> bytes:
        graph, weights = Graph(), self._weights
        states = normalise(graph, graph.input("states", np.float32, 1, None), self._width, self._epsilon)
        words = weights["lm_head.weight" if "lm_head.weight" in weights else f"{_PREFIX}.embed_tokens.weight"]
        words *= weights[f"{_PREFIX}.norm.weight"]
        return graph.finish(graph.linear(states, turned(words)))

    def _convert_step(self, number: int) -> bytes:
        graph = Graph()
        states = graph.input("states", np.float32, 1, None, self._width)
        angles = [graph.input(name, np.float32, None, None) for name in ("cos", "sin")]
        if number == 0:
            outputs = [graph.op("MatMul", states, rotation(self._width))]
        else:
            outputs = self._finish_layer(graph, number - 1, states)
        if number < self._layers:
            outputs += self._start_layer(graph, number, outputs[-1], angles)
        return graph.finish(*outputs)

    def _start_layer(self, graph: Graph, layer: int, states: str, angles: list[str]) -> list[str]:
        states = normalise(graph, states, self._width, self._epsilon)
        gains = self._weight(layer, "input_layernorm")
        queries, keys, values = (turned(self._weight(layer, f"self_attn.{n}_proj") * gains) for n in "qkv")

        def placed(weight: np.ndarray) -> str:
            return graph.op("RotaryEmbedding", graph.linear(states, weight), np.array([0]), *angles)

        return [placed(queries), placed(keys), graph.linear(states, turned(values.T, self._head_width).T)]

    def _finish_layer(self, graph: Graph, layer: int, states: str) -> list[str]:
        seen, keys, values = graph.op_with_results(
            3,
            "GroupQueryAttention",
            *(graph.input(name, np.float32, 1, None, None) for name in ("queries", "keys", "values")),
            *(graph.input(name, np.float32, 1, None, None, None) for name in ("past_keys", "past_values")),
            graph.input("last", np.int32, 1),
            graph.input("total", np.int32),
            num_heads=self._heads,
            kv_num_heads=self._key_heads,
        )
        seen = graph.op("Mul", seen, graph.input("heard", np.float32, None))
        out = turned(turned(self._weight(layer, "self_attn.o_proj"), self._head_width).T).T
        states = graph.op("Add", states, graph.uneven_linear(seen, out))
        normal = normalise(graph, states, self._width, self._epsilon)
        gains = self._weight(layer, "post_attention_layernorm")
        gate, up = (
            graph.linear(normal, turned(self._weight(layer, f"mlp.{name}_proj") * gains))
            for name in ("gate", "up")
        )
        inner = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0), up)  # With that alpha it is SiLU.
        down = turned(self._weight(layer, "mlp.down_proj").T).T
        return [keys, values, graph.op("Add", states, turning_linear(graph, inner, down))]

    def _weight(self, layer: int, name: str) -> np.ndarray:
        return self._weights[f"{_PREFIX}.layers.{layer}.{name}.weight"]


def _convert_weighing() -> bytes:
    graph = Graph()
    queries, keys = (graph.input(name, np.float32, None, None, None) for name in ("queries", "keys"))
    scores = graph.op("FusedMatMul", queries, keys, transB=1)
    scores = graph.op("Add", scores, graph.input("future", np.float32, None, None))
    return graph.finish(graph.op("Softmax", scores))
