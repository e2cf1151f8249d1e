"""The columns that a name in a header stands for."""

import re

from vera_retriever.documents.layout.tables.columns import Column
from vera_retriever.documents.layout.tables.grid import (
    Grid,
    Pieces,
)
from vera_retriever.documents.layout.tables.pieces import Piece, text_of
from vera_retriever.text.raised import RAISED

_NOTE = re.compile(rf"\(\w\)|[\s*{RAISED}]")
YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def widen(piece: Piece, line: Pieces, below: Pieces, grid: Grid) -> None:
    """Give a name all the columns that it stands for, which are often more than its words cover."""
    if piece.first == piece.last == 0:
        return
    low = max([other.last + 1 for other in line if other.last < piece.first], default=min(piece.first, 1))
    high = min([other.first for other in line if other.first > piece.last], default=len(grid.columns)) - 1
    if piece.first == 0 and not grid.is_walled:
        if piece.left > grid.columns[0].middle:
            piece.first = low = 1
        elif piece.left < grid.columns[0].left + piece.size:  # A long label.
            piece.last = 0
            return
    free = set(range(low, high + 1))
    span = (
        _between_walls(piece, free, grid)
        or _underlined(piece, line, below, grid)
        or _unruled(piece, line, below, free, grid)
    )
    if span := span & (free | {piece.first}):
        piece.first, piece.last = min(span), max(span)


def _between_walls(piece: Piece, free: set[int], grid: Grid) -> set[int]:
    if not grid.is_walled:
        return set()
    left = max(grid.rulings.walls_between(-1e9, piece.middle, piece.y), default=-1e9)
    right = min(grid.rulings.walls_between(piece.middle, 1e9, piece.y), default=1e9)
    span = {index for index, column in enumerate(grid.columns) if left < column.middle < right}
    return span if span <= free else set()


def _underlined(piece: Piece, line: Pieces, below: Pieces, grid: Grid) -> set[int]:
    """A rule under one name alone shows its columns."""
    under = [other for other in below if other.first <= piece.last and piece.first <= other.last]
    bottom = min([other.y for other in under], default=piece.baseline + piece.size)
    for floor in grid.rulings.floors_between(piece.y, bottom):
        span = grid.under(floor)
        shared = any(floor.start < other.middle < floor.end for other in line if other is not piece)
        if floor.start < piece.middle < floor.end and not shared and (0 not in span or piece.first == 0):
            return span if len(span) > piece.last - piece.first else set()
    return set()


def _unruled(piece: Piece, line: Pieces, below: Pieces, free: set[int], grid: Grid) -> set[int]:
    under = [other for other in below if other.first <= piece.last and piece.first <= other.last]
    if not under:
        return set()
    nearest = under[0]
    if nearest.first < nearest.last and nearest.first <= piece.first and piece.last <= nearest.last:
        return set(range(nearest.first, nearest.last + 1))
    peers = [other for other in line if other.first]
    span = _share_of_repeats(piece, peers, below, grid) or _over_dates(piece, peers, below)
    is_first_line = piece.first == piece.last and not has_floor(piece, nearest, grid)
    is_first_line = is_first_line and (len(peers) > 1 or is_aligned(piece, nearest))
    return span or (set() if is_first_line else _centred(piece, peers, free, grid))


def is_aligned(piece: Piece, other: Piece | Column) -> bool:
    offsets = piece.left - other.left, piece.middle - other.middle, piece.right - other.right
    return min(map(abs, offsets)) < 0.7 * piece.size


def _share_of_repeats(piece: Piece, peers: Pieces, below: Pieces, grid: Grid) -> set[int]:
    """Where the same names come again under each of several, each has one round of them."""
    if piece not in peers or len({peer.text for peer in peers}) < max(len(peers), 2):
        return set()
    names = [text_of([p for p in below if p.first == column]) for column in range(len(grid.columns))]
    names = [_NOTE.sub("", name) for name in names]
    for period in range(2, (len(names) - 1) // len(peers) + 1):
        for start in range(1, len(names) - period * len(peers) + 1):
            rounds = [range(start + period * n, start + period * (n + 1)) for n in range(len(peers))]
            first = names[start : start + period]
            if len(set(first)) > 1 and all(
                names[own.start : own.stop] == first and peer.first < own.stop and own.start <= peer.last
                for peer, own in zip(peers, rounds, strict=True)
            ):
                return set(rounds[peers.index(piece)])
    return set()


def _over_dates(piece: Piece, peers: Pieces, below: Pieces) -> set[int]:
    """A name such as "Year ended June 30" is said of all the years under it, wherever it stands."""
    dates = [other for other in below if other.first and YEAR.search(other.text)]
    dated = {column for date in dates for column in range(date.first, date.last + 1)}
    if len(peers) > 1 or YEAR.search(piece.text) or len({date.text for date in dates}) < max(len(dates), 2):
        return set()
    if len({date.text.count(" ") for date in dates}) > 1:  # It is the first line of the shorter date.
        return set()
    return dated if piece.last in dated and len(dated) > max(dated) - min(dated) else set()


def _centred(piece: Piece, peers: Pieces, free: set[int], grid: Grid) -> set[int]:
    """The widest run of columns that a name is centred on."""
    lefts = [c for c in free if c <= piece.first and _is_nearest(piece, peers, grid.columns[c].middle)]
    rights = [c for c in free if c >= piece.last and _is_nearest(piece, peers, grid.columns[c].middle)]
    runs = [
        (last - first, first)
        for first in lefts
        for last in rights
        if abs((grid.columns[first].left + grid.columns[last].right) / 2 - piece.middle) < 1.5 * piece.size
    ]
    width, first = max(runs, default=(-1, 0))
    return set(range(first, first + width + 1))


def _is_nearest(piece: Piece, peers: Pieces, x: float) -> bool:
    return all(
        abs(piece.middle - x) <= abs(peer.middle - x) + 2 * piece.size
        for peer in peers
        if peer.first < peer.last
    )


def has_floor(above: Piece, below: Piece, grid: Grid) -> bool:
    left, right = min(above.middle, below.middle), max(above.middle, below.middle)
    floors = grid.rulings.floors_between(above.y, below.y)
    return any(floor.start < left and right < floor.end for floor in floors)
