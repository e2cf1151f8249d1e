"""A sheet's rows as titles, notes and tables, each row with its number."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vera_retriever.documents.typeset.grids import Entry, as_table
from vera_retriever.documents.typeset.headers import has_amount, is_number
from vera_retriever.documents.typeset.manuscript import Block, Heading, Paragraph, Table, one_line
from vera_retriever.text.labels import without_units

_LONGEST_TITLE = 120
_NO_VALUE = re.compile(r"\W*(n\W?[am]|nan|null|none|nil|tb[acd])?\W*|#.*|\[not calculated.*", re.I)


class SheetRow(NamedTuple):
    number: int
    entries: list[Entry]
    """At least one."""
    after_blank: bool
    """Whether an empty row is shown above it."""

    @property
    def texts(self) -> list[str]:
        return [entry.text for entry in self.entries]


def sheet_heading(name: str) -> Heading:
    return Heading(one_line(f"Sheet: {name}"), 2)


def sheet_blocks(rows: Sequence[SheetRow], head: Heading | None, headers: set[int]) -> list[Block]:
    """`headers` has the numbers of the rows that the file marks as a table's header."""
    blocks: list[Block] = [head] if head else []
    for stretch in _stretches(rows, headers):
        start = _table_start(stretch)
        end = len(stretch)
        while end > start + 2 and len(stretch[end - 1].entries) == 1:
            end -= 1
        end = next((n for n in range(end, len(stretch)) if stretch[n].after_blank), len(stretch))
        if start == len(stretch) > 3 and all(len(row.texts[0]) < _LONGEST_TITLE for row in stretch):
            start = 0  # A list.
        above = list(map(_note, stretch[:start]))
        if start < end:
            title = next((row.texts[0] for row in stretch[: min(start, 1)] if len(row.entries) == 1), "")
            if 0 < len(title) <= _LONGEST_TITLE and not title.startswith("#"):
                above[0] = Heading(title, 3)
            table = _numbered(stretch[start:end], stretch[start].number in headers)
            above.append(table._replace(headings=tuple(b for b in (head, *above) if isinstance(b, Heading))))
        blocks += [*above, *map(_note, stretch[max(start, end) :])]
    return blocks


def _stretches(rows: Sequence[SheetRow], headers: set[int]) -> Iterator[Sequence[SheetRow]]:
    """Cut where another table begins. Blank rows alone do not cut, since statements are full of them."""
    start, last_wide = 0, None
    numeric: set[int] = set()
    gap = None
    for n, row in enumerate(rows):
        if row.after_blank:
            # A title that stands apart goes with the table below it, and so does the line under that title.
            gap = n if gap is None else gap
        is_preamble = last_wide is None and _is_pair(row)
        if (len(row.entries) < 2 or is_preamble) and row.number not in headers:
            continue
        if last_wide is not None and (
            row.number in headers or (gap is not None and _heads(rows, n, last_wide, numeric))
        ):
            cut = n if gap is None else gap
            yield rows[start:cut]
            start, numeric = cut, set()
        numeric.update(entry.column for entry in row.entries if is_number(entry.text))
        last_wide, gap = n, None
    if rows:
        yield rows[start:]


def _heads(rows: Sequence[SheetRow], n: int, last_wide: int, numeric: set[int]) -> bool:
    """Whether a row after a gap has names where there were numbers, or has other columns."""
    row = rows[n]
    if has_amount(row.texts) or n + 1 == len(rows):
        return False
    columns = {entry.column for entry in row.entries}
    earlier = {
        entry.column for above in rows[max(last_wide - 20, 0) : last_wide + 1] for entry in above.entries
    }
    if not numeric:
        return (
            not columns <= earlier
            if len(earlier) == 2
            else columns != earlier and len(rows[n - 1].entries) == 1
        )
    over_numbers = [entry.text for entry in row.entries if entry.column in numeric]
    are_names = not any(_NO_VALUE.fullmatch(text) for text in over_numbers)
    return (bool(over_numbers) and are_names) or len(columns - earlier) > 1


def _is_pair(row: SheetRow) -> bool:
    return len(row.entries) == 2 and row.entries[0].text.endswith(":")


def _table_start(rows: Sequence[SheetRow]) -> int:
    """Past the titles, and past pairs such as `Account: 1234` that stand above a wider table."""
    widest = max(len(row.entries) for row in rows[:50])
    for n, row in enumerate(rows):
        first = row.entries[0]
        below = rows[n + 1].entries if n + 1 < len(rows) else []
        heads_columns = first.columns > 1 and len(below) > 1 and first.column > below[0].column
        if heads_columns or (len(row.entries) > 1 and not (_is_pair(row) and widest > 2)):
            return n
    return len(rows)


def _note(row: SheetRow) -> Block:
    text = " ".join(row.texts)
    return Paragraph(f"Row {row.number}: {text}" if without_units(text).strip() else text)


def _numbered(rows: Sequence[SheetRow], has_header: bool) -> Table:
    """The number comes last, since a row is known by its first cell. A group's label has none."""
    table = as_table([row.entries for row in rows], int(has_header and len(rows) > 1))
    for n, (row, cells) in enumerate(zip(rows, table.rows, strict=True)):
        is_alone = len(cells) > 1 and not any(cells[1:]) and n + 1 < len(rows) and not is_number(cells[0])
        is_label = is_alone and (row.after_blank or n == table.headers or cells[0].endswith(":"))
        cells.append("" if n < table.headers or is_label else f"Row {row.number}")
    return table
