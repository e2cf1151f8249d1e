"""A file's cells, merged and padded as its author liked, as a table with one column for each thing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from vera_retriever.documents.options import check_cell_count
from vera_retriever.documents.typeset.headers import count_header_rows, is_number
from vera_retriever.documents.typeset.manuscript import Block, Heading, Paragraph, Picture, Table, words_of

_OPENER = re.compile(r"\(?[A-Z]{0,3}[$€£¥₹]\(?")
_BULLET = re.compile(r"[•·●○◦▪■*–-]|\(\w{1,4}\)")
_CLOSER = re.compile(r"\)|%|\)\s?%|%\s?\)")


class Entry(NamedTuple):
    """A cell with something in it."""

    column: int
    text: str
    columns: int = 1
    repeated: bool = False
    """Whether it is the lower part of a cell merged over rows."""


class Compartment(NamedTuple):
    """A cell of a Word file or web page, which may hold anything."""

    column: int
    blocks: list[Block]
    columns: int = 1
    repeated: bool = False


def tabulate(rows: Sequence[Sequence[Compartment]], headers: int, is_layout: bool = False) -> list[Block]:
    """A table and then its pictures; or the contents in turn, where the cells only lay out a page."""
    contents = [block for row in rows for cell in row if not cell.repeated for block in cell.blocks]
    texts = [[Entry(c.column, words_of(c.blocks), c.columns, c.repeated) for c in row] for row in rows]
    entries = [_with_signs(entry for entry in row if entry.text) for row in texts]
    if all(len(row) == 2 and _BULLET.fullmatch(row[0].text) for row in entries if row) and any(entries):
        items = (Paragraph(f"{row[0].text} {row[1].text}", depth=1) for row in entries if row)
        if not any(isinstance(block, Table | Picture) for block in contents):
            return list(items)
    below_headers = (block for row in rows[max(headers, 1) :] for cell in row for block in cell.blocks)
    if (
        is_layout
        or all(len(row) < 2 for row in entries)
        or any(isinstance(block, Table) for block in contents)
        or (not headers and any(isinstance(block, Heading) for block in below_headers))
        or (sum(map(bool, entries)) == 1 and any(len(cell.blocks) > 2 for row in rows for cell in row))
    ):
        return contents
    marked = sum(map(bool, entries[:headers]))
    table = as_table([row for row in entries if row], marked if marked < sum(map(bool, entries)) else 0)
    return [table, *(block for block in contents if isinstance(block, Picture))]


def as_table(rows: Sequence[Sequence[Entry]], headers: int = 0) -> Table:
    """`headers` is how many rows the file marks as such; with none, their contents decide."""
    places = _columns(rows)
    width = max(places.values()) + 1
    check_cell_count(len(rows) * width)
    grid = [[""] * width for _ in rows]
    spans = {}
    for number, row in enumerate(rows):
        for entry, following in pairwise([*row, None]):
            assert entry
            column = places[entry.column]
            if not entry.repeated:
                grid[number][column] = entry.text
            if entry.columns > 1:
                last = max(place for start, place in places.items() if start < entry.column + entry.columns)
                spans[number, column] = (
                    min(last + 1, places[following.column] if following else width) - column
                )
    headers = headers or count_header_rows(grid)
    if not spans:
        spans = _unmerged_groups(grid[:headers])
    for number, row in enumerate(rows[headers:], headers):
        for entry in row:
            grid[number][places[entry.column]] = entry.text
    return Table(grid, headers, {place: count for place, count in spans.items() if count > 1})


def _unmerged_groups(headers: list[list[str]]) -> dict[tuple[int, int], int]:
    """Without merged cells, a name reaches over the blanks beside it, as far as there are names below."""
    spans = {}
    for number, (row, below) in enumerate(pairwise(headers)):
        first = None
        for column, (text, lower) in enumerate(zip(row, below, strict=True)):
            first = None if not lower else column if text else first
            if first is not None:
                spans[number, first] = column - first + 1
    return spans


def _with_signs(row: Iterable[Entry]) -> list[Entry]:
    """Filings set `$`, `)` and `%` in cells of their own."""
    joined: list[Entry] = []
    for entry in row:
        before = joined[-1] if joined else None
        if before and (
            (_OPENER.fullmatch(before.text) and (is_number(entry.text) or entry.text in "—–-"))
            or (_CLOSER.fullmatch(entry.text) and is_number(before.text))
        ):
            columns = entry.column + entry.columns - before.column
            joined[-1] = before._replace(text=before.text + entry.text, columns=columns)
        else:
            joined.append(entry)
    return joined


def _columns(rows: Sequence[Sequence[Entry]]) -> dict[int, int]:
    """The place of each column that is used. Two are one if a cell spans them and no row fills both."""
    users: dict[int, set[int]] = defaultdict(set)
    reach: dict[int, int] = defaultdict(int)
    for number, row in enumerate(rows):
        for entry in row:
            users[entry.column].add(number)
            reach[entry.column] = max(reach[entry.column], entry.column + entry.columns)
    places, place, end = {}, -1, 0
    filled: set[int] = set()
    for column in sorted(users):
        if column >= end or not filled.isdisjoint(users[column]):
            place, filled, end = place + 1, set(), 0
        filled |= users[column]
        places[column], end = place, max(end, reach[column])
    return places
