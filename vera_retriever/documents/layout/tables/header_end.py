"""Where a table's header ends and its body starts."""

import re
from itertools import pairwise

from vera_retriever.documents.layout.tables.grid import (
    Grid,
    Pieces,
    columns_of,
    has_label,
    has_values,
    is_bold,
    starts_afresh,
)
from vera_retriever.documents.layout.tables.pieces import text_of

_MAX_LINES = 14
_PLAIN_NUMBER = re.compile(r"\d+(\.\d+)?")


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
            while end < len(lines) - 1 and adds_units(lines[end]):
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


def adds_units(line: Pieces) -> bool:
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
