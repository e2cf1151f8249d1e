"""Rectangles on a page, in points."""

from collections.abc import Iterable

from vera_retriever.pages import Box

Rect = tuple[float, float, float, float]
"""Left, top, right and bottom, in points."""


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


def cluster(rects: Iterable[Rect], reach: float) -> list[Rect]:
    """The bounds of each group of rectangles within `reach` of one another."""
    closed: list[Rect] = []
    groups: list[Rect] = []
    for rect in sorted(rects, key=lambda rect: rect[1]):
        if len(groups) > 50:  # Going down the page, groups that ended further up need no more comparing.
            closed += [group for group in groups if group[3] + reach <= rect[1]]
            groups = [group for group in groups if group[3] + reach > rect[1]]
        while near := [group for group in groups if touches(group, rect, reach)]:
            groups = [group for group in groups if group not in near]
            rect = bounds([rect, *near])
        groups.append(rect)
    return closed + groups
