"""The lines drawn in and around tables: floors run along the text, and walls across it."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from vera_retriever.documents.rects import Rect

REACH = 2.0  # Points. Rules this near each other meet.


class Rule(NamedTuple):
    at: float
    """The y of a floor, or the x of a wall."""
    start: float
    end: float


class Rulings(NamedTuple):
    """Each list is in order."""

    floors: list[Rule]
    walls: list[Rule]

    @classmethod
    def of(cls, rules: list[Rect]) -> Rulings:
        floors = [Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in rules if x1 - x0 > y1 - y0]
        walls = [Rule((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in rules if x1 - x0 < y1 - y0]
        return cls(
            [floor for floor in _joined(floors) if floor.end - floor.start > 8],
            [wall for wall in _joined(walls) if wall.end - wall.start > 8],
        )

    def floors_between(self, top: float, bottom: float) -> list[Rule]:
        return _between(self.floors, top, bottom)

    def walls_between(self, left: float, right: float, y: float) -> list[float]:
        return [wall.at for wall in _between(self.walls, left, right) if wall.start < y < wall.end]

    def within(self, rect: Rect) -> Rulings:
        left, top, right, bottom = rect
        return Rulings(
            [
                floor
                for floor in _between(self.floors, top, bottom)
                if floor.start < right and left < floor.end
            ],
            [wall for wall in _between(self.walls, left, right) if wall.start < bottom and top < wall.end],
        )

    def mirrored(self) -> Rulings:
        return Rulings(
            [Rule(y, -right, -left) for y, left, right in self.floors],
            [Rule(-x, top, bottom) for x, top, bottom in reversed(self.walls)],
        )


def _between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]


def _joined(rules: list[Rule]) -> list[Rule]:
    """With those that are drawn cell by cell, or twice, made whole."""
    levelled, level = [], -1e9
    for rule in sorted(rules):
        level = level if rule.at < level + 1.2 else rule.at
        levelled.append(Rule(level, rule.start, rule.end))
    joined: list[Rule] = []
    for rule in sorted(levelled):
        if joined and joined[-1].at == rule.at and rule.start < joined[-1].end + REACH:
            joined[-1] = Rule(rule.at, joined[-1].start, max(rule.end, joined[-1].end))
        else:
            joined.append(rule)
    return joined
