"""The lines that name a table's columns, as one row for each level of names."""

import re
from itertools import pairwise

from vera_retriever.documents.layout.tables.columns import Column
from vera_retriever.documents.layout.tables.grid import (
    Entry,
    Grid,
    Pieces,
    columns_of,
    has_label,
    has_values,
    is_bold,
    starts_afresh,
)
from vera_retriever.documents.layout.tables.pieces import Piece, space_near, text_of
from vera_retriever.text.raised import RAISED

_MAX_LINES = 14
_PLAIN_NUMBER = re.compile(r"\d+(\.\d+)?")
_NOTE = re.compile(rf"\(\w\)|[\s*{RAISED}]")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def count_header_lines(lines: list[Pieces], grid: Grid) -> int:
    """A header ends at a rule or at the first values, once most of the columns have names."""
    named: set[int] = set()
    likely = 0  # Where the words alone suggest that it ends.
    for index, line in enumerate(lines[:_MAX_LINES]):
        is_complete = len(named) >= max(0.75 * (len(grid.columns) - 1), 1)
        goes_on = not has_label(line) and not has_values(line) and _words_among_values(line, grid)
        is_closed = is_complete and not (goes_on and not any(map(has_label, lines[:index])))
        if is_closed and len(named & grid.ruled(lines[index - 1], line)) > 0.75 * len(named):
            is_clear = likely and is_bold(lines[likely - 1]) and any(map(has_label, lines[:likely]))
            end = likely if is_clear or 0 < likely < index - 2 else index
            while end < len(lines) - 1 and _adds_units(lines[end]):
                end += 1
            break
        if has_values(line) and not _numbers_are_names(lines, index, named, grid):
            end = likely or index
            while end and _is_group_label(lines, end - 1):
                end -= 1
            break
        if is_complete and not likely and not grid.is_walled and _starts_body(lines[:index], line):
            likely = index
        named |= {piece.first for piece in line if 0 < piece.first == piece.last}
    else:
        end = likely or next((at + 1 for at, line in enumerate(lines[:3]) if len(line) > 1), 0)
        if len(grid.columns) < 3 and (not is_bold(lines[end - 1]) or is_bold(lines[-1])):
            return 0
    return end if _can_be_header(lines, end, grid) else 0


def _numbers_are_names(lines: list[Pieces], index: int, named: set[int], grid: Grid) -> bool:
    """Sizes, ages and grades name columns too."""
    line, rest = lines[index], lines[index + 1 : index + 5]
    if not rest:
        return False
    values = [piece for piece in line if piece.first and piece.is_value]
    floors = [len(grid.ruled(*pair)) >= len(grid.columns) - 1 for pair in pairwise([line, *rest])]
    is_last = any(floors) and not any(map(has_values, rest[: floors.index(True)]))
    is_under_rule = index > 0 and bool(columns_of(values) & grid.ruled(lines[index - 1], line))
    if index and is_last and not is_under_rule and (grid.is_walled or _words_among_values(line, grid)):
        return True
    if not has_label(line) and not has_values(rest[0]) and _words_among_values(rest[0], grid) > 1:
        return True
    if 2 * len(columns_of(values) & named) > len(values):
        return False
    if _count_up(values) or _words_among_values(line, grid) >= len(values):
        return True
    stands_out = grid.is_walled and is_bold(line) and not any(map(is_bold, rest[:2]))
    return is_last and (not has_label(line) or stands_out)


def _words_among_values(line: Pieces, grid: Grid) -> int:
    return sum(not p.is_value and p.first > 0 and grid.columns[p.first].holds_values for p in line)


def _count_up(values: Pieces) -> bool:
    numbers = [float(piece.text) for piece in values if _PLAIN_NUMBER.fullmatch(piece.text)]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return len(numbers) == len(values) > 3 and len(steps) == 1 and 0 < min(steps) <= 1


def _starts_body(head: list[Pieces], line: Pieces) -> bool:
    """Whether a line of words is a row of its own: it has a second label, or plainer type."""
    if len(line) < 2 or not has_label(line) or not starts_afresh(line[0]):
        return False
    if is_bold(head[-1]) or is_bold(line):
        return not is_bold(line)
    return any(map(has_label, head)) and sum(map(starts_afresh, line)) > len(line) / 2


def _is_group_label(lines: list[Pieces], index: int) -> bool:
    line = lines[index]
    if len(line) > 1 or not has_label(line):
        return False
    return starts_afresh(line[0]) or not any(len(other) > 1 for other in lines[:index])


def _adds_units(line: Pieces) -> bool:
    return not has_values(line) and all(piece.text[0] in "([" and piece.text[-1] in ")]" for piece in line)


def _can_be_header(lines: list[Pieces], count: int, grid: Grid) -> bool:
    """Not so the first row of a form or a glossary, or of a table that goes on from another page."""
    head = [piece for line in lines[:count] for piece in line]
    if count >= len(lines) or not any(piece.last for piece in head):
        return False
    texts = [text_of([p for p in head if p.first == p.last == column]) for column in range(len(grid.columns))]
    if any(column.holds_values for column in grid.columns[1:]) and not texts[0].endswith(":"):
        return True
    if 2 * sum(piece.bold for piece in head) > len(head) + 1 or is_bold(head):
        return True
    labels_stand_out = texts[0].endswith(":") or all(line[0].bold for line in lines if has_label(line))
    return not labels_stand_out and max(map(len, texts)) < (60 if len(texts) > 2 else 25)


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
            _widen(piece, lines[index], below, grid)
    # Units over the names are said of the whole table, wherever they stand.
    if len(lines) > 1 and len(lines[0]) == 1 and lines[0][0].first and _adds_units(lines[0]):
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
    if not all(map(_is_aligned, parts, covered)) or not all(map(starts_afresh, parts[1:])):
        return [piece]
    # Over whole names it is one name for them all; over the ends of names it is their beginnings.
    under = ([other for other in line if piece.first <= other.first <= piece.last] for line in below)
    ends: Pieces = next(filter(None, under), [])
    if ends and (_has_floor(piece, ends[0], grid) or all(end.text[0].isupper() for end in ends)):
        return [piece]
    if any(_YEAR.match(end.text) for end in ends) and not all(re.search(r"\d", part.text) for part in parts):
        return [piece]
    for column, part in enumerate(parts, piece.first):
        part.first = part.last = column
    return parts


def _widen(piece: Piece, line: Pieces, below: Pieces, grid: Grid) -> None:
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
    is_first_line = piece.first == piece.last and not _has_floor(piece, nearest, grid)
    is_first_line = is_first_line and (len(peers) > 1 or _is_aligned(piece, nearest))
    return span or (set() if is_first_line else _centred(piece, peers, free, grid))


def _is_aligned(piece: Piece, other: Piece | Column) -> bool:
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
    dates = [other for other in below if other.first and _YEAR.search(other.text)]
    dated = {column for date in dates for column in range(date.first, date.last + 1)}
    if len(peers) > 1 or _YEAR.search(piece.text) or len({date.text for date in dates}) < max(len(dates), 2):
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


def _has_floor(above: Piece, below: Piece, grid: Grid) -> bool:
    left, right = min(above.middle, below.middle), max(above.middle, below.middle)
    floors = grid.rulings.floors_between(above.y, below.y)
    return any(floor.start < left and right < floor.end for floor in floors)


def _goes_on(above: Piece, piece: Piece, grid: Grid) -> bool:
    return (above.first, above.last) == (piece.first, piece.last) and not _has_floor(above, piece, grid)


def _is_over(above: Piece, piece: Piece, grid: Grid) -> bool:
    if above.first <= piece.last and piece.first <= above.last:
        return True
    return _has_floor(above, piece, grid)
