"""Which rows name a table's columns, where the file does not say."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(
    r"[-+−(]?\s?(?:[A-Z]{0,3}[$€£¥₹]\s?)?[-−(]?\s?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[\s%‰$€£¥₹)]*"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2,4}")
_MOST_LEVELS = 4


def is_number(text: str) -> bool:
    return len(text) < 40 and bool(_NUMBER.fullmatch(text))


def has_amount(row: Sequence[str]) -> bool:
    """Whether a cell holds a number that is data, unlike the years and dates that head columns."""
    return any(is_number(text) and not _YEAR.fullmatch(text) and not _DATE.fullmatch(text) for text in row)


def count_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """The first row unless it has amounts, and the further levels that fill its gaps."""
    if len(rows) < 2 or has_amount(rows[0]):
        return 0
    count = 1
    while count < min(len(rows) - 1, _MOST_LEVELS):
        row = rows[count]
        unnamed = [n for n in range(1, len(row)) if not any(any(above[n : n + 1]) for above in rows[:count])]
        fills_gaps = bool(unnamed) and all(row[n] for n in unnamed)
        heads_amounts = any(map(has_amount, rows[count + 1 : _MOST_LEVELS + 2]))
        if has_amount(row) or not any(row[1:]) or not heads_amounts or (row[0] and not fills_gaps):
            break
        count += 1
    return count
