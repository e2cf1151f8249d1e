"""What a search starts from, whether that is an index or another retriever's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from vera_retriever.models import Models
from vera_retriever.ranking.chunks import ScoredChunk, fuse_ranks
from vera_retriever.search.page_set import PageSet
from vera_retriever.text.words import is_english
from vera_retriever.units.pool import PageKey, Pool

CHUNKS_REREAD = 20
FOREIGN_DENSE_WEIGHT = 0.3
"""The default embedder knows only English, but still matches names and numbers."""


@dataclass(frozen=True)
class Shortlist:
    chunks: list[ScoredChunk]
    pool: Pool
    looked_at: list[PageKey]
    """The pages for the model, in reading order."""
    named: Mapping[PageKey, float] = field(default_factory=dict)
    """The pages that the question points at, and how surely."""


class Collection(Protocol):
    pages: PageSet

    def shortlist(self, question: str, k: int, models: Models) -> Shortlist: ...


def rank_chunks(question: str, chunks: Sequence[ScoredChunk], models: Models) -> list[ScoredChunk]:
    """Best first, the most promising having been read by the cross-encoder."""
    if not speaks_english(question, chunks):
        return fuse_ranks(chunks, FOREIGN_DENSE_WEIGHT)
    ranked = fuse_ranks(chunks, 1.0)
    logits = models.cross_encoder.score(question, [chunk.text for chunk in ranked[:CHUNKS_REREAD]])
    ranked[:CHUNKS_REREAD] = [
        replace(c, cross=float(logit)) for c, logit in zip(ranked, logits, strict=False)
    ]
    return fuse_ranks(ranked, 1.0)


def speaks_english(question: str, chunks: Sequence[ScoredChunk]) -> bool:
    best = sorted(chunks, key=lambda chunk: (-chunk.lexical, -chunk.dense))[:3]
    return is_english(question) and is_english(" ".join(chunk.text for chunk in best))
