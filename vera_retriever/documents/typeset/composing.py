"""A manuscript on pages. Spans index it as if it were written out, with headings and tables in Markdown."""

from collections.abc import Iterator
from functools import reduce
from itertools import takewhile

from vera_retriever.documents.options import Unreadable, check_cell_count, check_page_count
from vera_retriever.documents.typeset.columns import PADDING, Column, SetCell, fit_columns, set_row
from vera_retriever.documents.typeset.leaves import Leaf
from vera_retriever.documents.typeset.lettering import LINE_PITCH, is_right_to_left, width_of
from vera_retriever.documents.typeset.manuscript import Block, Heading, Paragraph, Picture, Table
from vera_retriever.documents.typeset.paper import BOTTOM, MARGIN, SIDE, WIDTH, font_size, page_box, printed
from vera_retriever.documents.typeset.wrapping import wrap
from vera_retriever.pages import Box, Cell, Page, Row, RowKind
from vera_retriever.text.labels import TABLE_CAPTION, units_in

_LONGEST_CAPTION = 200
_HEADING_SIZES = {1: 1.5, 2: 1.3, 3: 1.15}
_INDENT = 1.5  # In ems, for each list.
_MOST_INDENTS = 8
_ROW_PADDING = 0.15  # In ems, above and below.
_HEIGHT = BOTTOM - MARGIN


def compose(blocks: list[Block], density: float, read_pictures: bool) -> tuple[bytes, list[Page]]:
    """The blocks as a PDF and its pages."""
    size = font_size(density)
    tables = [block for block in blocks if isinstance(block, Table)]
    check_cell_count(sum(len(table.rows) * len(table.rows[0]) for table in tables))
    lines = len(blocks) + sum(len(table.rows) for table in tables)
    check_page_count(int(lines * size * LINE_PITCH / _HEIGHT))
    leaves = _Composer(size).leaves(blocks)
    return printed(leaves, lambda device, number, leaf: leaf.draw(device, number, read_pictures))


def _caption(above: list[Block]) -> list[Paragraph]:
    """The lines over a table that name it or give its units, which each further page needs too."""
    return [
        block
        for block in takewhile(lambda block: isinstance(block, Paragraph), reversed(above))
        if isinstance(block, Paragraph)
        and len(block.text) <= _LONGEST_CAPTION
        and (TABLE_CAPTION.match(block.text) or units_in(block.text))
    ][::-1]


class _Composer:
    """Each method yields the pages that it fills, so that only one is held at a time."""

    def __init__(self, size: float) -> None:
        self._size = size
        self._leaf = Leaf()
        self._top = MARGIN
        self._pages = 1
        self._block = -1
        self._written = 0

    def leaves(self, blocks: list[Block]) -> Iterator[Leaf]:
        for number, block in enumerate(blocks):
            match block:
                case Heading():
                    yield from self._heading(block)
                case Paragraph():
                    yield from self._paragraph(block)
                case Table():
                    yield from self._table(block, _caption(blocks[max(number - 2, 0) : number]))
                case Picture():
                    yield from self._picture(block)
        if self._top == MARGIN:
            raise Unreadable("there is nothing in it to read")
        yield self._leaf

    def _begin(self, space: float, characters: int = 2) -> None:
        """Start a block, `space` ems below the last."""
        self._block += 1
        self._top += space * self._size if self._top > MARGIN else 0
        self._written += characters if self._written else 0

    def _room(self, height: float) -> Iterator[Leaf]:
        if self._top + height > BOTTOM and self._top > MARGIN:
            yield self._leaf
            self._leaf, self._top, self._block, self._pages = Leaf(), MARGIN, 0, self._pages + 1
            check_page_count(self._pages)

    def _add(
        self, text: str, box: Box, kind: RowKind, cells: tuple[Cell, ...] = (), head: bool = False
    ) -> None:
        span = self._written, self._written + len(text)
        self._leaf.rows.append(Row(text, box, self._block, kind, span, cells, head))
        self._written = span[1]

    def _line(self, text: str, indent: float, size: float, right_to_left: bool) -> Box:
        width = min(max(width_of(text) * size, 1), WIDTH - indent)
        left = SIDE - MARGIN - indent - width if right_to_left else MARGIN + indent
        self._leaf.lines.append((text, left, left + width, self._top, size, right_to_left))
        top, self._top = self._top, self._top + size * LINE_PITCH
        return page_box(left, top, left + width, self._top)

    def _heading(self, heading: Heading) -> Iterator[Leaf]:
        text, size = heading.text, self._size * _HEADING_SIZES.get(heading.level, 1.07)
        lines = list(wrap(text, 0, len(text), WIDTH / size, WIDTH / size / 2))
        self._begin(1.0)
        yield from self._room((len(lines) + 3) * size * LINE_PITCH)  # It stays with what it heads.
        boxes = [self._line(text[start:end], 0, size, is_right_to_left(text)) for start, end in lines]
        self._add(f"{'#' * heading.level} {text}", reduce(Box.union, boxes), "heading")

    def _paragraph(self, paragraph: Paragraph) -> Iterator[Leaf]:
        text, size = paragraph.text, self._size
        indent = min(paragraph.depth, _MOST_INDENTS) * _INDENT * size
        measure, right_to_left = (WIDTH - indent) / size, is_right_to_left(text)
        if paragraph.continues:
            self._begin(0, characters=1)
        else:
            self._begin(0.25 if paragraph.depth else 0.6)
        offset = self._written
        for start, end in wrap(text, 0, len(text), measure, measure / 2):
            yield from self._room(size * LINE_PITCH)
            self._written = offset + start
            self._add(text[start:end], self._line(text[start:end], indent, size, right_to_left), "text")

    def _picture(self, picture: Picture) -> Iterator[Leaf]:
        if picture.data is None:
            if picture.description:
                yield from self._paragraph(Paragraph(f"[Picture: {picture.description}]"))
            return
        scale = min(1.0, WIDTH / picture.width, 0.9 * _HEIGHT / picture.height)
        width, height = picture.width * scale, picture.height * scale
        self._top += 0.6 * self._size if self._top > MARGIN else 0
        yield from self._room(height)
        self._leaf.pictures.append((picture.data, (MARGIN, self._top, MARGIN + width, self._top + height)))
        self._top += height

    def _table(self, table: Table, caption: list[Paragraph]) -> Iterator[Leaf]:
        scale, columns = fit_columns(table, WIDTH / self._size)
        size = self._size * scale
        pitch, padding = size * LINE_PITCH, 2 * _ROW_PADDING * size
        headers = [set_row(table, number, columns) for number in range(table.headers)]
        header_height = sum(height * pitch + padding for _, height in headers)
        repeats = header_height < _HEIGHT / 3
        tallest = int((_HEIGHT * 0.6 - padding) / pitch)

        def put(number: int, cells: list[SetCell], lines: range) -> None:
            self._table_row(table.rows[number], cells, columns, lines, size, number < table.headers)

        self._begin(0.6, characters=1)
        yield from self._room(repeats * header_height + 2 * pitch + padding)
        for number in range(len(table.rows)):
            cells, height = set_row(table, number, columns)
            for first in range(0, height, tallest):
                lines = range(first, min(first + tallest, height))
                page = self._pages
                yield from self._room(len(lines) * pitch + padding)
                if page != self._pages and repeats and number >= table.headers > 0:
                    self._block = -1
                    for heading in table.headings:
                        yield from self._heading(heading)
                    for line in caption:
                        yield from self._paragraph(line)
                    self._begin(0.6, characters=1)
                    for header, (header_cells, header_lines) in enumerate(headers):
                        put(header, header_cells, range(header_lines))
                    yield from self._room(len(lines) * pitch + padding)
                put(number, cells, lines)

    def _table_row(
        self,
        texts: list[str],
        cells: list[SetCell],
        columns: list[Column],
        lines: range,
        size: float,
        head: bool,
    ) -> None:
        """Set some lines of a row: all, unless it is too tall for a page."""
        pitch, top = size * LINE_PITCH, self._top
        first_top = top + _ROW_PADDING * size - lines.start * pitch
        bottom = self._top = top + len(lines) * pitch + 2 * _ROW_PADDING * size
        found = []
        for text, cell, column in zip(texts, cells, columns, strict=True):
            left, right = MARGIN + (cell.left + PADDING) * size, MARGIN + (cell.right - PADDING) * size
            shown = [(n, span) for n, span in enumerate(cell.lines, cell.first_line) if n in lines]
            if not shown:
                y0 = first_top + max(min(cell.first_line, lines.stop), lines.start) * pitch
                y1 = y0 + pitch * (cell.first_line in lines)
                found.append(Cell("", page_box(left, y0, right, y1), cell.columns))
                continue
            right_to_left = is_right_to_left(text)
            x0, x1 = right, left
            for line, (start, end) in shown:
                width = min(max(width_of(text[start:end]) * size, 1), right - left)
                share = 0.5 if head and cell.columns > 1 else float(column.is_numeric or right_to_left)
                x = left + share * (right - left - width)
                self._leaf.lines.append(
                    (text[start:end], x, x + width, first_top + line * pitch, size, right_to_left)
                )
                x0, x1 = min(x0, x), max(x1, x + width)
            box = page_box(x0, first_top + shown[0][0] * pitch, x1, first_top + (shown[-1][0] + 1) * pitch)
            found.append(Cell(text[shown[0][1][0] : shown[-1][1][1]], box, cell.columns))
        frame = MARGIN, top, MARGIN + max(column.right for column in columns) * size, bottom
        self._leaf.bands.append((frame, head))
        self._written += 1 if self._written else 0
        text = " | ".join(cell.text.replace("|", "\\|") for cell in found)
        self._add(f"| {text} |", page_box(*frame), "table", tuple(found), head)
