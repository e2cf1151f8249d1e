"""Answers that are a table's cell, or a sum on one row, found by the names of rows and columns alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.arithmetic import AVERAGE, DIFFERENCE, PERCENT_CHANGE, SUM, Operation, written
from vera_retriever.answering.dates import Date, dates_in
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import subject
from vera_retriever.text.words import Terms

ROW_NAMED = 0.76
"""The share of a row's name that the question must have."""
QUESTION_MET = 0.79
"""The share of the question that the cell's names, and what is around its table, must have."""
FOUND_FROM = 0.6
"""The share of the best score that a table needs."""
LEAD = 0.25
"""By which the cell must fit better than any with another value."""

_ASKS_AMOUNT = re.compile(
    r"\b(?:what|how (?:much|many|large|big|high|long))\b|^(?!wh|how|is|are|was|were|do|did|has|have)", re.I
)
_ASKS_WORDS = re.compile(
    r"\b(?:why|reasons?|caus\w+|dr[io]ve\w*|consists?|compris\w+|represents?|led)\b", re.I
)
_ASKS_SIZE = re.compile(r"\b(?:decreas|declin|drop|fall|greater|higher|lower|less|more)", re.I)
_WHICH_YEAR = re.compile(r"\b(?:which|what) (?:fiscal |financial )?year\b", re.I)
_MOST = subject("higher highest larger largest greater greatest bigger biggest more most")
_LEAST = subject("lower lowest smaller smallest less least")
_CHANGE = subject("change difference increase decrease grow growth rise fall drop decline")
_PERCENT = subject("percentage percent")
_AVERAGE, _SUM, _TOTAL = subject("average mean"), subject("sum combined together"), subject("total")
_OTHER_SUMS = subject("ratio proportion fluctuation")
_SUMS = _MOST | _LEAST | _CHANGE | _PERCENT | _AVERAGE | _SUM | _OTHER_SUMS
_VAGUE = _TOTAL | subject("large big high long level size give show tell s")
_SCALE_NAMES = {3: " thousand", 6: " million", 9: " billion"}


@dataclass(frozen=True)
class Looked:
    text: str
    cells: Sequence[Spot]
    reason: str = ""


@dataclass(frozen=True)
class NoColumn:
    """The table has the row, but not for this year."""

    year: int


class _Candidates:
    """The cells whose rows a question names, best first."""

    def __init__(self, asked: Terms, cells: Sequence[Spot]) -> None:
        weights = dict.fromkeys(asked, 1.0)
        self._asked = asked
        self._fit = {c: c.fit(weights) + c.evidence.score / 2 for c in cells if self._is_named(c)}
        self.ranked = sorted(self._fit, key=self._fit.__getitem__, reverse=True)

    def at(self, date: Date | None) -> Spot | None:
        """The cell for `date`, if one value stands out. A cell that says its date goes first."""
        fits = {
            c: self._fit[c] + bool(date and c.dates)
            for c in self.ranked
            if c.is_about([date] if date else [])
        }
        if not fits:
            return None
        best = max(fits, key=fits.__getitem__)
        close = {cell.text.strip("$€£ ") for cell in fits if fits[cell] > fits[best] - LEAD}
        # Another row that has a word of the question which this one lacks may be the one that is meant.
        unmet = self._asked - best.terms - best.around - _SUMS - _TOTAL
        rivals = (
            c for c in fits if c.row_terms & unmet and fits[c] > fits[best] - 1.5 and c.text != best.text
        )
        return best if len(close) == 1 and best.value and not any(rivals) else None

    def in_one_row(self, dates: Sequence[Date]) -> list[Spot]:
        """A cell for each date, all under the same names; or none."""
        cells = [cell for date in dates if (cell := self.at(date)) and cell.dates]
        is_series = len({(cell.row_terms, cell.rank) for cell in cells}) == 1
        return cells if is_series and len(set(cells)) == len(dates) > 1 else []

    def _is_named(self, cell: Spot) -> bool:
        # What a row's name has in brackets is an aside.
        name = (subject(re.sub(r"\(.*?\)", " ", cell.label)) & cell.row_terms or cell.row_terms) - _TOTAL
        if cell.row_terms & _PERCENT and not self._asked & _PERCENT and "%" in cell.label[:1]:
            return False
        if name:
            return len(name & self._asked) >= ROW_NAMED * len(name)
        return bool((cell.column_terms | cell.group_terms | cell.around) & self._asked and cell.label)


def look_up(question: str, spots: Sequence[Spot], document: str) -> Looked | NoColumn | None:
    """`document` is the title and file name, whose words a table need not repeat."""
    if _ASKS_WORDS.search(question) or not (_ASKS_AMOUNT.search(question) or _WHICH_YEAR.search(question)):
        return None
    asked, dates = subject(question), dates_in(question)
    cells = [s for s in spots if s.cell and s.column and (s.value or not re.search(r"\w{3}", s.text))]
    least = FOUND_FROM * max((spot.evidence.score for spot in spots), default=0.0)
    cells = [cell for cell in cells if cell.evidence.score >= least]
    candidates = _Candidates(asked, cells)
    if not candidates.ranked:
        return None
    best = next((cell for cell in candidates.ranked if dates and cell.dates), candidates.ranked[0])
    wanted = asked - _SUMS - _VAGUE - subject(document)
    if len(wanted - best.terms - best.around) > (1 - QUESTION_MET) * len(wanted) or not wanted & best.terms:
        return None
    for date in dates if best.dates else ():
        # A table may name a year in any cell, as when a second header stands among its rows.
        near = (spot for spot in spots if spot.terms & wanted or spot.rank == best.rank)
        if not any(date.year == other.year for spot in near for other in [*spot.dates, *dates_in(spot.text)]):
            return NoColumn(date.year)
    row = [cell for cell in candidates.ranked if (cell.rank, cell.row) == (best.rank, best.row)]
    columns = sorted({date for cell in row for date in cell.dates}, key=Date.order)
    sums = asked & _SUMS - best.terms
    if _WHICH_YEAR.search(question):
        return _extreme(question, sums, candidates.in_one_row(dates or columns))
    if sums or (len(dates) > 1 and asked & _TOTAL - best.terms and "respective" not in question):
        return _calculated(question, sums, dates or columns, candidates)
    if len(dates) > 1 and len(best.dates) == 1:
        found = candidates.in_one_row(dates)
        text = " and ".join(f"{_with_unit(cell)} in {cell.dates[0].year}" for cell in found)
        return Looked(text, found) if found else None
    cell = candidates.at(dates[0] if dates else None)
    return Looked(_with_unit(cell), [cell]) if cell and not asked & _SUMS - cell.terms else None


def asks_for_a_sum(question: str, sentence: str) -> bool:
    """Whether the question wants arithmetic that `sentence` does not say it has done."""
    wanted = subject(question) & (_CHANGE | _AVERAGE | _SUM | _OTHER_SUMS) - subject(sentence)
    return bool(wanted) and not (wanted <= _CHANGE and DIFFERENCE.cue.search(sentence))


def _extreme(question: str, sums: Terms, cells: Sequence[Spot]) -> Looked | None:
    most, limits = bool(sums & _MOST), values_in(question.partition(" than ")[2])
    if not cells or most == bool(sums & _LEAST) or sums - _MOST - _LEAST or any(c.signed < 0 for c in cells):
        return None
    first, second, *_ = cells = sorted(cells, key=lambda cell: cell.signed, reverse=most)
    # With a limit, only the most extreme may be past it.
    limit = limits[0].value if limits else second.signed
    if (
        first.signed == limit
        or (first.signed > limit) != most
        or (second.signed - limit) * (first.signed - limit) > 0
    ):
        return None
    return Looked(str(first.dates[0].year), cells, f"{first.text} against {second.text}.")


def _calculated(question: str, sums: Terms, dates: Sequence[Date], candidates: _Candidates) -> Looked | None:
    operation = _operation(question, sums)
    if operation is None:
        return None
    dates = sorted(dates, key=Date.order, reverse=True)
    if (
        operation.takes_many
        and len(dates) == 2
        and re.search(r"\d ?(?:to|through|-|–) ?\w|between", question)
    ):
        dates = [dates[0]._replace(year=year) for year in range(dates[0].year, dates[1].year - 1, -1)]
    cells = candidates.in_one_row(dates)
    numbers = [cell.signed for cell in cells]
    # Brackets mark costs as often as losses, so the direction of a change is then anybody's guess.
    if not cells or (not operation.takes_many and (len(cells) > 2 or min(numbers) <= 0)):
        return None
    if operation is DIFFERENCE and _ASKS_SIZE.search(question) and "increas" not in question.lower():
        numbers.sort(reverse=True)
    unit = "%" if operation.percent else _unit(cells[0])
    if "%" in cells[0].text:
        operation = DIFFERENCE if operation.percent else operation
        unit = " percentage points" if operation is DIFFERENCE else "%"
    decimals = max(2, *(cell.value.decimals for cell in cells if cell.value))
    text = f"{operation.work(numbers):,.{decimals}f}".rstrip("0").rstrip(".") + unit
    return Looked(text, cells, f"{text} is {written(operation, numbers)}.")


def _operation(question: str, sums: Terms) -> Operation | None:
    changes = sums & (_CHANGE | _MOST | _LEAST)
    if (
        sums & _OTHER_SUMS
        or (changes and sums & (_AVERAGE | _SUM))
        or re.search(r"(?i)\w{3}est\b(?<!interest)", question)
    ):
        return None
    if changes:
        return PERCENT_CHANGE if sums & _PERCENT or "%" in question else DIFFERENCE
    return AVERAGE if sums & _AVERAGE else None if sums & _PERCENT else SUM


def _with_unit(cell: Spot) -> str:
    return " ".join(cell.text.split()) + _unit(cell)


def _unit(cell: Spot) -> str:
    """Units that have exceptions, such as "in millions, except ratios", are left to the passage."""
    is_sure = cell.value and not cell.value.scale and "except" not in cell.units.lower()
    return _SCALE_NAMES.get(cell.scale or 0, "") if is_sure else ""
