"""What the embedder and the cross-encoder made of a unit and of the chunk that holds it."""

from collections import defaultdict

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import closeness, group_max

LOWEST_LOGIT = -12.0
"""About the least that the cross-encoder gives; it stands in for texts that it did not read."""


def chunks(clues: Clues) -> Columns:
    pool = clues.pool
    by_page = defaultdict(list)
    for chunk in clues.chunks:
        by_page[chunk.page].append(chunk)
    least = min((chunk.dense for chunk in clues.chunks), default=0.0)
    dense, cross = np.full(len(clues.texts), least), np.full(len(clues.texts), LOWEST_LOGIT)
    for n, unit in enumerate(pool.units):
        document = pool.pages[pool.page[n]][0]
        for page in {part.page for part in unit.parts}:
            for chunk in by_page[document, page]:
                if unit.text[:40] in chunk.text or unit.text[-40:] in chunk.text:
                    dense[n] = max(dense[n], chunk.dense)
                    cross[n] = max(cross[n], LOWEST_LOGIT if chunk.cross is None else chunk.cross)
    return {
        "dense_behind": (dense.max() - dense).clip(max=0.12),
        "dense_rank": closeness(dense),
        **_logit_columns(clues, "chunk", cross),
    }


def sentences(clues: Clues) -> Columns:
    if clues.sentence_logits is None:
        return {}
    return _logit_columns(clues, "sentence", np.nan_to_num(clues.sentence_logits, nan=LOWEST_LOGIT))


def _logit_columns(clues: Clues, name: str, logits: np.ndarray) -> Columns:
    return {
        f"{name}_logit": logits,
        f"{name}_behind": (logits.max() - logits).clip(max=15),
        f"{name}_rank": closeness(logits),
        f"{name}_paragraph_behind": (logits.max() - group_max(logits, clues.pool.paragraph)).clip(max=15),
    }
