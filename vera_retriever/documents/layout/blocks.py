"""The lines of one region, grouped into paragraphs, headings and tables."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vera_retriever.documents.layout.cells import split_twins, table_rows
from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.rects import Rect
from vera_retriever.pages import RowKind
from vera_retriever.text.sentences import ends_sentence

_MAX_LABEL_LINES = 4  # Between two rows of one table: section labels, and the lines of a wrapped cell.


class Block(NamedTuple):
    kind: RowKind
    lines: list[Line]


class Body(NamedTuple):
    """A page's ordinary text."""

    size: float
    pitch: float
    """From one baseline to the next, in ems."""
    bold: bool


def group_blocks(lines: list[Line], body: Body, rules: list[Rect]) -> Iterator[Block]:
    done = 0
    for start, end in _tables(lines, rules):
        yield from _paragraphs(lines[done:start], body)
        for table in split_twins(lines[start:end]):
            yield Block("table", table_rows(table, rules))
        done = end
    yield from _paragraphs(lines[done:], body)


def _tables(lines: list[Line], rules: list[Rect]) -> Iterator[tuple[int, int]]:
    """The range of lines in each table, with its column headers."""
    runs: list[list[int]] = []
    for index, line in enumerate(lines):
        if line.has_cells:
            if runs and _same_table(lines[runs[-1][-1] : index + 1]):
                runs[-1].append(index)
            else:
                runs.append([index])
    floor = 0
    for run in runs:
        start, end = run[0], run[-1] + 1
        if len(run) < 2 or not _has_columns([lines[index] for index in run]):
            continue
        left = min(line.left for line in lines[start:end])
        right = max(line.right for line in lines[start:end])
        while start > max(floor, run[0] - 5) and _heads(lines[start - 1], lines[start], left, right):
            start -= 1
        while end < len(lines) and _ends_last_row(lines[end - 1], lines[end], rules, right - left):
            end += 1
        yield start, end
        floor = end


def _ends_last_row(above: Line, line: Line, rules: list[Rect], width: float) -> bool:
    """Whether a line under a table's last row is the rest of one of its cells."""
    if line.has_cells:
        return False
    if line.main.wraps_from in above.phrases:
        return True
    if line.right - line.left > 0.6 * width or line.baseline - above.baseline > 1.6 * line.size:
        return False
    below = [y0 for x0, y0, x1, _ in rules if y0 > above.baseline and x0 < line.left and line.right < x1]
    return line.baseline < min(below, default=0) < line.baseline + 4 * line.size


def _has_columns(rows: list[Line]) -> bool:
    """Whether the gaps in the rows line up, as the wide spaces of justified prose do not."""
    aligned = 0
    for above, below in pairwise(rows[:12]):
        gaps = [[(a.right, b.left) for a, b in pairwise(row.phrases)] for row in (above, below)]
        shared = (min(a[1], b[1]) - max(a[0], b[0]) for a in gaps[0] for b in gaps[1])
        aligned += not all(gaps) or any(width > 0.6 * above.size for width in shared)
    return 2 * aligned >= len(rows[:12]) - 1


def _same_table(lines: list[Line]) -> bool:
    """Whether two rows, and the plain lines between them, are of one table."""
    first, *between, last = lines
    if any(b.baseline - a.baseline > 3.6 * max(a.size, b.size) for a, b in pairwise(lines)):
        return False
    left, right = min(first.left, last.left), max(first.right, last.right)
    if any(line.right - line.left > 0.85 * (right - left) and line.main.is_prose for line in between):
        return False
    captions = (line for line in between if line.text.endswith((".", "follows:")) and line.main.is_prose)
    if any(line.left < left + line.size for line in captions):
        return False
    return sum(line.main.wraps_from is None for line in between) <= _MAX_LABEL_LINES


def _heads(line: Line, below: Line, left: float, right: float) -> bool:
    """Whether a line just above a table is a header over its columns, its units, or its first label."""
    if below.baseline - line.baseline > 2.6 * line.size or line.size > 1.25 * below.size:
        return False
    over_columns = line.left > left + 0.25 * (right - left)
    units = line.text.startswith("(") and line.text.endswith(")")
    return (
        over_columns or units or (line.main.wraps_to in below.phrases and line.right < right - 4 * line.size)
    )


def _paragraphs(lines: list[Line], body: Body) -> Iterator[Block]:
    start = 0
    right = max([line.right for line in lines], default=0)
    for end in range(1, len(lines) + 1):
        if end == len(lines) or _starts_paragraph(lines[end - 1], lines[end], body, right):
            paragraph = lines[start:end]
            yield Block("heading" if _is_heading(paragraph, body) else "text", paragraph)
            start = end


def _starts_paragraph(above: Line, line: Line, body: Body, right: float) -> bool:
    size = max(above.size, line.size)
    pitch = (line.baseline - above.baseline) / size
    if line.left > above.right or line.right < above.left:
        return True
    if line.text[0].islower() and line.main.wraps_from in above.phrases and not line.is_list_item:
        return False
    if (
        pitch > 1.25 * body.pitch
        or abs(above.size - line.size) > (0.15 if line.main.is_exact else 0.3) * size
    ):
        return True
    closed = ends_sentence(above.text)
    stops_short = above.right < right - 6 * size
    if line.is_list_item and (closed or stops_short or len(line.phrases) > 1 or not line.text[0].isalnum()):
        return True
    if above.bold != line.bold and (closed or stops_short):
        return True
    indented = line.left > above.left + 0.7 * size and not above.is_list_item
    return closed and (indented or (stops_short and line.right > above.right + 3 * size))


def _is_heading(lines: list[Line], body: Body) -> bool:
    if len(lines) > 3:
        return False
    text = " ".join([line.text for line in lines])
    if len(text) > 160 or sum(map(str.isalpha, text)) < 2 or text[0] in "•-–":
        return False
    size = lines[0].size
    if text.endswith((".", ",", ";", "。")) and (text.count(" ") > 7 or text[-1] != "."):
        return False
    if size > (1.18 if lines[0].main.is_exact else 1.35) * body.size:
        return True
    stands_out = (all(line.bold for line in lines) and not body.bold) or (text.isupper() and len(text) > 5)
    return stands_out and size > 0.9 * body.size
