"""Text laid out on square pages, with each row mapped to the characters that it shows."""

from dataclasses import replace
from typing import NamedTuple

from pymupdf import mupdf

from vera_retriever.documents.engine import exclusive
from vera_retriever.documents.options import check_page_count
from vera_retriever.documents.typeset.cells import with_cells
from vera_retriever.documents.typeset.lettering import LINE_PITCH, draw_line, is_right_to_left
from vera_retriever.documents.typeset.paper import (
    BOTTOM,
    MARGIN,
    SIDE,
    font_size,
    full_lines,
    page_box,
    printed,
)
from vera_retriever.documents.typeset.source_lines import source_lines
from vera_retriever.pages import Page, Row, RowKind


class _Line(NamedTuple):
    start: int
    end: int
    top: float
    block: int
    kind: RowKind
    right_to_left: bool
    continues_row: bool


def typeset(text: str, density: float) -> tuple[bytes, list[Page]]:
    """The text as a PDF and its pages. A page holds `density` times as many characters as at 1."""
    size = font_size(density)
    with exclusive():
        layout = _paginate(text, size)
    pdf, pages = printed(layout, lambda device, number, lines: _draw(device, number, text, lines, size))
    return pdf, with_cells(pages)


def _paginate(text: str, size: float) -> list[list[_Line]]:
    pitch = size * LINE_PITCH
    # Each line with anything on it takes a row at least, so far too many can be refused at once.
    check_page_count(int(sum(1 for line in text.splitlines() if line.strip()) * pitch / (BOTTOM - MARGIN)))
    pages: list[list[_Line]] = [[]]
    top, block, previous_kind = MARGIN, 0, ""
    for start, end, kind, after_blank in source_lines(text):
        spans = full_lines(text, start, end, size)
        right_to_left = is_right_to_left(text[start:end])
        if pages[-1]:
            top += pitch / 2 if after_blank else 0
            block += after_blank or not kind == previous_kind == "table"
            if kind == "table" and len(spans) <= 10 and top + len(spans) * pitch > BOTTOM:
                top = BOTTOM  # A table row stays on one page.
        for index, span in enumerate(spans):
            if top + pitch > BOTTOM:
                pages.append([])
                check_page_count(len(pages))
                top, block = MARGIN, 0
            continues_row = kind == "table" and index > 0 and bool(pages[-1])
            pages[-1].append(_Line(*span, top, block, kind, right_to_left, continues_row))
            top += pitch
        previous_kind = kind
    return pages


def _draw(device: mupdf.FzDevice, number: int, text: str, lines: list[_Line], size: float) -> Page:
    rows: list[Row] = []
    row_start = 0
    for line in lines:
        shown = text[line.start : line.end]
        x0, x1 = draw_line(device, shown, MARGIN, SIDE - MARGIN, line.top, size, line.right_to_left)
        box = page_box(x0, line.top, x1, line.top + size * LINE_PITCH)
        if line.continues_row:
            whole = text[row_start : line.end]
            rows[-1] = replace(rows[-1], text=whole, box=rows[-1].box.union(box), span=(row_start, line.end))
        else:
            row_start = line.start
            rows.append(Row(shown, box, line.block, line.kind, (line.start, line.end)))
    return Page(number, str(number), SIDE, SIDE, tuple(rows))
