"""T5 1.1 and Flan-T5: an encoder that reads a text once, and a decoder for short answers about it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from vera_retriever.model.checkpoint import Checkpoint, Report
from vera_retriever.model.int8.graph import Graph
from vera_retriever.model.int8.rotation import normalise, turned, turning_linear
from vera_retriever.model.int8.runtime import open_graph, thread_count
from vera_retriever.model.int8.weights import Weights

Memory = dict[str, np.ndarray]
"""The keys and values of a text, for each layer of the decoder."""


def is_convertible(checkpoint: Checkpoint) -> bool:
    return checkpoint.model_type == "t5" and checkpoint.config.get("feed_forward_proj") == "gated-gelu"


class Int8T5:
    def __init__(self, checkpoint: Checkpoint, report: Report | None) -> None:
        self._config, self._weights = checkpoint.config, Weights(checkpoint, report)
        self._heads, self._width = self._config["num_heads"], self._config["d_model"]
        part = partial(open_graph, f"{checkpoint.revision} {checkpoint.weights}", threads=thread_count())
        self._words = part("words", self._convert_words)
        self._encoder = part("encoder", self._convert_encoder)
        self._decoder = part("decoder", self._convert_decoder)

    def encode(self, ids: Sequence[int]) -> Memory:
        arrays = self._encoder.run(None, self._inputs(ids, both_ways=True))
        return {f"memory{number}": array for number, array in enumerate(arrays)}

    def next_logits(self, memory: Memory, written: Sequence[int]) -> np.ndarray:
        """All that is `written` is read again: for a few tokens, that costs little more than one."""
        inputs = self._inputs([self._config["decoder_start_token_id"], *written], both_ways=False)
        return self._decoder.run(None, inputs | memory)[0].ravel()

    def _inputs(self, ids: Sequence[int], both_ways: bool) -> dict[str, np.ndarray]:
        """A token's place is told by its distance to each other one, in buckets that widen with it."""
        count = self._config["relative_attention_num_buckets"] // (1 + both_ways)
        exact, farthest = count // 2, self._config.get("relative_attention_max_distance", 128)
        ahead = np.arange(len(ids)) - np.arange(len(ids))[:, None]
        growth = np.log(np.abs(ahead).clip(min=exact) / exact) / np.log(farthest / exact)
        buckets = np.minimum(np.abs(ahead), exact) + (growth * (count - exact) + 1e-6).astype(np.int64)
        buckets = buckets.clip(max=count - 1) + count * (both_ways & (ahead > 0))
        return {"states": self._words.run(None, {"ids": np.array([ids], np.int64)})[0], "buckets": buckets}

    def _convert_words(self) -> bytes:
        graph = Graph()
        return graph.finish(
            graph.lookup(turned(self._weights["shared.weight"]), graph.input("ids", np.int64, 1, None))
        )

    def _convert_encoder(self) -> bytes:
        graph = Graph()
        states, bias = self._start(graph, "encoder")
        for number in range(self._config["num_layers"]):
            states = self._attend(graph, f"encoder.block.{number}.layer.0", states, bias)
            states = self._feed(graph, f"encoder.block.{number}.layer.1", states)
        names = (
            f"decoder.block.{number}.layer.1.EncDecAttention.{kind}"
            for number in range(self._config["num_decoder_layers"])
            for kind in "kv"
        )
        shape = np.array([1, -1, self._heads, self._config["d_kv"]])
        return graph.finish(
            *(
                graph.op("Transpose", graph.op("Reshape", memory, shape), perm=[0, 2, 1, 3])
                for memory in self._project(graph, states, "encoder.final_layer_norm", *names)
            )
        )

    def _convert_decoder(self) -> bytes:
        graph = Graph()
        states, bias = self._start(graph, "decoder")
        for number in range(self._config["num_decoder_layers"]):
            block = f"decoder.block.{number}.layer"
            states = self._attend(graph, f"{block}.0", states, bias, unidirectional=1)
            [queries] = self._project(graph, states, f"{block}.1.layer_norm", f"{block}.1.EncDecAttention.q")
            memory = (graph.input(f"memory{2 * number + n}", np.float32, *[None] * 4) for n in (0, 1))
            seen = graph.op("MultiHeadAttention", queries, *memory, num_heads=self._heads, scale=1.0)
            states = self._add(graph, states, seen, f"{block}.1.EncDecAttention.o")
            states = self._feed(graph, f"{block}.2", states)
        last = graph.op("Gather", states, np.array([-1]), axis=1)
        return graph.finish(*self._project(graph, last, "decoder.final_layer_norm", "lm_head"))

    def _start(self, graph: Graph, stack: str) -> tuple[str, str]:
        table = self._weights[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        bias = graph.op("Gather", table.T[None], graph.input("buckets", np.int64, None, None), axis=2)
        return graph.input("states", np.float32, 1, None, self._width), bias

    def _attend(self, graph: Graph, layer: str, states: str, bias: str, **options: int) -> str:
        names = (f"{layer}.SelfAttention.{kind}" for kind in "qkv")
        projected = self._project(graph, states, f"{layer}.layer_norm", *names)
        seen = graph.op(
            "MultiHeadAttention", *projected, "", "", bias, num_heads=self._heads, scale=1.0, **options
        )
        return self._add(graph, states, seen, f"{layer}.SelfAttention.o")

    def _feed(self, graph: Graph, layer: str, states: str) -> str:
        names = (f"{layer}.DenseReluDense.wi_{number}" for number in (0, 1))
        gate, up = self._project(graph, states, f"{layer}.layer_norm", *names)
        inner = graph.op("Mul", graph.op("Gelu", gate, approximate="tanh"), up)
        return self._add(graph, states, inner, f"{layer}.DenseReluDense.wo")

    def _project(self, graph: Graph, states: str, norm: str, *names: str) -> list[str]:
        normal = normalise(graph, states, self._width, self._config["layer_norm_epsilon"])
        gains = self._weights[f"{norm}.weight"]
        return [graph.linear(normal, turned(self._weights[f"{name}.weight"] * gains)) for name in names]

    def _add(self, graph: Graph, states: str, tokens: str, name: str) -> str:
        weight = turned(self._weights[f"{name}.weight"].T).T
        return graph.op("Add", states, turning_linear(graph, tokens, weight))
