"""Rectangles on a page, in points."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from operator import itemgetter

from vera_retriever.pages import Box

Rect = tuple[float, float, float, float]
"""Left, top, right and bottom, in points."""

_CELL, _STRIP, _WIDEST = 64.0, 900.0, 20_000.0  # Points.
_FEW = 100  # Things that are sooner compared one by one than sorted into cells.


def upright(rect: Rect, turn: int) -> Rect:
    """Where `rect` lies once the page is turned so that text at `turn` (a quarter turn) is upright."""
    x0, y0, x1, y1 = rect
    if turn == 90:
        return y0, -x1, y1, -x0
    if turn == 180:
        return -x1, -y1, -x0, -y0
    if turn == 270:
        return -y1, x0, -y0, x1
    return rect


def bounds(rects: Iterable[Rect]) -> Rect:
    x0, y0, x1, y1 = zip(*rects, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def area(rect: Rect) -> float:
    return (rect[2] - rect[0]) * (rect[3] - rect[1])


def holds(outer: Rect, inner: Rect) -> bool:
    """Whether the middle of `inner` is inside `outer`."""
    return (
        outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2]
        and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]
    )


def touches(first: Rect, second: Rect, reach: float = 0.0) -> bool:
    return (
        first[0] - reach < second[2]
        and second[0] - reach < first[2]
        and first[1] - reach < second[3]
        and second[1] - reach < first[3]
    )


def as_box(rect: Rect, width: float, height: float) -> Box:
    x0, y0, x1, y1 = rect
    return Box(max(x0 / width, 0.0), max(y0 / height, 0.0), min(x1 / width, 1.0), min(y1 / height, 1.0))


def as_rect(box: Box, width: float, height: float) -> Rect:
    return box.x0 * width, box.y0 * height, box.x1 * width, box.y1 * height


def _cells(rect: Rect, reach: float = 0.0) -> list[tuple[int, int]] | None:
    """The cells of a grid over the page that a rectangle lies in; None if it is a vast one."""
    x0, y0, x1, y1 = rect
    across = range(int((x0 - reach) // _CELL), int((x1 + reach) // _CELL) + 1)
    down = range(int((y0 - reach) // _CELL), int((y1 + reach) // _CELL) + 1)
    return list(product(across, down)) if len(across) * len(down) < 1000 else None


class Nearby[Thing]:
    """Finds the things that touch a rectangle, in their order, without looking at all the others."""

    def __init__(self, things: Sequence[Thing], rect_of: Callable[[Thing], Rect]) -> None:
        self._things, self._rects = things, list(map(rect_of, things))
        self._grid: defaultdict[tuple[int, int] | None, list[int]] = defaultdict(list)
        self._asked = 0

    def __call__(self, rect: Rect, reach: float = 0.0) -> list[Thing]:
        rects = self._rects
        return [self._things[i] for i in self._candidates(rect, reach) if touches(rect, rects[i], reach)]

    def _candidates(self, rect: Rect, reach: float) -> Iterable[int]:
        self._asked += 1
        cells = _cells(rect, reach) if len(self._rects) > _FEW and self._asked > 10 else None
        if cells is None:
            return range(len(self._rects))
        for index, own in enumerate(() if self._grid else self._rects):
            cells_of: Sequence[tuple[int, int] | None] = _cells(own) or (None,)
            for cell in cells_of:
                self._grid[cell].append(index)
        return sorted({index for cell in (*cells, None) for index in self._grid.get(cell, ())})


def cluster(rects: Iterable[Rect], reach: float) -> list[Rect]:
    """The bounds of each group of rectangles within `reach` of one another."""
    groups: dict[int, Rect] = {}
    # For each upright strip of the page, the groups in it that may still be met on the way down.
    strips: defaultdict[int, list[int]] = defaultdict(list)
    for key, rect in enumerate(sorted(rects, key=itemgetter(1))):
        level, met = rect[1] - reach, True
        while met:
            met = False
            left, right = max(rect[0] - abs(reach), 0), max(rect[2] + abs(reach), 0)
            span = range(int(min(left, _WIDEST) // _STRIP), int(min(right, _WIDEST) // _STRIP) + 1)
            for strip in span:
                ended = level if len(strips[strip]) > 50 else -math.inf
                strips[strip] = others = [k for k in strips[strip] if k in groups and groups[k][3] > ended]
                if near := [groups.pop(k) for k in others if touches(groups[k], rect, reach)]:
                    rect, met = bounds([rect, *near]), True
        groups[key] = rect
        for strip in span:
            strips[strip].append(key)
    return list(groups.values())
