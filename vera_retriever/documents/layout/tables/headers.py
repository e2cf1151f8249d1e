"""The lines that name a table's columns, as one row for each level of names."""

import re
from itertools import pairwise

from vera_retriever.documents.layout.tables.grid import (
    Entry,
    Grid,
    Pieces,
    starts_afresh,
)
from vera_retriever.documents.layout.tables.header_end import adds_units
from vera_retriever.documents.layout.tables.pieces import Piece, space_near
from vera_retriever.documents.layout.tables.spans import YEAR, has_floor, is_aligned, widen


def header_rows(lines: list[Pieces], grid: Grid, may_cut: bool) -> list[Entry]:
    """A name of several lines is one cell. One with nothing over it stands in the first row."""
    if may_cut:
        lines = [
            [part for piece in line for part in _cut(piece, lines[at + 1 :], grid)]
            for at, line in enumerate(lines)
        ]
    for index in reversed(range(len(lines))):
        below = [piece for line in lines[index + 1 :] for piece in line]
        for piece in lines[index]:
            widen(piece, lines[index], below, grid)
    # Units over the names are said of the whole table, wherever they stand.
    if len(lines) > 1 and len(lines[0]) == 1 and lines[0][0].first and adds_units(lines[0]):
        lines[0][0].first, lines[0][0].last = 1, len(grid.columns) - 1
    cells: list[Pieces] = []
    lowest: dict[int, Pieces] = {}
    for piece in (piece for line in lines for piece in line):
        cell = lowest.get(piece.first)
        if not cell or not _goes_on(cell[-1], piece, grid):
            cells.append(cell := [])
        cell.append(piece)
        lowest.update(dict.fromkeys(range(piece.first, piece.last + 1), cell))
    levels: list[int] = []
    for index, cell in enumerate(cells):
        over = (
            level
            for level, other in zip(levels, cells[:index], strict=True)
            if _is_over(other[-1], cell[0], grid)
        )
        levels.append(max(over, default=-1) + 1)
    return [
        Entry({cell[0].first: cell for cell, own in zip(cells, levels, strict=True) if own == level})
        for level in sorted(set(levels))
    ]


def _cut(piece: Piece, below: list[Pieces], grid: Grid) -> Pieces:
    """The names of several columns, where they stand too close to have been read apart."""
    covered = grid.columns[piece.first : piece.last + 1]
    cuts = [space_near(piece, before.right, after.left, 0.5) for before, after in pairwise(covered)]
    if not cuts or not all(cuts) or len(set(cuts)) < len(cuts) or grid.is_walled or piece.text[0] in "([":
        return [piece]
    parts = piece.cut(cuts)
    if not all(map(is_aligned, parts, covered, strict=False)) or not all(map(starts_afresh, parts[1:])):
        return [piece]
    # Over whole names it is one name for them all; over the ends of names it is their beginnings.
    under = ([other for other in line if piece.first <= other.first <= piece.last] for line in below)
    ends: Pieces = next(filter(None, under), [])
    if ends and (has_floor(piece, ends[0], grid) or all(end.text[0].isupper() for end in ends)):
        return [piece]
    if len(parts) == 2 and len(ends) != 2:  # Too likely by chance.
        return [piece]
    if any(YEAR.match(end.text) for end in ends) and not all(re.search(r"\d", part.text) for part in parts):
        return [piece]
    for column, part in enumerate(parts, piece.first):
        part.first = part.last = column
    return parts


def _goes_on(above: Piece, piece: Piece, grid: Grid) -> bool:
    return (above.first, above.last) == (piece.first, piece.last) and not has_floor(above, piece, grid)


def _is_over(above: Piece, piece: Piece, grid: Grid) -> bool:
    if above.first <= piece.last and piece.first <= above.last:
        return True
    return has_floor(above, piece, grid)
