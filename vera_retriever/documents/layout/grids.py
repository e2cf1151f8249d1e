"""Tables ruled both ways, whose cells hold prose that would otherwise pass for columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median
from typing import Any

from vera_retriever.documents.layout.lines import Line, join_lines
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, bounds, cluster, holds, touches

_REACH = 2.0  # Points. Rules this near each other meet.
_MAX_CELL_LENGTH = 1000  # Characters. More is a column of a page with a frame around it.
_MAX_RULES = 400  # More is a drawing.


def frame_sides(blocks: list[dict[str, Any]]) -> list[Rect]:
    """The sides of a page's outlined rectangles, since some producers rule a table by framing each cell."""
    frames = (
        block["bbox"]
        for block in blocks
        if block["type"] == 3
        and block["stroked"]
        and block["isrect"]
        and block["alpha"] >= 20
        and block["color"] != 0xFFFFFF
    )
    return [
        side
        for x0, y0, x1, y1 in frames
        if min(x1 - x0, y1 - y0) > 6
        for side in ((x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1))
    ]


def join_rules(rules: list[Rect]) -> list[Rect]:
    """The rules that run across the page, with those drawn cell by cell made whole."""
    joined: list[Rect] = []
    for y, x0, x1 in sorted([(round(y0), x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0]):
        if joined and joined[-1][1] == y and x0 < joined[-1][2] + _REACH:
            joined[-1] = joined[-1][0], y, max(x1, joined[-1][2]), y
        else:
            joined.append((x0, y, x1, y))
    return joined


def find_grids(phrases: list[Phrase], rules: list[Rect]) -> Iterator[tuple[list[Phrase], list[Line]]]:
    """The phrases of each such table, and its rows. `phrases` go down the page."""
    walls = [_flipped(rule) for rule in join_rules([_flipped(r) for r in rules if r[3] - r[1] > 6])]
    floors = join_rules(rules) if walls else []
    if len(floors) < 3 or len(walls) + len(floors) > _MAX_RULES:
        return
    floors = [floor for floor in floors if any(touches(floor, wall, _REACH) for wall in walls)]
    for frame in cluster(floors + walls, _REACH):
        inside = [p for p in phrases if holds(frame, (p.left, p.top, p.right, p.bottom))]
        if any(phrase.wraps_to for phrase in inside):
            own_floors, own_walls = ([r for r in group if holds(frame, r)] for group in (floors, walls))
            cells = _cells(inside, own_floors, own_walls)
            if _is_table_of_prose(cells):
                yield inside, [Line([_as_phrase(cell) for cell in row]) for row in cells]


def _flipped(rect: Rect) -> Rect:
    return rect[1], rect[0], rect[3], rect[2]


def _cells(phrases: list[Phrase], floors: list[Rect], walls: list[Rect]) -> list[list[list[Line]]]:
    """The lines of each cell of each row. A cell that spans rows is in the first of them."""
    cells = defaultdict(list)
    for phrase in phrases:
        x, y = (phrase.left + phrase.right) / 2, phrase.baseline - 0.3 * phrase.size
        top = max((y0 for x0, y0, x1, _ in floors if y0 < y and x0 <= x <= x1), default=-1e9)
        left = max((x0 for x0, y0, _, y1 in walls if x0 < x and y0 <= y <= y1), default=-1e9)
        cells[top, left].append(phrase)
    rows: list[list[list[Line]]] = []
    level = -2e9
    for top, left in sorted(cells):
        if top > level + 2 * _REACH:
            rows.append([])
            level = top
        rows[-1].append(join_lines(cells[top, left]))
    return rows


def _is_table_of_prose(rows: list[list[list[Line]]]) -> bool:
    divided = [row for row in rows if len(row) > 1]
    if len(divided) < max(2, len(rows) / 2):
        return False
    # Where the rules part only groups of rows or of columns, a cell holds a stack of numbers.
    for cell in (cell for row in rows for cell in row):
        length = sum([len(line.text) for line in cell])
        if length > _MAX_CELL_LENGTH or sum(line.phrases[-1].is_number for line in cell) > 1:
            return False
    if 2 * sum(map(_is_several_rows, divided[1:])) >= len(divided) - 1:
        return False
    lines = (line for row in divided for cell in row for line in cell[:-1])
    return any(line.main.wraps_to for line in lines)


def _is_several_rows(row: list[list[Line]]) -> bool:
    """Whether every cell starts afresh at one level under its first line."""
    first, *others = (
        [line.main for line in cell[1:] if line.text[0].isupper() or line.text[0].isdigit()] for cell in row
    )
    return any(all(any(map(start.shares_line, cell)) for cell in others) for start in first)


def _as_phrase(cell: list[Line]) -> Phrase:
    return replace(
        cell[0].main,
        text=" ".join([line.text for line in cell]),
        box=bounds([line.box for line in cell]),
        left=median([line.left for line in cell]),  # One line may have run into the cell before.
        right=max([line.right for line in cell]),
    )
