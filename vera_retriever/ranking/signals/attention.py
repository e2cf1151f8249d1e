"""How much the heads looked at a unit."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import group_max, group_sum


def attention(clues: Clues) -> Columns:
    columns: Columns = {}
    for name, shares in clues.attention.items():
        columns |= _from_shares(clues, name, shares)
    return columns


def _from_shares(clues: Clues, name: str, shares: np.ndarray) -> Columns:
    pool, shown = clues.pool, ~np.isnan(shares)
    shares = np.nan_to_num(shares)
    lengths = np.array([len(text) + 20.0 for text in clues.texts]) * shown
    even = lengths / max(lengths.sum(), 1.0)

    def lift(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.log((actual + 1e-9) / (expected + 1e-9)).clip(-3, 4) * shown

    return {
        f"{name}_shown": shown,
        f"{name}_share": np.sqrt(shares),
        f"{name}_lift": lift(shares, even),
        f"{name}_paragraph_lift": lift(group_sum(shares, pool.paragraph), group_sum(even, pool.paragraph)),
        f"{name}_paragraph_best": np.sqrt(group_max(shares, pool.paragraph)),
    }
