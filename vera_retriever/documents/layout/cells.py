"""A table's lines as its rows, where cells wrap onto several lines."""

from bisect import bisect
from functools import reduce
from itertools import groupby, pairwise

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, bounds

_MAX_ROW_LINES = 16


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


def table_rows(lines: list[Line], rules: list[Rect]) -> list[Line]:
    left, right = min([line.left for line in lines]), max([line.right for line in lines])
    top, bottom = lines[0].baseline, lines[-1].baseline
    # A rule that parts two rows starts under the first column; one under a total does not.
    levels = sorted(
        {
            round(y0)
            for x0, y0, x1, _ in rules
            if top < y0 < bottom and x0 < left + 5 and left < x1 < right + 50
        }
    )
    if len(levels) < 2:
        return _join_wrapped(lines)
    rows = []
    for _, group in groupby(lines, key=lambda line: bisect(levels, line.baseline - 0.3 * line.size)):
        band = list(group)
        rows += [reduce(_continued, band)] if _is_one_row(band) else _join_wrapped(band)
    return rows


def _is_one_row(band: list[Line]) -> bool:
    """Whether the lines between two rules are one row with cells of several heights, not several rows."""
    if not 1 < len(band) <= _MAX_ROW_LINES:
        return False
    cells = [len(line.phrases) for line in band]
    with_numbers = sum(any(phrase.is_number for phrase in line.phrases) for line in band)
    # A section's label stands alone over a row that has a label of its own.
    labelled = cells[0] == 1 and not band[0].main.wraps_to and band[1].left < band[0].right
    if labelled or with_numbers > 1 or cells.count(max(cells)) > len(cells) / 2:
        return False
    fullest = band[cells.index(max(cells))]
    return all(_cell_under(fullest.phrases, phrase) for phrase in band[0].phrases)


def _cell_under(cells: list[Phrase], phrase: Phrase) -> Phrase | None:
    return next((cell for cell in cells if cell.left < phrase.right and cell.right > phrase.left), None)


def _join_wrapped(lines: list[Line]) -> list[Line]:
    """With no rules to go by, a line joins the row above when its words run on from there."""
    rows: list[Line] = []
    previous = None
    for line in lines:
        if previous and (line.text[0].islower() or line.text[0] == "(") and len(rows[-1].text) < 300:
            parents = [phrase.wraps_from for phrase in line.phrases]
            label_runs_on = (
                len(previous.phrases) == 1 and parents[0] is previous.main and not rows[-1].has_cells
            )
            cells_run_on = len(parents) < len(rows[-1].phrases) and all(
                p in previous.phrases for p in parents
            )
            if label_runs_on or cells_run_on:
                rows[-1], previous = _continued(rows[-1], line), line
                continue
        rows.append(line)
        previous = line
    return rows


def _continued(row: Line, line: Line) -> Line:
    cells = list(row.phrases)
    for phrase in line.phrases:
        cell = _cell_under(cells, phrase)
        if cell is None:
            cells.append(phrase)
        else:
            cell.text += " " + phrase.text
            cell.box = bounds([cell.box, phrase.box])
            cell.left, cell.right = min(cell.left, phrase.left), max(cell.right, phrase.right)
    return Line(cells)
