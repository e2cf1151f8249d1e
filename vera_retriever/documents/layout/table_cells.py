"""The cells of a table's rows, by column."""

from bisect import bisect

from vera_retriever.documents.layout.blanks import _cells, _columns, _sections
from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.rects import as_box, bounds
from vera_retriever.pages import Cell, Row


def rows_with_cells(lines: list[Line], block: int, width: float, height: float) -> list[Row]:
    head, body = next(_sections(lines, 0))
    head = head if body else head[:1]
    full = [line for line in lines[len(head) :] if len(line.phrases) > 1] or lines
    ends = [right for _, right in _columns([cell for line in full for cell in _cells(line)])][:-1]
    rows = []
    for line in lines:
        cells = []
        for column in range(len(ends) + 1):
            own = [phrase for phrase in line.phrases if bisect(ends, phrase.left) == column]
            box = as_box(bounds([phrase.box for phrase in own]) if own else line.box, width, height)
            cells.append(Cell(" ".join(phrase.text for phrase in own), box))
        box = as_box(line.box, width, height)
        rows.append(Row(line.text, box, block, "table", cells=tuple(cells), is_header=line in head))
    return rows
