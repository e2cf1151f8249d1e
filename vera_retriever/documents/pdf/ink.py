"""What a page's text adds to its pixels, which is how we know what a person can see."""

import numpy as np
import pymupdf
from numpy.typing import NDArray

from vera_retriever.documents.engine import EVERYWHERE, rasterise
from vera_retriever.documents.rects import Rect

_PIXELS_PER_EM = 7.0
_MAX_PIXELS = 6e6
_FAINTEST = 12  # Of 255: less contrast than this is not legible.
_EDGE = 40


class Ink:
    """A page drawn with and without its text, just finely enough to find letters of `text_size`."""

    def __init__(self, content: pymupdf.DisplayList, text_size: float, has_graphics: bool) -> None:
        width, height = content.rect.width, content.rect.height
        scale = max(_PIXELS_PER_EM / text_size, 600 / max(width, height))
        self.scale = min(scale, (_MAX_PIXELS / (width * height)) ** 0.5)
        self._size = max(round(width * self.scale), 2), max(round(height * self.scale), 2)
        self._x_scale, self._y_scale = self._size[0] / width, self._size[1] / height
        shown = rasterise(content, self._size)
        if has_graphics:
            self._bare = rasterise(content, self._size, without_text=[EVERYWHERE])
            change = np.maximum(shown, self._bare)
            change -= np.minimum(shown, self._bare, out=shown)
            self._text = change > _FAINTEST
        else:
            self._bare = np.broadcast_to(np.uint8(255), shown.shape)
            self._text = shown < 255 - _FAINTEST

    def _window(self, rect: Rect) -> tuple[slice, slice]:
        x0, y0, x1, y1 = rect if min(rect) >= 0 else (max(edge, 0) for edge in rect)
        return slice(int(y0 * self._y_scale), int(y1 * self._y_scale) + 1), slice(
            int(x0 * self._x_scale), int(x1 * self._x_scale) + 1
        )

    def shows(self, rect: Rect) -> bool:
        """Whether any text is to be seen in `rect`."""
        return bool(self._text[self._window(rect)].any())

    def trace(self, rect: Rect, sideways: bool) -> bytes:
        """Along `rect`, three bytes a pixel (one a colour): zero where no text is to be seen."""
        window = self._text[self._window(rect)]
        return np.logical_or.reduce(window, axis=int(sideways)).tobytes()

    def blends_in(self, rect: Rect, colour: int) -> bool:
        """Whether text of this colour (0xRRGGBB) would be lost in what lies behind `rect`."""
        x, y = int((rect[0] + rect[2]) / 2 * self._x_scale), int((rect[1] + rect[3]) / 2 * self._y_scale)
        if not (0 <= x < self._size[0] and 0 <= y < self._size[1]):
            return False
        if abs(self._bare.item(y, x, 0) - (colour >> 16)) > _FAINTEST:  # One pixel settles nearly every case.
            return False
        behind = self._bare[self._window(rect)]
        rgb = np.array([colour >> 16, colour >> 8 & 255, colour & 255])
        return bool((np.abs(behind - rgb).max(axis=2) <= _FAINTEST).mean() > 0.95)

    def backdrop(self, rect: Rect = EVERYWHERE) -> NDArray[np.int16]:
        """The lightness of the page without its text."""
        return self._bare[self._window(rect)][..., 1].astype(np.int16)

    def detail(self, rect: Rect = EVERYWHERE) -> int:
        """How many pixels behind the text are sharp corners: many in writing, few in rules and washes."""
        gray = self.backdrop(rect)
        across = gray[:, 1:] - gray[:, :-1]
        return int(np.count_nonzero(np.abs(across[1:] - across[:-1]) > _EDGE))

    def text_pixels(self) -> int:
        return int(np.count_nonzero(self._text)) // 3
