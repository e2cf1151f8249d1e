"""Runs of tokens, before and after the decoder has read them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Head = tuple[int, int]
"""(layer, head), both from 0."""

States = Any
"""An array of the runtime that made it, which only that runtime computes with: on a GPU, it stays there."""


@dataclass(frozen=True)
class Segment:
    """Text or one encoded image, ready for the decoder."""

    ids: np.ndarray
    """(tokens,)"""
    positions: np.ndarray
    """(3, tokens): time, row and column, from 0. Text has the same number on all three."""
    features: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0), np.float32))
    """(levels, patches, width): level 0 is the input embedding; the rest are added after the first layers."""
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4), np.float32))
    """(patches, 4): x0, y0, x1, y1 of each patch, as fractions of the image."""

    @classmethod
    def in_sequence(cls, ids: Sequence[int], **image: np.ndarray) -> Segment:
        return cls(np.array(ids, np.int64), np.tile(np.arange(len(ids)), (3, 1)), **image)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def extent(self) -> int:
        """How many positions it takes up."""
        return int(self.positions.max()) + 1 if len(self) else 0


@dataclass(frozen=True)
class Context:
    """The keys and values of what the decoder has read. Never changed, so any thread may resume from it."""

    keys: tuple[States, ...] = ()
    """For each layer that was run, (1, key heads, tokens, width)."""
    values: tuple[States, ...] = ()
    is_patch: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    """(tokens,): which tokens are image patches."""
    position: int = 0
    """Where the next token goes."""

    def __len__(self) -> int:
        return len(self.is_patch)

    @property
    def nbytes(self) -> int:
        return sum(states.nbytes for states in (*self.keys, *self.values))


def chances_of(logits: np.ndarray) -> np.ndarray:
    """Of each token, to be the next."""
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
