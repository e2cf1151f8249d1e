"""What a search starts from, whether that is an index or another retriever's results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from vera_retriever.models import Models
from vera_retriever.ranking.chunks import ScoredChunk, fuse_ranks
from vera_retriever.ranking.clues import Clues
from vera_retriever.search.page_set import PageSet
from vera_retriever.search.request import Request
from vera_retriever.text.words import is_english

CHUNKS_REREAD = 16
FOREIGN_DENSE_WEIGHT = 0.3
"""An embedder that knows only English still matches names and numbers."""


class Collection(Protocol):
    pages: PageSet

    def shortlist(self, request: Request, models: Models) -> Clues: ...


def languages(question: str, chunks: Sequence[ScoredChunk], models: Models) -> tuple[bool, bool]:
    """Whether the question and its best chunks are English, and whether the embedder knows their language."""
    best = sorted(chunks, key=lambda chunk: (-chunk.lexical, -chunk.dense))[:3]
    english = is_english(question) and is_english(" ".join(chunk.text for chunk in best))
    return english, english or models.embedder.is_multilingual


def rank_chunks(
    question: str, chunks: Sequence[ScoredChunk], request: Request, models: Models
) -> list[ScoredChunk]:
    """Best first, the most promising having been read by the cross-encoder."""
    english, embedded = languages(question, chunks, models)
    ranked = fuse_ranks(chunks, 1.0 if embedded else FOREIGN_DENSE_WEIGHT)
    if not english:
        return ranked
    chosen = best_few([chunk.page[0] for chunk in ranked], CHUNKS_REREAD, request, each=3)
    for n, logit in zip(
        chosen, models.cross_encoder.score(question, [ranked[n].text for n in chosen]), strict=True
    ):
        ranked[n] = replace(ranked[n], cross=float(logit))
    return fuse_ranks(ranked, 1.0)


def best_few(documents: Iterable[str], usual: int, request: Request, each: int) -> list[int]:
    """Which places of a ranking, given by their documents, go on to the next step.

    That is the first `usual`. With `per_document`, it is `each` for every passage that a document may give.
    """
    if request.per_document is None:
        return [place for place, _ in zip(range(usual), documents, strict=False)]
    return list(_capped(documents, each * request.per_document))[: max(usual, each * request.k)]


def _capped(documents: Iterable[str], most: int) -> Iterator[int]:
    taken: Counter[str] = Counter()
    for place, document in enumerate(documents):
        taken[document] += 1
        if taken[document] <= most:
            yield place
