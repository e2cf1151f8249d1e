"""What a unit's page adds to its logit."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from vera_retriever.ranking.chunks import ScoredChunk
from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.text.words import stems
from vera_retriever.units.pool import PageKey

PAGE_WORDS_WEIGHT = 4.0
NAMED_PAGE_LOGIT = 4.0
PAGE_WEIGHT = 0.3


def pages(clues: Clues) -> Columns:
    pool = clues.pool
    # A real page is a unit of meaning, and the networks saw few. Typeset text breaks anywhere.
    on_real_page = np.array([unit.span is None for unit in pool.units])
    by_page = _chunk_logits(pool.pages, clues.chunks) + PAGE_WORDS_WEIGHT * _words_behind(clues)
    named = NAMED_PAGE_LOGIT * np.array([clues.named_pages.get(page, 0.0) for page in pool.pages])
    return {"page_logit": by_page[pool.page] * on_real_page + named[pool.page]}


def _words_behind(clues: Clues) -> np.ndarray:
    """For each page, the share of the question that its units have between them, less the best page's."""
    pool = clues.pool
    texts = (" ".join(compress(clues.texts, pool.page == n)) for n in range(len(pool.pages)))
    pages = TermWeights(stems, list(texts))
    coverage = pages.coverage(clues.asked, pages.terms)
    return coverage - coverage.max()


def _chunk_logits(keys: Sequence[PageKey], chunks: Sequence[ScoredChunk]) -> np.ndarray:
    """What a page's best chunk takes from the logit of every unit on it, for trailing the best page's."""
    best = {chunk.page: chunk.cross for chunk in sorted(chunks, key=lambda chunk: chunk.cross or -np.inf)}
    logits = np.array([best.get(key) or np.nan for key in keys])
    if np.isnan(logits).all():
        return np.zeros(len(keys))
    return -PAGE_WEIGHT * np.fmin(np.nanmax(logits) - logits, np.nanmax(logits) - np.nanmin(logits)).clip(
        max=8
    )
