"""The cells of tables that are written with pipes or tabs, found from their typeset rows alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count

from vera_retriever.documents.engine import exclusive
from vera_retriever.documents.typeset.headers import count_header_rows
from vera_retriever.documents.typeset.lettering import LINE_PITCH, is_right_to_left, width_of
from vera_retriever.documents.typeset.paper import MARGIN, SIDE, WIDTH, full_lines
from vera_retriever.pages import Box, Cell, Page, Row

_RULE = re.compile(r"(?=.*(--|==|:-|-:|\|-\|))[-+=:|\s]+")
_PIPE = re.compile(r"(?<!\\)\|")
_TAB = re.compile(r"\t")
_MOST_COLUMNS = 200  # One line of many pipes must not pad every other row.

_Span = tuple[int, int]


def with_cells(pages: Sequence[Page]) -> list[Page]:
    """All the pages of a typeset text, with cells and headers in the tables that lack them."""
    rows = [list(page.rows) for page in pages]
    with exclusive():
        for places in _tables(rows):
            for (page, index), row in zip(places, _split([rows[p][i] for p, i in places]), strict=True):
                rows[page][index] = row
    return [replace(page, rows=tuple(found)) for page, found in zip(pages, rows, strict=True)]


def _tables(pages: list[list[Row]]) -> list[list[tuple[int, int]]]:
    """For each table, the page and position of its rows."""
    tables: list[list[tuple[int, int]]] = []
    before: Row | None = None
    for page, rows in enumerate(pages):
        for index, row in enumerate(rows):
            if row.kind != "table" or row.cells or not row.span:
                before = None
                continue
            if before is None or not (row.block == before.block if index else _goes_on(before, rows)):
                tables.append([])
            tables[-1].append((page, index))
            before = row
    return tables


def _goes_on(last: Row, page: list[Row]) -> bool:
    """A gap of two characters may be a blank line, a CRLF or an indent, so the columns decide."""
    first = page[0]
    assert first.span and last.span
    if first.span[0] - last.span[1] < 2 or _RULE.fullmatch(first.text):
        return True
    has_header = any(_RULE.fullmatch(row.text) for row in page[1:2])
    return not has_header and first.text.count("|") == last.text.count("|")


def _split(rows: list[Row]) -> Iterator[Row]:
    tabs = sum("\t" in row.text for row in rows) > sum("|" in row.text for row in rows) / 2
    tabs = tabs and not any(_RULE.fullmatch(row.text) and "|" in row.text for row in rows[:4])
    spans = [_cell_spans(row.text, tabs) for row in rows]
    width = max(map(len, spans))
    # A header's empty corner was white space at the start of its line, which is no part of the row.
    if tabs and spans[1:] and len(spans[0]) == width - 1 and len(spans[1]) == width:
        spans[0].insert(0, (0, 0))
    texts = [
        [row.text[start:end].replace("\\|", "|") for start, end in found]
        for row, found in zip(rows, spans, strict=True)
    ]
    rules = {n for n, row in enumerate(rows) if _RULE.fullmatch(row.text)}
    ruled = next((n + 1 for n in sorted(rules) if 0 < n < 5), 0)
    headers = ruled or count_header_rows(texts)
    for n, row in enumerate(rows):
        missing = width - len(spans[n])
        boxes = _boxes(row, spans[n] + [(len(row.text), len(row.text))] * missing)
        shown = [""] * width if n in rules else texts[n] + [""] * missing
        yield replace(row, cells=tuple(map(Cell, shown, boxes, strict=False)), is_header=n < headers)


def _cell_spans(text: str, tabs: bool) -> list[_Span]:
    marks = [mark.start() for mark in (_TAB if tabs else _PIPE).finditer(text)]
    bounds = list(zip([0, *(mark + 1 for mark in marks)], [*marks, len(text)], strict=True))
    if not tabs:  # The pipes at a line's ends are its frame.
        bounds = [bound for n, bound in enumerate(bounds) if bound[0] < bound[1] or 0 < n < len(marks)]
    if len(bounds) > _MOST_COLUMNS:
        bounds[_MOST_COLUMNS - 1 :] = [(bounds[_MOST_COLUMNS - 1][0], bounds[-1][1])]
    spans = []
    for start, end in bounds:
        content = text[start:end].strip()
        start = text.index(content, start)
        spans.append((start, start + len(content)))
    return spans


def _boxes(row: Row, spans: list[_Span]) -> Iterator[Box]:
    """Where each stretch of the row's text was drawn."""
    text, height = row.text, row.box.y1 - row.box.y0
    # Rows do not remember their font, but only one size wraps the text to the height of its box.
    for lines_tried in count(max(1, int((width_of(text) * height * SIDE / LINE_PITCH / WIDTH) ** 0.5))):
        size = height * SIDE / lines_tried / LINE_PITCH
        lines = full_lines(text, 0, len(text), size)
        if len(lines) <= lines_tried:
            break
    right_to_left, pitch = is_right_to_left(text), height / len(lines)

    def stretch(line: int, start: int, end: int) -> Box:
        first, last = lines[line]
        offsets = [width_of(text[first : min(max(at, first), last)]) * size for at in (start, end)]
        x0, x1 = sorted((SIDE - MARGIN - x if right_to_left else MARGIN + x) / SIDE for x in offsets)
        x0, x1 = (min(max(x, row.box.x0), row.box.x1) for x in (x0, x1))
        return Box(x0, row.box.y0 + line * pitch, x1, min(row.box.y0 + (line + 1) * pitch, row.box.y1))

    for start, end in spans:
        touched = [n for n, (first, last) in enumerate(lines) if first < end and start < last]
        touched = touched or [next((n for n, line in enumerate(lines) if start <= line[1]), 0)]
        yield reduce(Box.union, (stretch(line, start, end) for line in touched))
