"""Chunks with what the text models made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vera_retriever.units.pool import PageKey

RANK_OFFSET = 10
"""Damps the lead of the first ranks when rankings are fused."""


@dataclass(frozen=True)
class ScoredChunk:
    page: PageKey
    text: str
    lexical: float
    """BM25; 0 if no word matches."""
    dense: float
    cross: float | None = None
    """The cross-encoder's logit, if it read the chunk."""
    prior: float = 1.0
    """Less for a chunk of a document that the question does not seem to mean."""


def fuse_ranks(chunks: Sequence[ScoredChunk], dense_weight: float) -> list[ScoredChunk]:
    """`chunks`, best first, by reciprocal rank fusion of the scores that they have."""
    total, priors = np.zeros(len(chunks)), np.array([chunk.prior for chunk in chunks])
    rankings: list[tuple[float, Sequence[float | None]]] = [
        (1.0, [chunk.lexical or None for chunk in chunks]),
        (dense_weight, [chunk.dense for chunk in chunks]),
        (2.0, [chunk.cross for chunk in chunks]),
    ]
    for weight, scores in rankings:
        known = np.array([-np.inf if score is None else score for score in scores])
        # An unlikely document's chunks hardly push down a likely one's.
        ranks = ((known[None, :] > known[:, None]) * np.minimum(priors / priors[:, None], 1)).sum(axis=1)
        total += np.where(np.isfinite(known), weight / (RANK_OFFSET + ranks), 0.0)
    return [chunks[n] for n in np.argsort(-total * priors, kind="stable").tolist()]
