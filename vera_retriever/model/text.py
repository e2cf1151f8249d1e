"""The small text models: an embedder for the shortlist and a cross-encoder for sentences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vera_retriever.model.backend import Backend, explaining_full_memory, model_lock
from vera_retriever.model.checkpoint import load_processor, load_weights
from vera_retriever.model.loading import shared

BATCH_TOKENS = 1024
"""Small enough that a batch's activations stay in the processor's cache."""


class _TextModel:
    def __init__(self, name: str, auto_class: str, device: str | None) -> None:
        import transformers

        backend = Backend.choose(device)
        self._tokenizer = load_processor(transformers.AutoTokenizer.from_pretrained, name)
        load = getattr(transformers, auto_class).from_pretrained
        self._model = load_weights(load, name, dtype=backend.dtype).to(backend.device).eval()
        if backend.device.type == "cpu" and backend.dtype == torch.bfloat16:
            self._model.set_attn_implementation("eager")  # SDPA's CPU kernel is slower in this format.
        self._batch_tokens = BATCH_TOKENS * (1 if backend.device.type == "cpu" else 32)
        self._lock = model_lock()

    def _run(self, output: Callable[[dict[str, Tensor]], Tensor], *texts: Sequence[str]) -> np.ndarray:
        """Apply `output` to batches of texts of about the same length, so that little is padding."""
        with self._lock, torch.inference_mode(), explaining_full_memory():
            tokens = self._tokenizer(*map(list, texts), truncation=True, max_length=512)
            lengths = np.array([len(ids) for ids in tokens["input_ids"]])
            order = np.argsort(-lengths, kind="stable")
            outputs, start = [], 0
            while start < len(order):
                # Few distinct widths, because the CPU back end compiles and keeps a kernel for each shape.
                width = -(-lengths[order[start]] // 16) * 16
                members = order[start : start + max(self._batch_tokens // width, 1)]
                batch = {name: self._padded(name, rows, members, width) for name, rows in tokens.items()}
                outputs.append(output(batch).float().cpu())
                start += len(members)
            return torch.cat(outputs).numpy()[np.argsort(order)]

    def _padded(self, name: str, rows: list[list[int]], members: np.ndarray, width: int) -> Tensor:
        filler = self._tokenizer.pad_token_id if name == "input_ids" else 0
        padded = [rows[member] + [filler] * (width - len(rows[member])) for member in members]
        return torch.tensor(padded, device=self._model.device)


class Embedder(_TextModel):
    """A mean-pooled sentence embedder, such as the E5 models."""

    def __init__(self, name: str, device: str | None) -> None:
        super().__init__(name, "AutoModel", device)
        self._query, self._passage = ("query: ", "passage: ") if "e5-" in name.lower() else ("", "")

    def embed_passages(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width) unit vectors."""
        if not texts:
            return np.empty((0, self._model.config.hidden_size), dtype=np.float32)
        return self._run(self._pool, [self._passage + text for text in texts])

    def embed_query(self, text: str) -> np.ndarray:
        return self._run(self._pool, [self._query + text])[0]

    def _pool(self, batch: dict[str, Any]) -> Tensor:
        states = self._model(**batch).last_hidden_state.float()
        return torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(dim=1))


class CrossEncoder(_TextModel):
    def __init__(self, name: str, device: str | None) -> None:
        super().__init__(name, "AutoModelForSequenceClassification", device)

    def score(self, question: str, texts: Sequence[str]) -> np.ndarray:
        """How well each text answers `question`, as logits."""
        if not texts:
            return np.empty(0, dtype=np.float32)
        return self._run(lambda batch: self._model(**batch).logits[:, -1], [question] * len(texts), texts)


def load_embedder(name: str, device: str | None = None) -> Embedder:
    return shared(f"embedder {name} {device}", lambda: Embedder(name, device))


def load_cross_encoder(name: str, device: str | None = None) -> CrossEncoder:
    return shared(f"cross-encoder {name} {device}", lambda: CrossEncoder(name, device))
