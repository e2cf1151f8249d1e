"""From attention on patches to rows of text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vera_retriever.pages import Box, Page


@dataclass(frozen=True)
class PatchWeights:
    """Attention on one page."""

    boxes: np.ndarray
    """(patches, 4), as fractions of the page."""
    weights: np.ndarray
    """(..., patches): for one head or an average, or with axes for several."""


def overlaps(boxes: Sequence[Box], patches: np.ndarray) -> np.ndarray:
    """(boxes, patches): the area that each box shares with each patch."""
    corners: np.ndarray = np.array(boxes, dtype=np.float64).reshape(-1, 1, 4)
    # Named apart, since mypy takes minutes over the difference of two such calls.
    near, far = np.maximum(corners[..., :2], patches[:, :2]), np.minimum(corners[..., 2:], patches[:, 2:])
    return (far - near).clip(min=0).prod(axis=-1)


def share_out(boxes: Sequence[Box], attention: PatchWeights) -> np.ndarray:
    """(..., boxes): each patch's weight divided among the boxes on it, by the area that each covers."""
    shared = overlaps(boxes, attention.boxes)
    return attention.weights @ (shared / shared.sum(axis=0).clip(min=1e-12)).T


def top_patches(attention: Sequence[PatchWeights], count: int) -> list[PatchWeights]:
    """For each page, those of its patches that are among the `count` heaviest of all pages."""
    weights = np.concatenate([page.weights for page in attention])
    chosen = np.zeros(len(weights), dtype=bool)
    chosen[np.argsort(-weights, kind="stable")[:count]] = True
    by_page = np.split(chosen, np.cumsum([len(page.weights) for page in attention])[:-1])
    return [PatchWeights(p.boxes[keep], p.weights[keep]) for p, keep in zip(attention, by_page, strict=True)]


def touched_rows(page: Page, patches: PatchWeights) -> list[tuple[range, float]]:
    """The runs of adjacent rows that `patches` touch, each with the weight that falls on it."""
    if not len(patches.weights):
        return []
    boxes = [row.box for row in page.rows]
    weights = share_out(boxes, patches)
    touched = np.flatnonzero(overlaps(boxes, patches.boxes).any(axis=1))
    runs = np.split(touched, np.flatnonzero(np.diff(touched) > 1) + 1)
    return [(range(run[0], run[-1] + 1), float(weights[run].sum())) for run in runs if len(run)]
