"""Text laid out on square pages, with each row mapped to the characters that it shows."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pymupdf
import regex

from vera_retriever.documents.engine import exclusive, opened, save
from vera_retriever.documents.options import check_page_count
from vera_retriever.documents.typeset.lettering import LINE_PITCH, draw_line, is_right_to_left, width_of
from vera_retriever.documents.typeset.source_lines import source_lines
from vera_retriever.pages import Box, Page, Row, RowKind
from vera_retriever.text.scripts import CJK

# In points. Drawn at 1,024 pixels, the margin and the font are both 16 pixels.
_SIDE = 768.0
_MARGIN = 12.0
_FONT_SIZE = 12.0

_CLOSERS = "，。、；：！？）」』》ー"
# What may not be broken, with the space before it. Chinese and Japanese break between any two characters.
_WORD = regex.compile(rf"(\s*)([{CJK}][\p{{M}}{_CLOSERS}]{{0,3}}|[^\s{CJK}]{{1,200}})")
_GRAPHEME = regex.compile(r"\X")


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
    size = _FONT_SIZE / math.sqrt(density)
    with exclusive():
        layout = _paginate(text, size)
        output = io.BytesIO()
        writer = pymupdf.DocumentWriter(output)
        pages = []
        for number, lines in enumerate(layout, 1):
            rows = _draw(writer.begin_page(pymupdf.Rect(0, 0, _SIDE, _SIDE)), text, lines, size)
            writer.end_page()
            pages.append(Page(number, str(number), _SIDE, _SIDE, tuple(rows)))
        writer.close()
        del writer  # Its destructor calls MuPDF, so it must run while the lock is held.
        with opened(output.getvalue()) as document:
            document.subset_fonts()
            return save(document), pages


def _paginate(text: str, size: float) -> list[list[_Line]]:
    pitch, bottom = size * LINE_PITCH, _SIDE - _MARGIN + 0.01
    # Each line with anything on it takes a row at least, so far too many can be refused at once.
    check_page_count(int(sum(1 for line in text.splitlines() if line.strip()) * pitch / (bottom - _MARGIN)))
    pages: list[list[_Line]] = [[]]
    top, block, previous_kind = _MARGIN, 0, ""
    for start, end, kind, after_blank in source_lines(text):
        spans = list(_wrap(text, start, end, (_SIDE - 2 * _MARGIN) / size))
        right_to_left = is_right_to_left(text[start:end])
        if pages[-1]:
            top += pitch / 2 if after_blank else 0
            block += after_blank or not kind == previous_kind == "table"
            if kind == "table" and len(spans) <= 10 and top + len(spans) * pitch > bottom:
                top = bottom  # A table row stays on one page.
        for index, span in enumerate(spans):
            if top + pitch > bottom:
                pages.append([])
                check_page_count(len(pages))
                top, block = _MARGIN, 0
            continues_row = kind == "table" and index > 0 and bool(pages[-1])
            pages[-1].append(_Line(*span, top, block, kind, right_to_left, continues_row))
            top += pitch
        previous_kind = kind
    return pages


def _wrap(text: str, start: int, end: int, measure: float) -> Iterator[tuple[int, int]]:
    """The spans of a paragraph's lines, each at most `measure` ems wide."""
    line_end, used = start, 0.0
    for word_start, word_end, space, width in _words(text, start, end, measure):
        if used and used + space + width > measure:
            yield start, line_end
            start, used, space = word_start, 0.0, 0.0
        used += space + width
        line_end = word_end
    yield start, line_end


def _words(text: str, start: int, end: int, measure: float) -> Iterator[tuple[int, int, float, float]]:
    """The span of each unbreakable word, the width of the space before it, and its own width."""
    for word in _WORD.finditer(text, start, end):
        space, width = width_of(word[1]), width_of(word[2])
        if width <= measure / 2:
            yield word.start(2), word.end(2), space, width
            continue
        for grapheme in _GRAPHEME.finditer(text, *word.span(2)):
            yield grapheme.start(), grapheme.end(), space, width_of(grapheme[0])
            space = 0.0


def _draw(device: pymupdf.DeviceWrapper, text: str, lines: list[_Line], size: float) -> list[Row]:
    rows: list[Row] = []
    row_start = 0
    for line in lines:
        shown = text[line.start : line.end]
        x0, x1 = draw_line(device.this, shown, _MARGIN, _SIDE - _MARGIN, line.top, size, line.right_to_left)
        box = Box(x0 / _SIDE, line.top / _SIDE, x1 / _SIDE, (line.top + size * LINE_PITCH) / _SIDE)
        if line.continues_row:
            whole = text[row_start : line.end]
            rows[-1] = replace(rows[-1], text=whole, box=rows[-1].box.union(box), span=(row_start, line.end))
        else:
            row_start = line.start
            rows.append(Row(shown, box, line.block, line.kind, (line.start, line.end)))
    return rows
