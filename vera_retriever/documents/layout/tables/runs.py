"""Tables among the lines of a region, known by their gaps."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.layout.tables.pieces import is_value
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.layout.tables.table import is_typed_rule
from vera_retriever.documents.phrases import Phrase

_MAX_LABEL_LINES = 4  # Between two rows of one table: group labels, and the lines of a wrapped cell.
_MAX_HEADER_LINES = 8
_LABELS = 0.2  # Of a table's width. What starts further right is no label.
_INTRODUCES = re.compile(r"(\.|(follow|below).*:)$")
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBERED = re.compile(r"^[^\W\d]{3,}\.? \S*[\dIVX]\S*$")


def find_runs(lines: list[Line], rulings: Rulings) -> Iterator[tuple[int, int]]:
    """The range of lines in each table, with its column headers. New headers start a new one."""
    runs: list[list[int]] = []
    for index, line in enumerate(lines):
        if _is_row(line):
            if runs and _same_table(lines[runs[-1][-1] : index + 1]):
                runs[-1].append(index)
            else:
                runs.append([index])
    floor = 0
    for whole in (_without_captions(run, lines) for run in runs):
        rows = [lines[index] for index in whole]
        if len(rows) < 2 or not _has_columns(rows) or _is_justified(rows):
            continue
        left, right = min([row.left for row in rows]), max([row.right for row in rows])
        for run in _sections(whole, lines, left + _LABELS * (right - left)):
            start, end = (
                _header_start(lines, max(floor, run[0] - _MAX_HEADER_LINES), run[0], left, right),
                run[-1] + 1,
            )
            while end < len(lines) and _ends_last_row(lines[end - 1], lines[end], rulings, right - left):
                end += 1
            yield start, end
            floor = end


def _is_row(line: Line) -> bool:
    if not line.has_cells or is_typed_rule(line):
        return False
    words = line.text.split()
    is_sentence = len(words) > 6 and 5 * sum(word[0].islower() for word in words) > 3 * len(words)
    is_close = all(b.left - a.right < 2.5 * line.size for a, b in pairwise(line.phrases))
    return not (is_sentence and is_close and len(line.phrases) > 1 and not line.phrases[-1].is_number)


def _header_start(lines: list[Line], highest: int, start: int, left: float, right: float) -> int:
    for index in reversed(range(highest, start)):
        line, below = lines[index], lines[index + 1]
        # A word of the first column's name may stand on a line of its own, between others of the header.
        is_stub = (
            line.right < left + _LABELS * (right - left) and below.baseline - line.baseline < 1.3 * line.size
        )
        if _heads(line, below, left, right):
            start = index
        elif index + 1 < start or not is_stub:
            break
    return start


def _without_captions(run: list[int], lines: list[Line]) -> list[int]:
    """A caption's number stands off from its words, but those start among the labels and run past them."""
    last = lines[run[-1]]
    if len(run) > 1 and last.bold and _is_numbered(last) and not _is_numbered(lines[run[-2]]):
        run = run[:-1]
    for position, index in enumerate(run[:3]):
        rows = [lines[other].phrases for other in run[position + 1 :] if len(lines[other].phrases) > 1]
        if _is_numbered(lines[index]) and len(rows) > 1:
            words, ends = lines[index].phrases[1], sorted([row[0].right for row in rows])
            passed = sum(words.left < row[1].left - words.size and row[1].right < words.right for row in rows)
            if words.left < ends[len(ends) // 2] or 2 * passed > len(rows):
                return run[position + 1 :]
    return run


def _is_numbered(line: Line) -> bool:
    first, *rest = line.phrases
    return (
        len(rest) == 1
        and not rest[0].is_number
        and len(first.text) < 16
        and bool(_NUMBERED.match(first.text))
    )


def _sections(run: list[int], lines: list[Line], labels_end: float) -> Iterator[list[int]]:
    """A run cut where names stand again in columns of values, since the columns may change there."""
    start, above = 0, list[Phrase]()
    values = [[p for p in lines[index].phrases[1:] if is_value(p.text)] for index in run]
    tops = {lines[index].text for index in run[:3]}
    for position, index in enumerate(run):
        line, before = lines[index], lines[index - 1]
        if not values[position]:
            names = _names_over(above, line, labels_end)
            years = [int(name.text) for name in names if _YEAR.fullmatch(name.text)]
            are_years = len(years) > 1 and max(years) - min(years) < len(years) + 2
            is_new = names and (line.bold or line.left > labels_end or are_years or line.text in tops)
        else:  # A lone name over a lone value.
            is_lone = (
                len(before.phrases) == len(values[position]) == 1 < len(above) and before.left > labels_end
            )
            is_new = is_lone and _names_over(values[position], before, labels_end)
        if is_new and position - start > 1 and any(values[position : position + _MAX_HEADER_LINES]):
            yield run[start:position]
            start, above = position, []
        if values[position] and line.left < labels_end:
            above = values[position]
    yield run[start:]


def _names_over(values: list[Phrase], line: Line, labels_end: float) -> list[Phrase]:
    return [
        phrase
        for phrase in line.phrases
        if phrase.left > labels_end
        and not phrase.text[0].islower()
        and any(value.left < phrase.right + 4 * line.size and phrase.left < value.right for value in values)
    ]


def split_twins(lines: list[Line]) -> list[list[Line]]:
    """One table; or two, if they stand side by side under the same headers, each with its own labels."""
    for index, header in enumerate(lines[:3]):
        texts = [phrase.text for phrase in header.phrases]
        half = len(texts) // 2
        if half < 2 or texts[1:half] != texts[half + 1 :]:
            continue
        x = header.phrases[half - 1].right
        body = [line.phrases for line in lines[index + 1 :]]
        seams = [(a, b) for row in body for a, b in pairwise(row) if a.left < x <= b.left]
        if len(seams) > 1 and all(a.is_number and b.text[0].isalpha() and not b.is_number for a, b in seams):
            left = [[phrase for phrase in line.phrases if phrase.left < x] for line in lines]
            right = [[phrase for phrase in line.phrases if phrase.left >= x] for line in lines]
            return [[Line(row) for row in side if row] for side in (left, right)]
    return [lines]


def _ends_last_row(above: Line, line: Line, rulings: Rulings, width: float) -> bool:
    """Whether a line under a table's last row is the rest of one of its cells."""
    if _is_row(line):
        return False
    if line.main.wraps_from in above.phrases or is_typed_rule(line):
        return True
    if line.right - line.left > 0.6 * width or line.baseline - above.baseline > 1.6 * line.size:
        return False
    floors = rulings.floors_between(above.baseline, line.baseline + 4 * line.size)
    below = [floor.at for floor in floors if floor.start < line.left and line.right < floor.end]
    return line.baseline < min(below, default=0)


def _has_columns(rows: list[Line]) -> bool:
    """Whether the gaps in the rows line up, as the wide spaces of justified prose do not."""
    aligned = 0
    for above, below in pairwise(rows[:12]):
        gaps = [[(a.right, b.left) for a, b in pairwise(row.phrases)] for row in (above, below)]
        shared = (min(a[1], b[1]) - max(a[0], b[0]) for a in gaps[0] for b in gaps[1])
        aligned += not all(gaps) or any(width > 0.6 * above.size for width in shared)
    return 2 * aligned >= len(rows[:12]) - 1


def _is_justified(rows: list[Line]) -> bool:
    """Typewritten prose is filled out with runs of spaces, some of which line up by chance."""
    if 3 * sum(any(is_value(phrase.text) for phrase in row.phrases[1:]) for row in rows) > len(rows):
        return False
    gaps = [[(a.right, b.left) for a, b in pairwise(row.phrases)] for row in rows[:30]]
    widest = [max([end - start for start, end in own], default=0) for own in gaps]
    if median(widest) > 3.7 * rows[0].size:
        return False
    starts = [end - 0.6 * rows[0].size for _, end in gaps[len(gaps) // 2]]
    lined_up = any(all(any(start <= x <= end for start, end in own) for own in gaps if own) for x in starts)
    words = " ".join([row.text for row in rows]).split()
    return not lined_up or (len(rows) < 5 and 2 * sum(word[0].islower() for word in words) > len(words))


def _same_table(lines: list[Line]) -> bool:
    """Whether two rows, and the plain lines between them, are of one table."""
    first, *between, last = lines
    between = [line for line in between if not is_typed_rule(line)]
    if any(b.baseline - a.baseline > 3.6 * max(a.size, b.size) for a, b in pairwise(lines)):
        return False
    left, right = min(first.left, last.left), max(first.right, last.right)
    if any(line.right - line.left > 0.85 * (right - left) and line.main.is_prose for line in between):
        return False
    captions = (line for line in between if _INTRODUCES.search(line.text) and line.text.count(" ") > 4)
    if any(line.left < left + line.size for line in captions):
        return False
    ends = first.phrases[-1], last.phrases[-1]
    line_up = all(is_value(end.text) for end in ends) and abs(first.right - last.right) < 0.6 * first.size
    return sum(line.main.wraps_from is None for line in between) <= _MAX_LABEL_LINES * (2 if line_up else 1)


def _heads(line: Line, below: Line, left: float, right: float) -> bool:
    """Whether a line just above a table is a header over its columns, its units, or its first label."""
    if below.baseline - line.baseline > 2.6 * line.size or line.size > 1.25 * below.size:
        return False
    if is_typed_rule(line):
        return True
    # A title is centred on the whole table, and a header on the columns right of the labels.
    is_title = abs(line.left + line.right - left - right) < 3 * line.size and len(line.phrases) == 1
    over_columns = line.left > left + _LABELS * (right - left) and not is_title
    units = line.text.startswith("(") and line.text.endswith(")") and not is_title
    is_label = (
        line.main.wraps_to in below.phrases and line.right < right - 4 * line.size and below.text[0].islower()
    )
    return over_columns or units or is_label
