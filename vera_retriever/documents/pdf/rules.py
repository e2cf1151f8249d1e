"""The lines on a page that may rule a table."""

from collections import Counter
from typing import Any

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.rects import Rect

_THIN = 2.5  # Points.


class _Pens(mupdf.FzDevice2):
    """Counts the widths of the pens that are scaled down, each with its width on the page."""

    def __init__(self) -> None:
        super().__init__()
        self.use_virtual_stroke_path()
        self.widths: Counter[tuple[float, float]] = Counter()

    def stroke_path(self, _context: Any, _path: Any, pen: Any, matrix: Any, *_rest: Any) -> None:
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
        if scale < 0.9:
            self.widths[round(pen.linewidth, 1), pen.linewidth * scale] += 1


def fit_strokes(content: pymupdf.DisplayList, blocks: list[dict[str, Any]]) -> None:
    """MuPDF pads a stroke's box by the pen's width before scaling: ten times too much from Ghostscript."""
    strokes = [b for b in blocks if b["type"] == 3 and b["stroked"] and b["isrect"]]
    if not (thick := [stroke for stroke in strokes if _thickness(stroke["bbox"]) >= _THIN]):
        return
    pens = _Pens()
    mupdf.fz_run_display_list(
        content.this, pens, mupdf.FzMatrix(), mupdf.FzRect(*content.rect), mupdf.FzCookie()
    )
    mupdf.fz_close_device(pens)
    widths = dict(pen for pen, _ in pens.widths.most_common())
    for stroke in thick if widths else ():
        half = round(_thickness(stroke["bbox"]) / 2, 1)
        padding = half if half in widths else next(iter(widths))  # A line's, or else a rectangle's.
        if padding <= half:
            x0, y0, x1, y1 = stroke["bbox"]
            excess = padding - widths[padding] / 2
            stroke["bbox"] = x0 + excess, y0 + excess, x1 - excess, y1 - excess


def find_rules(blocks: list[dict[str, Any]]) -> list[Rect]:
    """Thin paths, and the sides of outlined rectangles, since some producers frame each cell."""
    paths = [b for b in blocks if b["type"] == 3 and b["alpha"] >= 20 and b["color"] != 0xFFFFFF]
    # Browsers draw a shaded cell's padding as a sliver of the same colour and height.
    shading = {_stripe(path) for path in paths if not path["stroked"] and _thickness(path["bbox"]) >= _THIN}
    rules: list[Rect] = []
    for path in paths:
        x0, y0, x1, y1 = rect = path["bbox"]
        if _thickness(rect) < _THIN and (path["stroked"] or _stripe(path) not in shading):
            rules.append(rect)
        elif _thickness(rect) > 6 and path["stroked"] and path["isrect"]:
            rules += (x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)
    return rules


def _thickness(rect: Rect) -> float:
    return min(rect[2] - rect[0], rect[3] - rect[1])


def _stripe(path: dict[str, Any]) -> tuple[int, int, int]:
    return path["color"], round(path["bbox"][1]), round(path["bbox"][3])
