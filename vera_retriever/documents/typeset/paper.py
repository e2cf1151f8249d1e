"""The page that everything typeset is drawn on."""

import io
import math
from collections.abc import Callable, Iterable

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.engine import exclusive, opened, save
from vera_retriever.documents.typeset.wrapping import wrap
from vera_retriever.pages import Box, Page

# In points. Drawn at 1,024 pixels, the margin and the font are both 16 pixels.
SIDE = 768.0
MARGIN = 12.0
WIDTH = SIDE - 2 * MARGIN
BOTTOM = SIDE - MARGIN + 0.01
_FONT_SIZE = 12.0


def font_size(density: float) -> float:
    """The size at which a page holds `density` times as many characters as at 1."""
    return _FONT_SIZE / math.sqrt(density)


def page_box(x0: float, y0: float, x1: float, y1: float) -> Box:
    return Box(x0 / SIDE, y0 / SIDE, x1 / SIDE, y1 / SIDE)


def full_lines(text: str, start: int, end: int, size: float) -> list[tuple[int, int]]:
    """The spans of a paragraph's lines, from margin to margin."""
    return list(wrap(text, start, end, WIDTH / size, WIDTH / size / 2))


def printed[Content](
    contents: Iterable[Content], draw: Callable[[mupdf.FzDevice, int, Content], Page]
) -> tuple[bytes, list[Page]]:
    """A PDF and its pages. `draw` is given each page's device, number and content."""
    with exclusive():
        output = io.BytesIO()
        writer = pymupdf.DocumentWriter(output)
        pages = []
        for number, content in enumerate(contents, 1):
            pages.append(draw(writer.begin_page(pymupdf.Rect(0, 0, SIDE, SIDE)).this, number, content))
            writer.end_page()
        writer.close()
        del writer  # Its destructor calls MuPDF, so it must run while the lock is held.
        with opened(output.getvalue()) as document:
            document.subset_fonts()
            return save(document), pages
