"""The quarter or fiscal year that a column stands for, where it is headed only by a date."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vera_retriever.answering.dates import Date, dates_in

_ORDINALS = "first|1st", "second|2nd", "third|3rd", "fourth|4th"
_QUARTERS = [
    re.compile(rf"(?i)\b(?:{words})[ -](?:fiscal )?quarter|\bQ{n}(?!\d)|\b{n}Q")
    for n, words in enumerate(_ORDINALS, 1)
]
_LENGTHS = {
    3: r"(?:three|3)[ -]months?|(?:1[234]|twelve|thirteen|fourteen)[ -]weeks?|quarter|\bQ[1-4]\b|\b[1-4]Q",
    6: r"(?:six|6)[ -]months?|(?:2[4678]|twenty-\w+)[ -]weeks?|(?:first|second)[ -]half|half[ -]year",
    9: r"(?:nine|9)[ -]months?|(?:3[69]|40|thirty-\w+)[ -]weeks?",
    12: r"(?:twelve|12)[ -]months?|(?:5[23]|fifty-\w+)[ -]weeks?|years? end|full[ -]year",
}
_FISCAL_YEAR = re.compile(r"(?i)\b(?:fiscal(?: year)? |FY ?)((?:19|20)\d\d)\b")
_LAST_MONTH_OF_RETAIL_YEAR = 2


def quarters_in(text: str) -> set[int]:
    return {n for n, pattern in enumerate(_QUARTERS, 1) if pattern.search(text)}


def quarter_names(quarter: int) -> str:
    return f"{_ORDINALS[quarter - 1].replace('|', ' ')} quarter Q{quarter}"


def months_in(text: str) -> int | None:
    """How long the period is, if the text names just one."""
    lengths = [months for months, words in _LENGTHS.items() if re.search(rf"(?i)(?<![\w,.]){words}", text)]
    return lengths[0] if len(lengths) == 1 else None


class Period(NamedTuple):
    months: int | None = None
    quarter: int | None = None
    years_ahead: int = 0
    """Of its fiscal year's name: a firm's "fiscal 2022" may end in January 2023, or begin in 2021."""

    def dates(self, header: str) -> list[Date]:
        """Those of its column."""
        return [
            date._replace(named=date.year + self.years_ahead) if self.years_ahead else date
            for date in dates_in(header)
        ]


class Calendar:
    """How a document speaks of its own year and quarter, going by how often `text` names each."""

    def __init__(self, text: str) -> None:
        self._years = Counter(map(int, _FISCAL_YEAR.findall(text)))
        counts = [len(pattern.findall(text)) for pattern in _QUARTERS]
        self._quarter = counts.index(max(counts)) + 1 if 2 * max(counts) > sum(counts) else None

    def periods(self, headers: Sequence[str]) -> list[Period]:
        """Of a table's columns. The first header may speak for all, as "Years ended" does."""
        dates = [next((date for date in dates_in(header) if date.month), None) for header in headers]
        latest = max(filter(None, dates), key=Date.order, default=None)
        periods = []
        for header, date in zip(headers, dates, strict=True):
            months, named = months_in(header) or months_in(headers[0]), quarters_in(header)
            quarter = named.pop() if len(named) == 1 else None
            if not (date and date.month and latest and latest.month):
                periods.append(Period(months, quarter))
                continue
            # Periods of whole weeks end a few days apart from year to year.
            is_alike = (date.month - latest.month) % 12 in (11, 0, 1)
            ahead = self._years_ahead(latest, months) if is_alike else 0
            own_quarter = self._quarter if is_alike and months == 3 else None
            periods.append(Period(months, quarter or own_quarter, ahead))
        return periods

    def _years_ahead(self, latest: Date, months: int | None) -> int:
        possible = [0]
        possible += [-1] * (latest.order()[1] <= _LAST_MONTH_OF_RETAIL_YEAR)
        possible += [1] * ((months or 12) < 12 and self._quarter != 4)
        return max(possible, key=lambda ahead: self._years[latest.year + ahead])
