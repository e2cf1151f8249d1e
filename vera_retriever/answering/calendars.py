"""The quarter or fiscal year that a column stands for, where it is headed only by a date."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from vera_retriever.answering.dates import Date, dates_in
from vera_retriever.text.periods import FISCAL, QUARTERS, months_in, only, quarters_in

_FISCAL_YEAR = re.compile(rf"(?i)\b{FISCAL}((?:19|20)\d\d)\b")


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
    """How a document names its own quarter and year, going by its title and some of its text."""

    def __init__(self, title: str, text: str) -> None:
        self._title, self._text = title, text

    def periods(self, headers: Sequence[str]) -> list[Period]:
        """Of a table's columns. The first header may speak for all, as "Years ended" does."""
        dates = [next((date for date in dates_in(header) if date.month), None) for header in headers]
        lengths = [months_in(header) or months_in(headers[0]) for header in headers]
        named = [only(quarters_in(header)) for header in headers]
        if not (latest := max(filter(None, dates), key=Date.order, default=None)):
            return list(map(Period, lengths, named, strict=True))
        quarter = self._quarter(latest, {n for n, date in zip(lengths, dates, strict=True) if date == latest})
        ahead = self._quarters_year(quarter, latest)
        if ahead is None:
            # A first quarter that ends in December may be this year's or the next one's.
            quarter = quarter if quarter and _is_about(3 * quarter, latest) else None
            ahead = -self._is_named_for_its_start(latest)
        periods = []
        for date, months, own in zip(dates, lengths, named, strict=True):
            is_alike = date is not None and _is_about(latest.order()[1], date)
            is_shifted = date is not None and is_alike and (ahead > 0 or date.is_early)
            own = own or (quarter if is_alike and months == 3 else None)
            periods.append(Period(months, own, ahead * is_shifted))
        return periods

    def _quarter(self, latest: Date, lengths: set[int | None]) -> int | None:
        """That which ends at `latest`. The year so far, in the column beside it, says which it is."""
        if 3 not in lengths:
            return None
        if so_far := only({months // 3 for months in (6, 9) if months in lengths}):
            return so_far
        likely = self._most_named
        is_borne_out = likely and (_is_about(3 * likely, latest) or (likely == 4 and 12 in lengths))
        return only(quarters_in(self._title)) or (likely if is_borne_out else None)

    @cached_property
    def _most_named(self) -> int | None:
        counts = {n: len(pattern.findall(self._text)) for n, pattern in QUARTERS.items()}
        return only({n for n, count in counts.items() if 2 * count > sum(counts.values())})

    def _quarters_year(self, quarter: int | None, latest: Date) -> int | None:
        """How far the last year that is named with `quarter` is ahead of the calendar's."""
        if not quarter:
            return None
        pattern = rf"(?i)(?:{QUARTERS[quarter].pattern})(?: of)? (?:{FISCAL})?(\d{{4}})\b"
        named = {int(year) - latest.year for year in re.findall(pattern, f"{self._title}\n{self._text}")}
        return max(named & {-latest.is_early, 0, 1}, default=None)

    def _is_named_for_its_start(self, latest: Date) -> bool:
        """Last year is named nearly as often as this one, and next year seldom."""
        if not latest.is_early:
            return False
        if titled := set(map(int, _FISCAL_YEAR.findall(self._title))):
            return titled == {latest.year - 1}
        years = Counter(map(int, _FISCAL_YEAR.findall(self._text)))
        return years[latest.year - 1] >= max(4 * years[latest.year], 3)


def _is_about(month: int, date: Date) -> bool:
    """Periods of whole weeks end a few days apart from year to year."""
    return (date.order()[1] - month) % 12 in (11, 0, 1)
