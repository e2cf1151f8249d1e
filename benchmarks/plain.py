"""What one would write instead of VERA: PyMuPDF, bm25s, and the same two models in sentence-transformers.

Run by itself, it only loads the models.
"""

import time
from dataclasses import dataclass
from pathlib import Path

import bm25s
import numpy as np
import pymupdf
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from vera_retriever import Settings

CHUNK_CHARACTERS = 700  # As VERA's, and without overlap.
FETCHED, RERANKED = 30, 20
DTYPE = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


@dataclass
class PlainIndex:
    chunks: list[str]
    words: bm25s.BM25
    vectors: np.ndarray


class Plain:
    def __init__(self) -> None:
        options = {"device": "cpu", "model_kwargs": {"dtype": DTYPE}}
        self.embedder = _cached_or_fetched(SentenceTransformer, Settings().embedder, options)
        self.cross_encoder = _cached_or_fetched(CrossEncoder, Settings().cross_encoder, options)

    def tune(self, path: Path) -> str:
        """Choose the attention kernel and batch size that are faster here, which few users would."""
        sample = _chunks(path)[:32]

        def use(choice: tuple[str, int]) -> float:
            self._batch = choice[1]
            for model in (self.embedder, self.cross_encoder):
                model.transformers_model.set_attn_implementation(choice[0])
            self.embedder.encode(sample, batch_size=self._batch)
            start = time.process_time()
            self.embedder.encode(sample, batch_size=self._batch)
            return time.process_time() - start

        best = min([("sdpa", 32), ("sdpa", 8), ("eager", 8)], key=use)
        use(best)
        return f"{str(DTYPE).removeprefix('torch.')}, {best[0]} attention, batches of {best[1]}"

    def add(self, path: Path) -> PlainIndex:
        chunks, words = _chunks(path), bm25s.BM25()
        words.index(bm25s.tokenize(chunks, show_progress=False), show_progress=False)
        passages = ["passage: " + chunk for chunk in chunks]
        vectors = self.embedder.encode(passages, batch_size=self._batch, normalize_embeddings=True)
        return PlainIndex(chunks, words, vectors)

    def search(self, index: PlainIndex, question: str) -> list[str]:
        count, asked = min(FETCHED, len(index.chunks)), bm25s.tokenize(question, show_progress=False)
        by_words = index.words.retrieve(asked, k=count, show_progress=False).documents[0]
        by_meaning = np.argsort(-(index.vectors @ self.embedder.encode("query: " + question)))[:count]
        fused = np.zeros(len(index.chunks))
        for ranking in (by_words, by_meaning):
            fused[ranking] += 1 / (60 + np.arange(count))
        texts = [index.chunks[place] for place in np.argsort(-fused)[:RERANKED]]
        scores = self.cross_encoder.predict([(question, text) for text in texts], batch_size=self._batch)
        return [texts[place] for place in np.argsort(-scores)[:4]]


def _cached_or_fetched(kind: type, name: str, options: dict) -> SentenceTransformer:
    """So that the time to load a model includes no waiting for the hub."""
    try:
        return kind(name, local_files_only=True, **options)
    except OSError:
        return kind(name, **options)


def _chunks(path: Path) -> list[str]:
    with pymupdf.open(path) as document:
        texts = [" ".join(page.get_text().split()) for page in document]
    return [
        text[at : at + CHUNK_CHARACTERS] for text in texts for at in range(0, len(text), CHUNK_CHARACTERS)
    ]


if __name__ == "__main__":
    Plain()
