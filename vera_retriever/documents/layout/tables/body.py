"""The lines under a table's header as its rows, where cells wrap or are merged."""

import re
from itertools import pairwise
from statistics import median

from vera_retriever.documents.layout.tables.grid import (
    Entry,
    Grid,
    Pieces,
    columns_of,
    has_label,
    has_values,
    level_of,
    starts_afresh,
)
from vera_retriever.documents.layout.tables.pieces import Piece

_MAX_ROW_LINES = 40
_UNFINISHED = re.compile(r"(?:[,&/]|\w-|\b(?:and|or|of|for|to|in|on|from|by|with|the|at|per))$")


def body_rows(lines: list[Pieces], grid: Grid) -> list[Entry]:
    """Rules part the rows where most rows have them; elsewhere, a line joins the row that it runs on from."""
    if not lines:
        return []
    bands, floors = [[lines[0]]], list[set[int]]()
    for above, line in pairwise(lines):
        ruled = grid.ruled(above, line)
        if len(ruled) > 1 or (grid.is_walled and _meets_walls(above, line, grid)):
            bands.append([])
            floors.append(ruled)
        bands[-1].append(line)
    full = sum(0 in ruled or grid.is_walled for ruled in floors)
    is_ruled = (
        full > 0
        and 2 * full >= len(floors)
        and 2 * sum(map(_looks_like_rows, bands)) < len(bands) + grid.is_walled
    )
    pitches = [level_of(b) - level_of(a) for a, b in pairwise(lines) if _is_row(a) and _is_row(b)]
    pitch = median(pitches) if pitches else 0
    rows: list[Entry] = []
    for band in bands:
        rows += [_entry(band)] if is_ruled and _is_one_row(band, grid) else _join_wrapped(band, pitch, grid)
    return _repeat_merged(rows, grid)


def _meets_walls(above: Pieces, line: Pieces, grid: Grid) -> bool:
    """Whether a floor between two lines is a cell's border, not an underline."""
    floors = grid.rulings.floors_between(level_of(above), level_of(line))
    return any(
        any(grid.rulings.walls_between(x - 2, x + 2, floor.at - 3) for x in (floor.start, floor.end))
        for floor in floors
    )


def _entry(lines: list[Pieces]) -> Entry:
    cells: dict[int, Pieces] = {}
    for line in lines:
        for piece in line:
            cells.setdefault(piece.first, []).append(piece)
    return Entry(cells)


def _is_row(line: Pieces) -> bool:
    return len(line) > 1 and (has_values(line) or (has_label(line) and all(map(starts_afresh, line))))


def _looks_like_rows(band: list[Pieces]) -> bool:
    return sum(map(has_values, band)) > 1 or sum(map(_is_row, band)) > max(1, len(band) / 2)


def _is_one_row(band: list[Pieces], grid: Grid) -> bool:
    valued = [line for line in band if has_values(line)]
    if len(band) > _MAX_ROW_LINES:
        return False
    if grid.is_walled:
        amounts = [
            piece.first for line in valued for piece in line if piece.is_value and starts_afresh(piece)
        ]
        stacked = len(amounts) > len(set(amounts))
        return not (stacked and (sum(map(has_label, valued)) > 1 or len(amounts) > len(set(amounts)) + 1))
    if _looks_like_rows(band):
        return False
    # A group's label stands alone over a row that has a label of its own.
    labels = [line[0] for line in band if has_label(line)]
    if len(labels) > 1 and (labels[0].bold != labels[1].bold or labels[0].text.endswith(":")):
        return False
    return not (
        len(band[0]) == 1
        and len(labels) > 1
        and labels[1].baseline == band[-1][0].baseline
        and labels[1].left > labels[0].left + 2
    )


def _join_wrapped(lines: list[Pieces], pitch: float, grid: Grid) -> list[Entry]:
    rows = [_entry(lines[:1])]
    for above, line in pairwise(lines):
        if _runs_on(rows[-1], above, line, pitch, grid):
            for piece in line:
                rows[-1].cells.setdefault(piece.first, []).append(piece)
        else:
            rows.append(_entry([line]))
    return rows


def _runs_on(row: Entry, above: Pieces, line: Pieces, pitch: float, grid: Grid) -> bool:
    drop, size = level_of(line) - level_of(above), line[0].size
    if drop > 1.9 * size or sum(map(len, row.cells.values())) > _MAX_ROW_LINES + len(grid.columns):
        return False
    pairs = [(row.cells[piece.first][-1], piece) for piece in line if piece.first in row.cells]
    if not pairs:  # Cells centred beside a taller one.
        return drop < 0.8 * size
    if any(piece.first and before.is_value and starts_afresh(piece) for before, piece in pairs):
        return False
    if _has_amounts(line, grid) and _has_amounts([cell[0] for cell in row.cells.values()], grid):
        return False
    if _runs_across(line, above) or _runs_across(above, line):
        return False
    is_tight = drop < 0.82 * pitch and drop < 1.35 * size
    if len(pairs) > 1 and columns_of(line) >= set(row.cells) and not is_tight:  # As full as the row above.
        return all(not starts_afresh(piece) and _is_full(before, piece, grid) for before, piece in pairs)
    wrapped = [_wraps(before, piece, is_tight, grid) for before, piece in pairs]
    return wrapped[0] if has_label(line) else 2 * sum(wrapped) >= len(wrapped)


def _runs_across(line: Pieces, other: Pieces) -> bool:
    """Whether a line's first words pass over words of another cell, as a sentence beside a table does."""
    return any(
        line[0].first < piece.first and piece.middle < line[0].right and not piece.is_value for piece in other
    )


def _has_amounts(pieces: Pieces, grid: Grid) -> bool:
    return any(piece.first and piece.is_value and grid.columns[piece.first].holds_values for piece in pieces)


def _wraps(before: Piece, piece: Piece, is_tight: bool, grid: Grid) -> bool:
    if before.text.endswith(":") and not piece.first:
        return False
    if piece.baseline - before.baseline > 1.9 * piece.size or (
        before.bold != piece.bold and starts_afresh(piece)
    ):
        return False
    if _UNFINISHED.search(before.text) or (is_tight and (piece.first or _is_full(before, piece, grid))):
        return True
    if not starts_afresh(piece):
        return is_tight or " " in before.text or _is_full(before, piece, grid)
    # In the first column, it is as likely a group's label over its first row.
    return piece.first > 0 and " " in before.text and _is_full(before, piece, grid) and not piece.is_value


def _is_full(before: Piece, piece: Piece, grid: Grid) -> bool:
    """Whether the first word of `piece` would not have fitted on the line before."""
    column = grid.columns[before.first]
    return before.right - before.left + _first_word(piece) > column.right - column.left - piece.size


def _first_word(piece: Piece) -> float:
    return (piece.right - piece.left) * (len(piece.text.partition(" ")[0]) + 1) / len(piece.text)


def _repeat_merged(rows: list[Entry], grid: Grid) -> list[Entry]:
    """A label is merged over the rows whose floors stop short of its column."""
    if len(rows) < 2 or not grid.rulings.floors:
        return rows
    lines = [[piece for cell in row.cells.values() for piece in cell] for row in rows]
    floors = [grid.ruled(*pair) for pair in pairwise(lines)]
    of_words = {index for index, column in enumerate(grid.columns) if not column.holds_values}
    for column in range(len(grid.columns) - 1):
        if column and column not in of_words:
            continue
        ends = [index + 1 for index, ruled in enumerate(floors) if column in ruled]
        for start, end in pairwise([0, *ends, len(rows)]):
            inner = floors[start : end - 1]
            if inner and all(
                ruled if grid.is_walled else ruled & of_words and min(ruled) > column for ruled in inner
            ):
                _merge(rows[start:end], column)
    return [row for row in rows if row.cells]


def _merge(rows: list[Entry], column: int) -> None:
    holders = [row for row in rows if column in row.cells]
    label = [piece for row in holders for piece in row.cells[column]]
    if not label or any(piece.last > column for piece in label):
        return
    for before, row in pairwise(holders):
        first, others = row.cells[column][0], [cell[0] for at, cell in row.cells.items() if at != column]
        is_level = any(abs(other.baseline - first.baseline) < 0.15 * first.size for other in others)
        apart = first.baseline - before.cells[column][-1].baseline > 1.5 * first.size
        if apart or (is_level and starts_afresh(first) and 2 * len(holders) > len(rows)):
            return
    for row in rows:
        row.cells.pop(column, None)
        row.repeated[column] = label
