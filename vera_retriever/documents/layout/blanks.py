"""A dash for each empty cell of a table, so that the values after it stay in their columns."""

import re
from bisect import bisect
from collections.abc import Iterator

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.phrases import Phrase, reads_right_to_left

_SIGN = re.compile(r"[A-Z]{0,2}[$€£¥₹%()\s]+")  # Set apart from its number, but of the same cell.
_DATE = re.compile(r"(19|20)\d\d([-–/]\d{2,4})?\W*(\(\w\))?|\d\d?[./]\d\d?[./]\d{2,4}")
_TICKS = frozenset("✓✔√✗✘")

_Span = tuple[float, float]


def mark_blanks(rows: list[Line]) -> list[Line]:
    """Only in a column of values with a header of its own, and between a row's label and its last value."""
    label = -1 if reads_right_to_left([row.main for row in rows]) else 0
    headers: list[Line] = []
    marked: list[Line] = []
    for head, body in _sections(rows, label):
        headers += head
        marked += head + _marked(body, headers, label)
    return marked


def _sections(rows: list[Line], label: int) -> Iterator[tuple[list[Line], list[Line]]]:
    """Each run of headers with the rows under it, since new headers may bring new columns."""
    head, body = rows[:1], list[Line]()
    for row in rows[1:]:
        cells = row.phrases[:-1] if label else row.phrases[1:]
        label_alone = not cells and body and _overlap(row.main, body[0].phrases[label])
        if label_alone or any(_is_value(cell) and not _DATE.fullmatch(cell.text) for cell in cells):
            body.append(row)
        elif body:
            yield head, body
            head, body = [row], []
        else:
            head.append(row)
    yield head, body


def _overlap(first: Phrase, second: Phrase) -> bool:
    return first.left < second.right + second.size and second.left < first.right + first.size


def _is_value(cell: Phrase) -> bool:
    return cell.text in _TICKS or (cell.is_number and not _SIGN.fullmatch(cell.text))


def _marked(body: list[Line], headers: list[Line], label: int) -> list[Line]:
    cells = {row: _cells(row) for row in body if len(row.phrases) > 1}
    columns = _columns([cell for row in cells.values() for cell in row])
    if all(len(row) == len(columns) for row in cells.values()):
        return body
    starts = [left for left, _ in columns]
    filled = {row: {bisect(starts, cell.left) - 1: cell for cell in cells[row]} for row in cells}
    if any(len(filled[row]) < len(cells[row]) for row in cells):  # Columns run into each other.
        return body
    label %= len(columns)
    of_values = {i for row in filled.values() for i in row if i != label and _is_value(row[i])}
    # The cells of one column may be aligned in two ways, but then no row has both.
    titled = [_titled(header, columns) for header in headers]
    witnesses = titled + [set(row) for row in filled.values()]
    clear = {
        index
        for index in of_values.intersection(set().union(*titled))
        if all(any({index, i} <= row for row in witnesses) for i in {index - 1, index + 1} & of_values)
    }
    marked = []
    for row in body:
        has = filled.get(row, {})
        reach = max((abs(index - label) for index in has if _is_value(has[index])), default=0)
        blanks = {index for index in of_values if index not in has and abs(index - label) < reach}
        if blanks and blanks <= clear and label in has:
            marked.append(Line(row.phrases + [_dash(row, columns[index]) for index in blanks]))
        else:
            marked.append(row)
    return marked


def _cells(row: Line) -> list[Phrase]:
    """Without the signs and the raised marks of footnotes."""
    small, raised = 0.85 * row.size, row.baseline - 0.15 * row.size
    notes = [p for p in row.phrases if p.size < small and p.baseline < raised and p.text not in "-–—"]
    return [phrase for phrase in row.phrases if phrase not in notes and not _SIGN.fullmatch(phrase.text)]


def _columns(cells: list[Phrase]) -> list[_Span]:
    columns: list[_Span] = []
    for left, right in sorted([(cell.left, cell.right) for cell in cells]):
        if columns and left < columns[-1][1]:
            columns[-1] = columns[-1][0], max(right, columns[-1][1])
        else:
            columns.append((left, right))
    return columns


def _titled(header: Line, columns: list[_Span]) -> set[int]:
    """The columns that have a cell of `header` to themselves."""
    if len(header.phrases) == len(columns):  # However they are aligned.
        return set(range(len(columns)))
    covered = (
        [index for index, (left, right) in enumerate(columns) if cell.left < right and left < cell.right]
        for cell in header.phrases
    )
    return {indexes[0] for indexes in covered if len(indexes) == 1}


def _dash(row: Line, column: _Span) -> Phrase:
    middle = sum(column) / 2
    return Phrase("–", row.box, middle, middle, row.baseline, row.size)
