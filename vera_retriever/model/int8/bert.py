"""BERT and RoBERTa, as an embedder or a cross-encoder."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np

from vera_retriever.model.checkpoint import Checkpoint, Report
from vera_retriever.model.int8.graph import Graph
from vera_retriever.model.int8.runtime import open_graph, thread_count
from vera_retriever.model.int8.weights import Weights, read_tokenizer

MOST_TOKENS = 512
_LEAST_GELU = -0.17
_OUTSIZE_GAIN = 5
"""A norm with one gain so far above the rest makes some token huge, whose scale would blur all the others."""

Output = Literal["vectors", "first", "scores"]
"""The sum of the tokens' states, the first token's state, or each label's logit."""


def is_convertible(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    return (
        checkpoint.model_type in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not any(config.get(key) for key in ("is_decoder", "quantization_config", "auto_map"))
        and (checkpoint.folder / "tokenizer.json").is_file()
    )


class Int8Bert:
    """Runs each text alone, one on each core: nothing is padded, and no text changes another's result."""

    def __init__(self, checkpoint: Checkpoint, output: Output, report: Report | None) -> None:
        config = checkpoint.config
        self.tokenizer = read_tokenizer(checkpoint)
        positions = config["max_position_embeddings"] - _first_position(config)
        self.tokenizer.enable_truncation(min(MOST_TOKENS, positions))
        self.width: int = config["hidden_size"]
        self._session = open_graph(
            f"{checkpoint.revision} {checkpoint.weights}",
            output,
            lambda: _convert(Weights(checkpoint, report, _usual_name), config, output),
            threads=1,
        )

    def run(self, *texts: Sequence[str]) -> np.ndarray:
        with ThreadPoolExecutor(thread_count()) as pool:
            return np.stack(list(pool.map(self._run_one, *texts)))

    def _run_one(self, text: str, second: str | None = None) -> np.ndarray:
        tokens = self.tokenizer.encode(text, second)
        inputs = {"ids": tokens.ids, "types": tokens.type_ids, "positions": range(len(tokens))}
        return self._session.run(None, {name: np.array([row], np.int64) for name, row in inputs.items()})[0][
            0
        ]


def _first_position(config: dict[str, Any]) -> int:
    return 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1


def _usual_name(name: str) -> str:
    name = re.sub(r"^(bert|roberta)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _convert(weights: Weights, config: dict[str, Any], output: Output) -> bytes:
    graph = Graph()

    def of(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def add_and_norm(first: str, second: str, name: str) -> str:
        total = graph.op("Add", first, second)
        epsilon = config.get("layer_norm_eps", 1e-12)
        return graph.op("LayerNormalization", total, *of(f"{name}.LayerNorm"), epsilon=epsilon)

    def embed(name: str, table: str, rows: slice | list[int] = slice(None)) -> str:
        found = weights[f"embeddings.{table}_embeddings.weight"][rows]
        return graph.lookup(found, graph.input(name, np.int64, 1, None))

    is_bert = config["model_type"] == "bert"
    positions = embed("positions", "position", slice(_first_position(config), None))
    types = embed("types", "token_type", [0, min(config["type_vocab_size"] - 1, 1) if is_bert else 0])
    states = add_and_norm(embed("ids", "word"), graph.op("Add", positions, types), "embeddings")
    layers, heads, width = config["num_hidden_layers"], config["num_attention_heads"], config["hidden_size"]
    for number in range(layers):
        layer = f"encoder.layer.{number}"
        keys, values = (graph.linear(states, *of(f"{layer}.attention.self.{n}")) for n in ("key", "value"))
        if output != "vectors" and number == layers - 1:
            states = graph.op("Gather", states, np.array([0]), axis=1)  # Only the first token is used.
        queries = graph.linear(states, *of(f"{layer}.attention.self.query"))
        # The runtime warns unless it knows their width.
        shaped = (graph.op("Reshape", each, np.array([1, -1, width])) for each in (queries, keys, values))
        seen = graph.op("Attention", *shaped, q_num_heads=heads, kv_num_heads=heads)
        seen = graph.linear(seen, *of(f"{layer}.attention.output.dense"))
        states = add_and_norm(seen, states, f"{layer}.attention.output")
        gains = np.abs(weights[f"{layer}.attention.output.LayerNorm.weight"])
        linear = graph.uneven_linear if gains.max() > _OUTSIZE_GAIN * np.median(gains) else graph.linear
        inner = graph.op("Gelu", linear(states, *of(f"{layer}.intermediate.dense")))
        inner = graph.uneven_linear(inner, *of(f"{layer}.output.dense"), least=_LEAST_GELU)
        states = add_and_norm(inner, states, f"{layer}.output")
    if output == "scores":
        pooler, labels = (
            ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        )
        states = graph.exact_linear(graph.op("Tanh", graph.exact_linear(states, *of(pooler))), *of(labels))
    return graph.finish(graph.op("ReduceSum", states, np.array([1]), keepdims=0))
