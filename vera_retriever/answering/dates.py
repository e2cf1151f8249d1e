"""The years that a text names, with their months."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from vera_retriever.text.periods import FISCAL

_MONTHS = "January February March April May June July August September October November December".split()
_MONTH = rf"\b(?:{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS)}|Sept)\b\.?"
_YEAR = (
    r"(?<![\d$€£])(?<!\d\.)(?P<year>(?:18|19|20)\d\d)(?![\d%]|[.,]\d{1,3}\b)(?:[/–-](?P<next>\d\d)(?![\d/–-]))?"
    r"|(?:\bFY? ?|\b[1-4]Q|\bQ[1-4] ?'|\b\d\d?/\d\d?/)(?P<short>\d\d)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:\b{_DAY} (?:day of )?)?(?P<month>{_MONTH})(?: {_DAY}\b(?![.,]\d{{1,3}}\b))?(?<!May)"
    rf"|(?:\b{_DAY} )?(?P<may>\bMay)(?=,? \d)|{_YEAR}|(?<=\d{{4}}-)\d\d-\d\d\b|\b\d\d?/\d\d?/(?=\d{{4}})"
)
_FISCAL = re.compile(rf"(?i)\b{FISCAL}\d+$")


class Date(NamedTuple):
    year: int
    month: int | None = None
    named: int | None = None
    """Its fiscal year, where that is known."""

    @property
    def name(self) -> int:
        return self.named or self.year

    @property
    def is_early(self) -> bool:
        """A fiscal year that ends now may be named for the year before."""
        return self.month in (1, 2)

    def order(self) -> tuple[int, int]:
        return self.year, self.month or 0

    def matches(self, other: Date) -> bool:
        if self.month and other.month:
            return self.order() == other.order()
        if self.named and other.named:
            return self.named == other.named
        return not self._years.isdisjoint(other._years)

    @property
    def _years(self) -> set[int]:
        """One that ends in January 2023 is nearly all of 2022. One that is named ahead may go by either."""
        return {self.name, min(self.year, self.name)}


def dates_in(text: str) -> list[Date]:
    """In order. "2018/19" is both years, "FY19" is 2019, and "March 31, 2021 and 2020" is two Marches."""
    dates, month, last = [], None, 0
    for found in _DATE.finditer(text):
        if name := found["month"] or found["may"]:
            month = [m[:3] for m in _MONTHS].index(name[:3]) + 1
        elif found["year"] or found["short"]:
            year = int(found["year"] or found["short"])
            year += 0 if found["year"] else 2000 if year < 70 else 1900
            month = month if found.start() - last <= 12 else None
            is_fiscal = not month and _FISCAL.search(text, max(found.end() - 20, 0), found.end())
            dates.append(Date(year, month, year if is_fiscal else None))
            if found["next"] and int(found["next"]) == (year + 1) % 100:
                dates.append(Date(year + 1))
        last = found.end()
    return list({date.order(): date for date in dates}.values())


def years_in(text: str) -> list[int]:
    return list(dict.fromkeys(date.year for date in dates_in(text)))


def agree(some: Iterable[Date], others: Iterable[Date]) -> bool:
    """Whether they share a date, or either has none."""
    matches = [one.matches(other) for one in some for other in others]
    return not matches or any(matches)


def without_dates(text: str) -> str:
    """With spaces in their place, so that the rest stays where it is."""
    return _DATE.sub(lambda found: " " * len(found[0]), text)
