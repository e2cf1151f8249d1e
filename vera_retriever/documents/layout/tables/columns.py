"""A table's columns: the fewest gutters that part every two neighbours on a line."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, dropwhile, pairwise
from typing import NamedTuple

from vera_retriever.documents.layout.tables.pieces import Piece, space_near
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.phrases import NUMBER

_Strip = tuple[float, float]


class Column(NamedTuple):
    left: float
    right: float
    """Of the pieces that lie in it alone."""
    holds_values: bool

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def find_columns(lines: list[list[Piece]], rulings: Rulings, may_cut: bool) -> list[Column]:
    """Also tells each piece its columns, and cuts numbers that stood too close to be read apart."""
    gutters = _gutters(lines, rulings)
    for line in lines if may_cut else ():
        line[:] = [part for piece in line for part in _cut_numbers(piece, gutters)]
    while True:
        own: list[list[Piece]] = [[] for _ in range(len(gutters) + 1)]
        for line in lines:
            taken = -1
            for piece in line:
                slack = min(0.3 * piece.size, (piece.right - piece.left) / 2)
                piece.first = bisect_left(gutters, piece.left + slack)
                piece.last = max(bisect_left(gutters, piece.right - slack), piece.first)
                piece.first = min(max(piece.first, taken + 1), piece.last)  # Its neighbour has the rest.
                taken = piece.last
                if piece.first == piece.last:
                    own[piece.first].append(piece)
        if all(own):
            break
        gutters = [gutters[index] for index, pieces in enumerate(own) if pieces and index < len(gutters)]
        gutters = gutters if own[-1] else gutters[:-1]
    return [
        Column(
            min([piece.left for piece in pieces]),
            max([piece.right for piece in pieces]),
            2 * sum([piece.is_value for piece in pieces]) >= len(pieces) - 1
            and any(p.is_value for p in pieces),
        )
        for pieces in own
    ]


def _gutters(lines: list[list[Piece]], rulings: Rulings) -> list[float]:
    pairs = [(a, b) for line in lines for a, b in pairwise(line) if a.right < b.left]
    walls = {x for a, b in pairs for x in rulings.walls_between(a.right - 1, b.left + 1, b.y)}
    gaps = [(a.right, b.left) for a, b in pairs]
    # A piece alone on its line may be a long label, and the few at the top may each name several columns.
    divided = [line for line in lines if len(line) > 1]
    most = max(map(len, lines))
    cover, body = _Cover(divided, gaps), _Cover(dropwhile(lambda line: 2 * len(line) <= most, divided), gaps)
    # A name that stands between two columns of numbers goes with one or the other by the way we sweep.
    sweeps = (_sweep(gaps, walls, guide, step) for guide in (cover, body) for step in (1, -1))

    def faults(way: list[_Strip]) -> tuple[int, int, float]:
        gutters = _middles(way)
        unparted = sum([not _between(gutters, gap) for gap in gaps])
        return unparted, len(way), sum([left - right for left, right in way])

    return _middles(min((_settled(gutters, gaps, walls, cover) for gutters in sweeps), key=faults))


def _middles(strips: list[_Strip]) -> list[float]:
    return sorted([sum(strip) / 2 for strip in strips])


class _Cover:
    """How many pieces lie across each upright strip of a table."""

    def __init__(self, lines: Iterable[list[Piece]], gaps: list[_Strip]) -> None:
        pieces = list(chain(*lines))
        self._lefts = sorted([piece.left for piece in pieces])
        self._rights = sorted([piece.right for piece in pieces])
        self._edges = sorted({*self._lefts, *self._rights, *chain(*gaps)})

    def strips(self, left: float, right: float) -> list[_Strip]:
        return list(pairwise(self._edges[bisect_left(self._edges, left) : bisect_right(self._edges, right)]))

    def crossings(self, strip: _Strip) -> int:
        x = sum(strip) / 2
        return bisect_left(self._lefts, x) - bisect_right(self._rights, x)


def _sweep(gaps: list[_Strip], walls: set[float], cover: _Cover, step: int) -> list[float]:
    """Across the table, a gutter as late as it can be in each gap that has none yet."""
    gutters = sorted(walls)
    for gap in sorted(gaps, key=lambda gap: gap[1] if step > 0 else -gap[0]):
        if not _between(gutters, gap):
            insort(gutters, sum(min(cover.strips(*gap)[::-step], key=cover.crossings)) / 2)
    return gutters


def _settled(gutters: list[float], gaps: list[_Strip], walls: set[float], cover: _Cover) -> list[_Strip]:
    """Each gutter's widest clear strip. A wide space in one cell cuts more text than it parts, and goes."""
    while True:
        parted = defaultdict(list)
        for gap in gaps:
            if len(found := _between(gutters, gap)) == 1:
                parted[found[0]].append(gap)
        merits = [1 if x in walls else len(parted[x]) - max(cover.crossings((x, x)), 0.5) for x in gutters]
        around = zip(gutters, [0, *merits], merits, [*merits[1:], 0], strict=False)
        weakest = {x for x, before, merit, after in around if merit < min(before, 0) and merit <= after}
        if not weakest:
            return [(x, x) if x in walls else _clearest(parted[x], cover) or (x, x) for x in gutters]
        gutters = [x for x in gutters if x not in weakest]


def _clearest(gaps: list[_Strip], cover: _Cover) -> _Strip | None:
    strips = cover.strips(max([left for left, _ in gaps]), min([right for _, right in gaps]))
    return min(strips, key=lambda strip: (cover.crossings(strip), strip[0] - strip[1]), default=None)


def _between(gutters: list[float], gap: _Strip) -> list[float]:
    return gutters[bisect_left(gutters, gap[0] - 1) : bisect_right(gutters, gap[1] + 1)]


def _cut_numbers(piece: Piece, gutters: list[float]) -> list[Piece]:
    crossed = gutters[bisect_left(gutters, piece.left) : bisect_left(gutters, piece.right)]
    if not crossed or not NUMBER.fullmatch(piece.text.rpartition(" ")[2]):
        return [piece]
    cuts = sorted({space_near(piece, x, x, 2.0) for x in crossed} - {0})
    parts = piece.cut(cuts)
    return parts if all(part.is_value for part in parts) else [piece]
