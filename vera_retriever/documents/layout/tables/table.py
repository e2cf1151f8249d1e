"""From a table's lines to its rows, each with a cell for every column."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.layout.tables.body import body_rows
from vera_retriever.documents.layout.tables.columns import find_columns
from vera_retriever.documents.layout.tables.grid import Entry, Grid
from vera_retriever.documents.layout.tables.header_end import count_header_lines
from vera_retriever.documents.layout.tables.headers import header_rows
from vera_retriever.documents.layout.tables.pieces import box_of, pieces_of, text_of
from vera_retriever.documents.layout.tables.rulings import Rule, Rulings
from vera_retriever.documents.phrases import reads_right_to_left
from vera_retriever.documents.rects import Rect, bounds, upright


class TableCell(NamedTuple):
    text: str
    box: Rect
    columns: int = 1


class TableRow(NamedTuple):
    text: str
    box: Rect
    cells: list[TableCell]
    is_header: bool


def read_table(lines: list[Line], rulings: Rulings) -> list[TableRow]:
    size = lines[0].size
    left, right = min([line.left for line in lines]), max([line.right for line in lines])
    floors, walls = rulings.within((left, lines[0].baseline - size, right, lines[-1].baseline + size))
    typed = [line for line in lines if is_typed_rule(line)] if not all(map(is_typed_rule, lines)) else []
    floors += [Rule(line.baseline - 0.3 * size, p.left, p.right) for line in typed for p in line.phrases]
    rulings = Rulings(sorted(floors), walls)
    pieces = [pieces_of(line, rulings) for line in lines if line not in typed]
    is_mirrored = reads_right_to_left([line.main for line in lines])
    if is_mirrored:  # So that the first column is the labels' here too.
        pieces = [[replace(p, left=-p.right, right=-p.left) for p in reversed(line)] for line in pieces]
        rulings = rulings.mirrored()
    gaps = [rulings.walls_between(a.right - 1, b.left + 1, b.y) for line in pieces for a, b in pairwise(line)]
    is_walled = sum(map(bool, gaps)) > 0.7 * len(gaps)
    grid = Grid(find_columns(pieces, rulings, may_cut=not is_mirrored), rulings, is_walled)
    count = count_header_lines(pieces, grid)
    head, body = header_rows(pieces[:count], grid, may_cut=not is_mirrored), body_rows(pieces[count:], grid)
    dashed = _columns_for_dashes(head, grid)
    sides = [(-right, -left) if is_mirrored else (left, right) for left, right, _ in grid.columns]
    turn = lines[-1].main.turn
    return [_row(entry, sides, turn, set(), is_header=True) for entry in head] + [
        _row(entry, sides, turn, dashed, is_header=False) for entry in body
    ]


def is_typed_rule(line: Line) -> bool:
    """Whether a line is a rule made of hyphens, as in plain-text filings."""
    return not line.text.strip("-=_ ") and any(len(phrase.text) > 3 for phrase in line.phrases)


def _columns_for_dashes(head: list[Entry], grid: Grid) -> set[int]:
    """The columns of values that have a name of their own."""
    named = {column for row in head for column, cell in row.cells.items() if cell[0].last == column}
    return {column for column in named if column and grid.columns[column].holds_values}


def _row(
    entry: Entry, sides: list[tuple[float, float]], turn: int, dashed: set[int], is_header: bool
) -> TableRow:
    """In its text, a dash for each empty cell keeps the values after it in their columns."""
    box = bounds([box_of(cell) for cell in entry.cells.values()])
    _, top, _, bottom = upright(box, turn)
    filled = entry.cells | entry.repeated
    cells = []
    for column, (left, right) in enumerate(sides):
        if own := filled.get(column):
            free = min([other for other in filled if other > column], default=len(sides))
            end = min(max([piece.last for piece in own]) + 1, free)
            is_group_label = column == 0 and len(filled) == 1 and not is_header
            cells.append(TableCell(text_of(own), box_of(own), 1 if is_group_label else end - column))
        else:
            cells.append(TableCell("", upright((left, top, right, bottom), -turn % 360)))
    last_value = max([column for column, cell in filled.items() if cell[0].is_value], default=0)
    covered = {
        column + step for column, cell in enumerate(cells) if cell.text for step in range(cell.columns)
    }
    blanks = set(range(last_value)) - covered
    marked = blanks & dashed
    words = ["–" if column in marked else cell.text for column, cell in enumerate(cells)]
    return TableRow(" ".join(filter(None, words)), box, cells, is_header)
