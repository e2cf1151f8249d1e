"""The text retrievers that a user would pick instead: BM25, an embedder, both, and a cross-encoder."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import bm25s
import numpy as np
import regex
from bm25s import stopwords

from vera_retriever.models import Models
from vera_retriever.text.scripts import UNSPACED
from vera_retriever.text.stems import stem_in

RERANKED = 30
"""How many of the hybrid's best chunks the cross-encoder reads."""

_TERM = regex.compile(rf"([{UNSPACED}]+)|([\p{{L}}\p{{N}}\p{{M}}--[{UNSPACED}]]+)", regex.V1)
_STOP_LISTS = {
    "da": "DANISH", "de": "GERMAN", "en": "EN_PLUS", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN",
    "nl": "DUTCH", "no": "NORWEGIAN", "pt": "PORTUGUESE", "ru": "RUSSIAN", "sv": "SWEDISH", "tr": "TURKISH",
}  # fmt: skip


def search_terms(texts: Sequence[str], language: str) -> list[list[str]]:
    """Snowball stems without stop words; for scripts without spaces, each character and each pair."""
    stop = set(getattr(stopwords, f"STOPWORDS_{_STOP_LISTS[language]}") if language in _STOP_LISTS else ())
    result = []
    for text in texts:
        terms: list[str] = []
        for run, word in _TERM.findall(unicodedata.normalize("NFKC", text).lower()):
            terms += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
            if word and word not in stop:
                terms.append(stem_in(language, word))
        result.append(terms)
    return result


class TextSearch:
    """Each method returns the positions of all chunks, best first."""

    def __init__(self, chunks: Sequence[str], language: str, indexing: Models) -> None:
        """`indexing` embeds the chunks, and may remember them. Questions are timed, so never remembered."""
        self._chunks = chunks
        self._language = language
        self._indexing = indexing
        self._models = Models(indexing.settings)

    def bm25(self, question: str) -> list[int]:
        return _ranking(self._lexical(question))

    def dense(self, question: str) -> list[int]:
        return _ranking(self._cosines(question))

    def hybrid(self, question: str) -> list[int]:
        return _ranking(_standard(self._lexical(question)) + _standard(self._cosines(question)))

    def reranked(self, question: str) -> list[int]:
        order = self.hybrid(question)
        scores = self._models.cross_encoder.score(question, [self._chunks[at] for at in order[:RERANKED]])
        return [order[at] for at in _ranking(scores)] + order[RERANKED:]

    def _lexical(self, question: str) -> np.ndarray:
        [terms] = search_terms([question], self._language)
        return self._bm25.get_scores(terms) if terms and self._bm25 else np.zeros(len(self._chunks))

    def _cosines(self, question: str) -> np.ndarray:
        return self._vectors @ self._models.embedder.embed_query(question)

    @cached_property
    def _bm25(self) -> bm25s.BM25 | None:
        terms = search_terms(self._chunks, self._language)
        if not any(terms):
            return None
        index = bm25s.BM25()
        index.index(terms, show_progress=False)
        return index

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self._indexing.embedder.embed_passages(self._chunks)


def _ranking(scores: np.ndarray) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def _standard(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() or 1) if len(scores) else scores
