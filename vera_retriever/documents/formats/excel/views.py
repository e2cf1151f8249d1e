"""What a sheet hides and merges, and the rows that this leaves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vera_retriever.documents.formats.sheets import SheetRow
from vera_retriever.documents.options import check_cell_count
from vera_retriever.documents.typeset.grids import Entry


@dataclass
class View:
    """Rows and columns count from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: dict[int, dict[int, tuple[int, int]]] = field(default_factory=lambda: defaultdict(dict))
    """By the first row and column, the last row and column."""
    uncalculated: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column, the formulas that have no stored value."""
    headers: set[int] = field(default_factory=set)
    is_painted: bool = False
    """Whether a rule or a table's style may colour cells that have no fill of their own."""


def visible_rows(rows: Iterable[dict[int, str]], view: View) -> Iterator[SheetRow]:
    """`rows` has every row from the first, as its texts by column."""
    # By first column: the last row and column, the text, and whether a row above showed it.
    merges: dict[int, tuple[int, int, str, bool]] = {}
    after_blank, count = False, 0
    for number, stored in enumerate(rows, 1):
        texts = stored | view.uncalculated.get(number, {})
        merges = {left: merge for left, merge in merges.items() if merge[0] >= number}
        for left, (bottom, right) in view.merged.get(number, {}).items():
            merges[left] = bottom, right, texts.get(left, ""), False
        if number in view.hidden_rows:
            continue
        covered = {
            c
            for left, (_, right, *_) in merges.items()
            for c in range(left, min(right, max(texts, default=0)) + 1)
        }
        entries = [
            Entry(column, text)
            for column, text in texts.items()
            if text and column not in view.hidden_columns and column not in covered
        ]
        for left, (bottom, right, text, was_shown) in merges.items():
            first = next((c for c in range(left, right + 1) if c not in view.hidden_columns), None)
            if text and first:
                entries.append(Entry(first, text, right - first + 1, was_shown))
            merges[left] = bottom, right, text, True
        is_blank = all(entry.repeated for entry in entries)
        if not is_blank:
            check_cell_count(count := count + len(entries))
            yield SheetRow(number, sorted(entries), after_blank)
        after_blank = not entries
