"""Answers that are a table's cell, or a sum on one row, found by the names of rows and columns alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vera_retriever.answering.amounts import Amount, values_in
from vera_retriever.answering.arithmetic import AVERAGE, DIFFERENCE, PERCENT_CHANGE, SUM, Operation, written
from vera_retriever.answering.dates import Date, dates_in
from vera_retriever.answering.spots import PERIOD, Spot
from vera_retriever.answering.wording import asks_for_an_account, opposites_in, subject
from vera_retriever.text.words import Terms

ROW_NAMED = 0.76
"""The share of a row's name that the question must have."""
QUESTION_MET = 0.79
"""The share of the question that the cell's names, and what is around its table, must have."""
FOUND_FROM = 0.6
"""The share of the best score that a table needs."""
NEARLY_NAMED, NEAREST = 0.5, 6
"""The same share for the cells that a reader chooses among, and how many those are."""
LEAD = 0.25
"""By which the cell must fit better than any with another value."""

_ASKS_AMOUNT = re.compile(
    r"\b(?:what|how (?:much|many|large|big|high|long))\b|^(?!wh|how|is|are|was|were|do|did|has|have)", re.I
)
_ASKS_SIZE = re.compile(r"\b(?:decreas|declin|drop|fall|greater|higher|lower|less|more)", re.I)
_WHICH_YEAR = re.compile(r"\b(?:which|what) (?:fiscal |financial )?year\b", re.I)
_MOST = subject("higher highest larger largest greater greatest bigger biggest more most")
_LEAST = subject("lower lowest smaller smallest less least")
_CHANGE = subject("change difference increase decrease grow growth rise fall drop decline")
_GAIN, _LOSS = subject("gain profit income earnings"), subject("loss deficit expense cost")
_HAPPEN = subject("experience result impact see make")
_PERCENT = subject("percentage percent")
_AVERAGE, _SUM, _TOTAL = subject("average mean"), subject("sum combined together"), subject("total")
_OTHER_SUMS = subject("ratio proportion fluctuation")
_SUMS = _MOST | _LEAST | _CHANGE | _PERCENT | _AVERAGE | _SUM | _OTHER_SUMS
_VAGUE = _TOTAL | PERIOD | subject("large big high long level size give show tell s same annual")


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

    def __init__(self, asked: Terms, spots: Sequence[Spot], named: float = ROW_NAMED) -> None:
        weights = dict.fromkeys(asked, 1.0)
        self._asked, self._named = asked, named
        cells = (s for s in spots if s.cell and s.column and (s.value or not re.search(r"\w{3}", s.text)))
        self._fit = {c: c.fit(weights) + c.evidence.score / 2 for c in cells if self._is_named(c)}
        self.ranked = sorted(self._fit, key=self._fit.__getitem__, reverse=True)

    def fits(self, date: Date | None) -> dict[Spot, float]:
        """The cells that may be for `date`, best first. A cell that says its date goes first."""
        cells = (cell for cell in self.ranked if cell.is_about([date] if date else []))
        fits = ((cell, self._fit[cell] + bool(date and cell.dates)) for cell in cells)
        return dict(sorted(fits, key=lambda pair: -pair[1]))

    def standing_out(self, fits: dict[Spot, float]) -> Spot | None:
        """The first cell, if no other value fits about as well."""
        best = next(iter(fits), None)
        if not (best and best.value):
            return None
        close = {cell.text.strip("$€£ ") for cell in fits if fits[cell] > fits[best] - LEAD}
        # Another row that has a word of the question which this one lacks may be the one that is meant.
        unmet = self._asked - best.terms - best.around - _SUMS - _TOTAL
        rivals = (
            c for c in fits if c.row_terms & unmet and fits[c] > fits[best] - 1.5 and c.text != best.text
        )
        return best if len(close) == 1 and not any(rivals) else None

    def in_one_row(self, dates: Sequence[Date]) -> list[Spot]:
        """A cell for each date, all under the same names; or none."""
        dated = ({cell: fit for cell, fit in self.fits(date).items() if cell.dates} for date in dates)
        cells = list(filter(None, map(self.standing_out, dated)))
        is_series = len({(cell.row_terms, cell.rank) for cell in cells}) == 1
        return cells if is_series and len(set(cells)) == len(dates) > 1 else []

    def _is_named(self, cell: Spot) -> bool:
        # What a row's name has in brackets is an aside.
        name = (subject(re.sub(r"\(.*?\)", " ", cell.label)) & cell.row_terms or cell.row_terms) - _TOTAL
        if cell.row_terms & _PERCENT and not self._asked & _PERCENT and "%" in cell.label[:1]:
            return False
        if name:
            return len(name & self._asked) >= self._named * len(name)
        return bool((cell.column_terms | cell.group_terms | cell.around) & self._asked and cell.label)


def look_up(question: str, spots: Sequence[Spot], document: str) -> Looked | NoColumn | None:
    """`document` is the title and file name, whose words a table need not repeat."""
    ways = opposites_in(question)
    if not (ways or _asks_for_an_amount(question) or _WHICH_YEAR.search(question)):
        return None
    asked, dates = subject(question), dates_in(question)
    # The reader does no sums, so for those it does not matter that some prose scores better.
    rivals = [spot for spot in spots if spot.cell or not asked & _SUMS]
    least = FOUND_FROM * max((spot.evidence.score for spot in rivals), default=0.0)
    candidates = _Candidates(asked, [spot for spot in spots if spot.evidence.score >= least])
    if not candidates.ranked:
        return None
    best = next((cell for cell in candidates.ranked if dates and cell.dates), candidates.ranked[0])
    wanted = asked - _SUMS - _VAGUE - subject(document)
    wanted -= subject(ways[0]) | _HAPPEN if ways else frozenset()
    if _WHICH_YEAR.search(question):
        wanted -= subject(" ".join(limit.text for limit in _limits(question)))
    if len(wanted - best.terms - best.around) > (1 - QUESTION_MET) * len(wanted) or not wanted & best.terms:
        return None
    for date in dates if best.dates else ():
        # A table may name a year in any cell, as when a second header stands among its rows.
        near = (spot for spot in spots if spot.terms & wanted or spot.rank == best.rank)
        if not any(date.year == other.year for spot in near for other in [*spot.dates, *dates_in(spot.text)]):
            return NoColumn(date.year)
    row = [cell for cell in candidates.ranked if (cell.rank, cell.row) == (best.rank, best.row)]
    columns = sorted({date for cell in row for date in cell.dates}, key=Date.order)
    # With one date, "the average balance" is a cell of a table of averages.
    named = best.terms | (best.around & _AVERAGE if len(dates) == 1 else frozenset())
    sums = asked & _SUMS - named
    if ways:
        return _which_way(ways, dates, candidates)
    if _WHICH_YEAR.search(question):
        return _extreme(question, sums, candidates.in_one_row(dates or columns))
    if sums or (len(dates) > 1 and asked & _TOTAL - best.terms and "respective" not in question):
        return _calculated(question, sums, dates or columns, candidates)
    if len(dates) > 1 and len(best.dates) == 1:
        found = candidates.in_one_row(dates)
        text = " and ".join(f"{cell.with_unit} in {cell.dates[0].year}" for cell in found)
        return Looked(text, found) if found else None
    cell = candidates.standing_out(candidates.fits(dates[0] if dates else None))
    unnamed = asked & _SUMS - (named - best.terms)
    return Looked(cell.with_unit, [cell]) if cell and unnamed <= cell.terms else None


def nearest_cells(question: str, spots: Sequence[Spot]) -> tuple[list[Spot], Spot | None]:
    """Cells that the question names more loosely than `look_up` needs; and the one that may answer it."""
    asked, dates = subject(question), dates_in(question)
    if not _asks_for_an_amount(question) or _WHICH_YEAR.search(question) or len(dates) > 1:
        return [], None
    date, named = dates[0] if dates else None, _Candidates(asked, spots)
    # A word that is nowhere in the evidence, such as "budgeted", asks for a number that it may lack.
    is_known = (asked - _VAGUE).issubset(term for spot in spots for term in spot.terms | spot.around)
    best = named.standing_out(named.fits(date)) if is_known and not asked & (_MOST | _LEAST) else None
    is_plain = best and (not asked & _PERCENT or "%" in best.text or best.terms & _PERCENT)
    nearest = [cell for cell in _Candidates(asked, spots, NEARLY_NAMED).fits(date) if cell.value]
    return nearest[:NEAREST], best if is_plain else None


def asks_for_a_sum(question: str, sentence: str) -> bool:
    """Whether the question wants arithmetic that `sentence` does not say it has done."""
    wanted = subject(question) & (_CHANGE | _AVERAGE | _SUM | _OTHER_SUMS) - subject(sentence)
    return bool(wanted) and not (wanted <= _CHANGE and DIFFERENCE.cue.search(sentence))


def _asks_for_an_amount(question: str) -> bool:
    return _ASKS_AMOUNT.search(question) is not None and not asks_for_an_account(question)


def _limits(question: str) -> list[Amount]:
    return values_in(question.partition(" than ")[2])


def _extreme(question: str, sums: Terms, cells: Sequence[Spot]) -> Looked | None:
    most, limits = bool(sums & _MOST), _limits(question)
    if not cells or most == bool(sums & _LEAST) or sums - _MOST - _LEAST or any(c.signed < 0 for c in cells):
        return None
    first, second, *_ = cells = sorted(cells, key=lambda cell: cell.signed, reverse=most)
    # With a limit, only the most extreme may be past it.
    limit = limits[0].value if limits else second.signed
    if limits and limits[0].scale and first.scale:
        limit *= 10.0 ** (limits[0].scale - first.scale)
    if (
        first.signed == limit
        or (first.signed > limit) != most
        or (second.signed - limit) * (first.signed - limit) > 0
    ):
        return None
    return Looked(str(first.dates[0].year), cells, f"{first.text} against {second.text}.")


def _which_way(ways: re.Match[str], dates: Sequence[Date], candidates: _Candidates) -> Looked | None:
    """Whether a number rose or fell between two dates, or is a gain or a loss at one."""
    if ways["gain"] and ways["loss"]:
        cell = candidates.standing_out(candidates.fits(dates[0])) if len(dates) == 1 else None
        # Under "Net loss", a number may be positive or in brackets.
        if not (cell and cell.signed) or (cell.terms & _LOSS and not cell.terms & _GAIN):
            return None
        return Looked(ways["gain" if cell.signed > 0 else "loss"].capitalize(), [cell], f"It is {cell.text}.")
    cells = candidates.in_one_row(sorted(dates, key=Date.order))
    # "Was it higher or lower in 2023 than in 2024?" does not ask which way it went.
    if not (ways["rise"] and ways["fall"] and subject(ways[0]) <= _CHANGE):
        return None
    if len(cells) != 2 or min(cell.signed for cell in cells) < 0 or cells[0].signed == cells[1].signed:
        return None
    word = ways["rise" if cells[1].signed > cells[0].signed else "fall"]
    return Looked(word.capitalize(), cells, f"From {cells[0].text} to {cells[1].text}.")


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
    unit = "%" if operation.percent else cells[0].unit
    if "%" in cells[0].text:
        operation = DIFFERENCE if operation.percent else operation
        unit = " percentage points" if operation is DIFFERENCE else "%"
    decimals = max(2, *(cell.value.decimals for cell in cells if cell.value))
    result = operation.work(numbers)
    # Where the row states the result, it is rounded as there.
    beside = (
        c for c in candidates.ranked if (c.rank, c.row) == (cells[0].rank, cells[0].row) and not c.dates
    )
    decimals = next((c.value.decimals for c in beside if c.value and c.value.rounds(result)), decimals)
    text = re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{result:,.{decimals}f}") + unit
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
