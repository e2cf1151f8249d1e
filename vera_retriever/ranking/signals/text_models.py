"""What BM25, the embedder and the cross-encoder made of the chunk that holds a unit."""

from collections import defaultdict

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import behind, closeness, group_max

LOWEST_LOGIT = -12.0
"""About the least that the cross-encoder gives; it stands in for texts that it did not read."""


def chunks(clues: Clues) -> Columns:
    holds, chunks = _holders(clues), clues.chunks
    # Embedders differ in the range of their cosines, so each is measured by its own spread.
    cosines = np.array([chunk.dense for chunk in chunks])
    standard = (cosines - cosines.min(initial=1)) / ((cosines.std() if chunks else 0) + 0.002)

    def best(values: np.ndarray, least: float) -> np.ndarray:
        return np.where(holds, values, least).max(axis=1, initial=least)

    lexical = best(np.array([chunk.lexical for chunk in chunks]), 0.0)
    columns = {"bm25_of_best": lexical / (lexical.max() + 0.1), "bm25_rank": closeness(lexical)}
    if clues.embedded:
        dense = best(standard, 0.0)
        columns |= {"dense_behind": behind(dense, 5), "dense_rank": closeness(best(cosines, -1.0), -1.0)}
        columns["dense_page_behind"] = behind(group_max(dense, clues.pool.page), 5)
    if clues.english:
        cross = np.array([LOWEST_LOGIT if chunk.cross is None else chunk.cross for chunk in chunks])
        logits = best(cross, LOWEST_LOGIT)
        columns |= {
            "cross_chunk_logit": logits,
            "cross_chunk_behind": behind(logits, 15),
            "cross_chunk_rank": closeness(logits, LOWEST_LOGIT),
            "cross_chunk_paragraph_behind": behind(group_max(logits, clues.pool.paragraph), 15),
            "cross_chunk_page_behind": behind(group_max(logits, clues.pool.page), 15),
        }
    return columns


def _holders(clues: Clues) -> np.ndarray:
    """(units, chunks): which chunks hold each unit."""
    pool, on_page = clues.pool, defaultdict(list)
    for position, chunk in enumerate(clues.chunks):
        on_page[chunk.page].append((position, " ".join(chunk.text.split())))
    holds = np.zeros((len(pool.units), len(clues.chunks)), dtype=bool)
    for n, unit in enumerate(pool.units):
        document, text = pool.pages[pool.page[n]][0], " ".join(unit.text.split())
        for page in {part.page for part in unit.parts}:
            for position, whole in on_page[document, page]:
                holds[n, position] = text[:60] in whole or text[-60:] in whole
    return holds
