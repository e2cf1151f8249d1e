"""One composed page, and drawing it."""

from dataclasses import dataclass, field

from pymupdf import mupdf

from vera_retriever.documents.rects import Rect
from vera_retriever.documents.typeset.lettering import draw_lines
from vera_retriever.documents.typeset.paper import SIDE, page_box
from vera_retriever.pages import Page, Row

_HEADER_GRAY, _RULE_GRAY = 0.9, 0.7
_RULE = 0.5
_LEAST_PICTURE = 36  # Anything smaller is an icon.


@dataclass
class Leaf:
    rows: list[Row] = field(default_factory=list)
    lines: list[tuple[str, float, float, float, float, bool]] = field(default_factory=list)
    """The arguments of `draw_line`."""
    bands: list[tuple[Rect, bool]] = field(default_factory=list)
    """Each row of a table, and whether it is a header."""
    pictures: list[tuple[bytes, Rect]] = field(default_factory=list)

    def draw(self, device: mupdf.FzDevice, number: int, read_pictures: bool) -> Page:
        _fill(device, [band for band, is_header in self.bands if is_header], _HEADER_GRAY)
        _fill(device, [(x0, y1 - _RULE, x1, y1) for (x0, _, x1, y1), _ in self.bands], _RULE_GRAY)
        draw_lines(device, self.lines)
        for data, (x0, y0, x1, y1) in self.pictures:
            image = mupdf.fz_new_image_from_buffer(mupdf.fz_new_buffer_from_copied_data(data))
            place = mupdf.FzMatrix(x1 - x0, 0, 0, y1 - y0, x0, y0)
            mupdf.fz_fill_image(device, image, place, 1.0, mupdf.FzColorParams())
        large = (r for _, r in self.pictures if max(r[2] - r[0], r[3] - r[1]) >= _LEAST_PICTURE)
        boxes = tuple(page_box(*rect) for rect in large)
        return Page(number, str(number), SIDE, SIDE, tuple(self.rows), boxes, boxes if read_pictures else ())


def _fill(device: mupdf.FzDevice, rects: list[Rect], gray: float) -> None:
    if rects:
        path = mupdf.fz_new_path()
        for rect in rects:
            mupdf.fz_rectto(path, *rect)
        space, colour = mupdf.fz_device_gray(), mupdf.new_floats(1)
        mupdf.floats_setitem(colour, 0, gray)
        mupdf.fz_fill_path(device, path, 0, mupdf.FzMatrix(), space, colour, 1.0, mupdf.FzColorParams())
        mupdf.delete_floats(colour)
