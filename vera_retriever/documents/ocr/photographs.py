"""Finding the writing in a photograph, if there is any. Tesseract would labour over every leaf and brick."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vera_retriever.documents.rects import Rect, cluster

_CONTRAST = 40  # Of 255, across two pixels.
_STRETCH = 32  # Pixels: about five letters.
_REACH = 12  # Pixels from the middle of a line to the clear ground beyond its tallest letters.


def is_photograph(image: Image.Image) -> bool:
    """Whether much of a gray image is shaded. Charts and pages are flat colours with sharp edges."""
    gray = np.asarray(image.resize((160, 160), Image.Resampling.NEAREST), dtype=np.int16)
    change = np.abs(gray[1:, 1:] - gray[1:, :-1]) + np.abs(gray[1:, 1:] - gray[:-1, 1:])
    return bool(np.mean(change > 2) > 0.45)


def written_areas(image: Image.Image) -> list[Rect]:
    """Where a gray image has lines of text, across it or down it, in whole pixels."""
    found: list[Rect] = []
    factor = max(max(image.size) // 1500, 1)
    while max(image.size) // factor > 1.5 * _STRETCH:  # At one of these sizes, a line is 5 to 12 pixels tall.
        gray = np.asarray(image.reduce(factor), dtype=np.int16)
        lines = [*_lines(gray), *((y0, x0, y1, x1) for x0, y0, x1, y1 in _lines(gray.T))]
        found += [(x0 * factor, y0 * factor, x1 * factor, y1 * factor) for x0, y0, x1, y1 in lines]
        factor *= 2
    return [
        (max(x0, 0), max(y0, 0), min(x1, image.width), min(y1, image.height))
        for x0, y0, x1, y1 in cluster(found, 0)
    ]


def _lines(gray: NDArray[np.int16]) -> Iterator[Rect]:
    """Around each place with upright strokes side by side, and clear ground just above and below them."""
    if gray.shape[1] < _STRETCH + 4:
        return
    rising = gray[:, 2:] - gray[:, :-2] > _CONTRAST
    strokes = np.cumsum(rising[:, 1:] & ~rising[:, :-1], axis=1, dtype=np.int16)
    counts = strokes[:, _STRETCH::4] - strokes[:, :-_STRETCH:4]
    padded = np.pad(counts, ((_REACH, _REACH), (0, 0)))
    ys, xs = np.nonzero(counts >= 4)
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _REACH + 1, axis=0)[ys, xs]
    above, middle, below = np.split(around, [_REACH - 2, _REACH + 3], axis=1)
    written = (middle >= 4).all(axis=1) & (above == 0).any(axis=1) & (below == 0).any(axis=1)
    for y, x in set(zip((ys[written] // 4 * 4).tolist(), (xs[written] // 4 * 16).tolist(), strict=True)):
        # With room for the short words at either end.
        yield x - _STRETCH, y - _REACH, x + 2.5 * _STRETCH, y + _REACH + 4
