"""The small text models: an embedder that finds chunks, and a cross-encoder that rereads them."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint, Report
from vera_retriever.model.int8.bert import Int8Bert, Output, is_convertible
from vera_retriever.model.loading import is_processor, shared


class TextModel(Protocol):
    tokenizer: Tokenizer
    width: int

    def run(self, *texts: Sequence[str]) -> np.ndarray:
        """The model's `Output` for each text, or each pair of texts."""


class Embedder:
    """A sentence embedder that takes its first token's state, as Granite does, or the mean, as E5 does."""

    def __init__(
        self, name: str, device: str | None, dtype: str = "auto", report: Report | None = None
    ) -> None:
        self._model = open_text_model(name, "vectors", device, dtype, report)
        self._query, self._passage = ("query: ", "passage: ") if "e5-" in name.lower() else ("", "")

    @cached_property
    def is_multilingual(self) -> bool:
        """Whether much of the vocabulary is in other scripts than Latin. An English one has a twentieth."""
        tokenizer = self._model.tokenizer
        sample = np.linspace(0, tokenizer.get_vocab_size() - 1, 500, dtype=int).tolist()
        pieces = [tokenizer.decode([token]) for token in sample]
        return sum(any(c.isalpha() and c > "\u036f" for c in piece) for piece in pieces) > 0.15 * len(pieces)

    def embed_passages(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width) unit vectors."""
        if not texts:
            return np.empty((0, self._model.width), dtype=np.float32)
        return self._embed([self._passage + text for text in texts])

    def embed_query(self, text: str) -> np.ndarray:
        return self._embed([self._query + text])[0]

    def _embed(self, texts: list[str]) -> np.ndarray:
        vectors = _run_each_once(self._model, texts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


class CrossEncoder:
    def __init__(
        self, name: str, device: str | None, dtype: str = "auto", report: Report | None = None
    ) -> None:
        self._model = open_text_model(name, "scores", device, dtype, report)

    def score(self, question: str, texts: Sequence[str]) -> np.ndarray:
        """How well each text answers `question`, as logits."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        return _run_each_once(self._model, texts, question)[:, -1]


def load_embedder(
    name: str, device: str | None = None, dtype: str = "auto", report: Report | None = None
) -> Embedder:
    return shared(f"embedder {name} {device} {dtype}", lambda: Embedder(name, device, dtype, report))


def load_cross_encoder(
    name: str, device: str | None = None, dtype: str = "auto", report: Report | None = None
) -> CrossEncoder:
    return shared(f"cross-encoder {name} {device} {dtype}", lambda: CrossEncoder(name, device, dtype, report))


def load_ahead(embedder: str, cross_encoder: str, device: str | None, dtype: str) -> None:
    """Begin to load, on an idle core, those that are on this machine and will run in 8 bits."""

    def load() -> None:
        for name, load_model in (embedder, load_embedder), (cross_encoder, load_cross_encoder):
            with suppress(ModelError):  # Whoever needs the model meets the error again.
                checkpoint = Checkpoint.find(name, {"local_files_only": True})
                if checkpoint.weights and is_convertible(checkpoint):
                    load_model(name, device, dtype)

    if dtype == "auto" and is_processor(device):
        threading.Thread(target=load).start()


def _run_each_once(model: TextModel, texts: Sequence[str], *before: str) -> np.ndarray:
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    results = model.run(*([text] * len(places) for text in before), list(places))
    return results[[places[text] for text in texts]]


def open_text_model(
    name: str, output: Output, device: str | None, dtype: str, report: Report | None
) -> TextModel:
    checkpoint = Checkpoint.find(name)
    checkpoint.fetch_small_files()
    checkpoint.fetch_weights(report)
    pooling = checkpoint.read("1_Pooling/config.json")
    if pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls":
        output = "first"
    if dtype == "auto" and is_convertible(checkpoint) and is_processor(device):
        return Int8Bert(checkpoint, output, report)
    from vera_retriever.model.stock_text import StockTextModel

    return StockTextModel(checkpoint, output, device, dtype)
