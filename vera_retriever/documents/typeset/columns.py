"""How wide a table's columns are, and where each cell's lines go. In ems."""

from collections.abc import Iterator
from typing import NamedTuple

from vera_retriever.documents.typeset.headers import is_number
from vera_retriever.documents.typeset.lettering import width_of
from vera_retriever.documents.typeset.manuscript import Table
from vera_retriever.documents.typeset.wrapping import widest_word, wrap

PADDING = 0.4
"""On each side of a cell."""
_SCALES = (1.0, 0.85, 0.7)
_UNWRAPPED = 9.0  # Amounts and dates stay on one line.
_LONG_WORD = 16.0


class Column(NamedTuple):
    left: float
    right: float
    tier: int
    """Columns that do not fit across the page go on below the others, so that a row stays whole."""
    is_numeric: bool


class SetCell(NamedTuple):
    left: float
    right: float
    first_line: int
    lines: list[tuple[int, int]]
    """Spans of its text."""
    columns: int


def fit_columns(table: Table, measure: float) -> tuple[float, list[Column]]:
    """The share of the usual font size at which the table is set, and its columns at that size."""
    least, most, numeric = zip(*_needs(table), strict=True)
    scale = next((scale for scale in _SCALES if sum(least) <= measure / scale), _SCALES[-1])
    measure /= scale
    tiers: list[list[int]] = [[]]
    for number, width in enumerate(least):
        if tiers[-1] and sum(least[n] for n in tiers[-1]) + width > measure:
            tiers.append([])
        tiers[-1].append(number)
    columns = []
    for tier, members in enumerate(tiers):
        wants = {n: min(most[n], measure) - least[n] for n in members}
        share = min(1.0, (measure - sum(least[n] for n in members)) / (sum(wants.values()) or 1))
        left = 0.0
        for n in members:
            columns.append(Column(left, left := left + least[n] + wants[n] * share, tier, numeric[n]))
    return scale, columns


def _needs(table: Table) -> Iterator[tuple[float, float, bool]]:
    """For each column: the width that it needs, the width that it could use, and whether it holds numbers."""
    shared = [0.0] * len(table.rows[0])
    for (number, first), count in table.spans.items():
        share = width_of(table.rows[number][first]) / count
        shared[first : first + count] = [max(width, share) for width in shared[first : first + count]]
    for column, most in enumerate(shared):
        least, numbers = max(1.0, min(most, _UNWRAPPED / 2)), 0
        for number, row in enumerate(table.rows):
            if (text := row[column]) and (number, column) not in table.spans:
                width = width_of(text)
                most = max(most, width)
                if number >= table.headers:
                    least = max(least, min(width, _UNWRAPPED))
                    numbers += 1 if is_number(text) else -1
                if least < min(width, _LONG_WORD):
                    least = max(least, min(widest_word(text), _LONG_WORD))
        room = 2 * PADDING + 0.01
        yield least + room, max(least, most) + room, numbers > 0


def set_row(table: Table, number: int, columns: list[Column]) -> tuple[list[SetCell], int]:
    """A row's cells, and how many lines they take."""
    cells = []
    first_line = height = tier = 0
    for index, (text, column) in enumerate(zip(table.rows[number], columns, strict=True)):
        if column.tier != tier:
            first_line, tier = height, column.tier
        count = table.spans.get((number, index), 1)
        right = column.right
        if count > 1:
            right = max(other.right for other in columns[index : index + count] if other.tier == tier)
        room = right - column.left - 2 * PADDING
        if not text:
            lines = []
        else:
            lines = [(0, len(text))] if width_of(text) <= room else list(wrap(text, 0, len(text), room, room))
        cells.append(SetCell(column.left, right, first_line, lines, count))
        height = max(height, first_line + max(len(lines), 1))
    return cells, height
