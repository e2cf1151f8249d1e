"""Answers that are a table's cells, or a sum on them, found by the names of rows and columns alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vera_retriever.answering.amounts import Amount, values_in
from vera_retriever.answering.arithmetic import AVERAGE, DIFFERENCE, PERCENT_CHANGE, SUM, Operation, written
from vera_retriever.answering.cells import (
    ADDED,
    CHANGE,
    LEAST,
    MEAN,
    MOST,
    OTHER_SUMS,
    PERCENT,
    SUMS,
    TOTAL,
    VAGUE,
    Cells,
    meet,
)
from vera_retriever.answering.dates import Date, dates_in
from vera_retriever.answering.listing import in_words, list_names
from vera_retriever.answering.spots import Looked, Spot, are_comparable, scoring_at_least
from vera_retriever.answering.wording import asks_for_an_account, leaves_out, opposites_in, subject
from vera_retriever.text.words import Terms

NEARLY_NAMED, NEAREST = 0.3, 6
"""The share of its row's name that a cell needs to be shown to the reader, and how many are."""
MOST_UNASKED = 2

_ASKS_AMOUNT = re.compile(
    r"\b(?:what|how (?:much|many|large|big|high|long))\b|^(?!wh|how|is|are|was|were|do|did|has|have)", re.I
)
_ASKS_SIZE = re.compile(r"\b(?:decreas|declin|drop|fall|greater|higher|lower|less|more)", re.I)
_WHICH_YEAR = re.compile(r"\b(?:which|what) (?:fiscal |financial )?years?\b", re.I)
_LIMIT = re.compile(r"\b(?:than|above|below|over|under|exceed\w*) (?=\W{0,3}\d)")
_GAIN, _LOSS = subject("gain profit income earnings"), subject("loss deficit expense cost")
_HAPPEN = subject("result impact")


@dataclass(frozen=True)
class NoColumn:
    """The table has the row, but not for this year."""

    year: int


def look_up(question: str, spots: Sequence[Spot], document: str, share: float) -> Looked | NoColumn | None:
    """`document` is the title and file name, whose words a table need not repeat.

    A table needs this `share` of the best score.
    """
    asked, ways = subject(question), opposites_in(question)
    # The reader does no sums, so for those it does not matter that some prose scores better.
    rivals = [spot for spot in spots if spot.cell or not asked & SUMS]
    found = scoring_at_least(share * max((spot.evidence.score for spot in rivals), default=0.0), spots)
    wanted = asked - SUMS - VAGUE - subject(document)
    wanted -= subject(ways[0]) | _HAPPEN if ways else frozenset()
    if _WHICH_YEAR.search(question):
        wanted -= subject(" ".join(limit.text for limit in _limits(question)))
    if listed := list_names(question, found, wanted):
        return listed
    if not (ways or _asks_for_an_amount(question) or _WHICH_YEAR.search(question)):
        return None
    return _values(question, Cells(question, found, document), wanted, spots)


def _values(
    question: str, candidates: Cells, wanted: Terms, spots: Sequence[Spot]
) -> Looked | NoColumn | None:
    asked, dates = subject(question), dates_in(question)
    if not candidates.ranked:
        return None
    best = next((cell for cell in candidates.ranked if dates and cell.dates), candidates.ranked[0])
    several = candidates.side_by_side(question, dates[0] if dates else None) if len(dates) < 2 else []
    if not (meet(wanted, best, *several) and wanted & best.terms):
        return None
    for date in dates if best.dates else ():
        # A table may name a year in any cell, as when a second header stands among its rows.
        near = (spot for spot in spots if spot.terms & wanted or spot.rank == best.rank)
        shown = (other for spot in near for other in [*spot.dates, *dates_in(spot.text)])
        if not any(date.year in (other.year, other.name) for other in shown):
            return NoColumn(date.year)
    row = [cell for cell in candidates.ranked if cell.shares_row(best)]
    columns = sorted({date for cell in row for date in cell.dates}, key=Date.order)
    # With one date, "the average balance" is a cell of a table of averages.
    named = best.terms | (best.around & MEAN if len(dates) == 1 else frozenset())
    sums = asked & SUMS - named
    if ways := opposites_in(question):
        return _which_way(ways, dates, candidates)
    if _WHICH_YEAR.search(question):
        return _which_years(question, asked - named, candidates.in_one_row(dates or columns))
    if several:
        is_sure = (dates or len(columns) < 2) and not wanted.difference(*(cell.known for cell in several))
        # "Total revenue and net income" are two figures.
        is_sum = re.search(r"(?i)\btotal of\b", question) is not None
        return _of_several(question, sums, is_sum, several) if is_sure else None
    if " and " in question and len(dates) < 2 and wanted & best.known - best.terms - best.around:
        return None  # It names a part and its total.
    if sums or (len(dates) > 1 and asked & TOTAL - best.terms and "respective" not in question):
        return _over_the_years(question, sums, dates or columns, candidates)
    if len(dates) > 1 and len(best.dates) == 1:
        found = candidates.in_one_row(dates)
        texts = [f"{cell.with_unit} in {cell.dates[0].name}" for cell in found]
        return Looked(in_words(texts), found) if found else None
    cell = candidates.standing_out(candidates.fits(dates[0] if dates else None))
    unnamed = asked & SUMS - (named - best.terms)
    return Looked(cell.with_unit, [cell]) if cell and unnamed <= cell.terms else None


def nearest_cells(question: str, spots: Sequence[Spot], document: str) -> tuple[list[Spot], Spot | None]:
    """Cells that the question names more loosely than `look_up` needs; and the one that may answer it."""
    asked, dates = subject(question), dates_in(question)
    if not _asks_for_an_amount(question) or _WHICH_YEAR.search(question) or len(dates) > 1:
        return [], None
    candidates = Cells(question, spots, document, NEARLY_NAMED)
    fits = candidates.fits(dates[0] if dates else None)
    # A word that is nowhere in the evidence, such as "budgeted", asks for a number that it may lack.
    is_known = (asked - VAGUE).issubset(term for spot in spots for term in spot.known)
    best = candidates.standing_out(fits) if is_known and not asked & SUMS & (MOST | LEAST) else None
    is_plain = best and (not asked & PERCENT or "%" in best.text or best.terms & PERCENT)
    # With so many other words in its name, the row is some part of what is asked for.
    is_whole = best and len(best.name_terms - asked) <= MOST_UNASKED
    return [cell for cell in fits if cell.value][:NEAREST], best if is_plain and is_whole else None


def asks_for_a_sum(question: str, sentence: str) -> bool:
    """Whether the question wants arithmetic that `sentence` does not say it has done."""
    wanted = subject(question) & (CHANGE | MEAN | ADDED | OTHER_SUMS) - subject(sentence)
    return bool(wanted) and not (wanted <= CHANGE and DIFFERENCE.cue.search(sentence))


def _asks_for_an_amount(question: str) -> bool:
    return _ASKS_AMOUNT.search(question) is not None and not asks_for_an_account(question)


def _limits(question: str) -> list[Amount]:
    return values_in(question[limit.end() :]) if (limit := _LIMIT.search(question)) else []


def _which_years(question: str, asked: Terms, cells: Sequence[Spot]) -> Looked | None:
    """The year with the highest or lowest number, or all that are past a limit."""
    most, limits = bool(asked & MOST), _limits(question)
    if (
        not cells
        or leaves_out(question)
        or len(limits) > 1
        or not are_comparable(cells)
        or most == bool(asked & LEAST)
        or asked & SUMS - MOST - LEAST
        or any(c.signed < 0 for c in cells)
    ):
        return None
    cells = sorted(cells, key=lambda cell: cell.signed, reverse=most)
    limit = limits[0].value if limits else cells[1].signed
    if limits and limits[0].scale and cells[0].scale:
        limit *= 10.0 ** (limits[0].scale - cells[0].scale)
    past = [cell for cell in cells if cell.signed != limit and (cell.signed > limit) == most]
    # Where every year is past the limit, the limit is likely to be in other units.
    if not 0 < len(past) < len(cells):
        return None
    years, numbers = [str(cell.dates[0].name) for cell in past], [cell.text for cell in past]
    return Looked(in_words(years), cells, f"{in_words(numbers)} against {cells[len(past)].text}.")


def _which_way(ways: re.Match[str], dates: Sequence[Date], candidates: Cells) -> Looked | None:
    """Whether a number rose or fell between two dates, or is a gain or a loss at one."""
    if ways["gain"] and ways["loss"]:
        cell = candidates.standing_out(candidates.fits(dates[0])) if len(dates) == 1 else None
        # Under "Net loss", a number may be positive or in brackets.
        if not (cell and cell.signed) or (cell.terms & _LOSS and not cell.terms & _GAIN):
            return None
        return Looked(ways["gain" if cell.signed > 0 else "loss"].capitalize(), [cell], f"It is {cell.text}.")
    cells = candidates.in_one_row(sorted(dates, key=Date.order))
    # "Was it higher or lower in 2023 than in 2024?" does not ask which way it went.
    if not (ways["rise"] and ways["fall"] and subject(ways[0]) <= CHANGE):
        return None
    if len(cells) != 2 or min(cell.signed for cell in cells) < 0 or cells[0].signed == cells[1].signed:
        return None
    word = ways["rise" if cells[1].signed > cells[0].signed else "fall"]
    return Looked(word.capitalize(), cells, f"From {cells[0].text} to {cells[1].text}.")


def _of_several(question: str, sums: Terms, adds: bool, cells: Sequence[Spot]) -> Looked | None:
    """The numbers of several rows or columns, or their sum, average or difference."""
    if not (sums or adds):
        is_column = cells[0].shares_column(cells[1])
        texts = [f"{cell.with_unit} ({cell.label if is_column else cell.header})" for cell in cells]
        return Looked(in_words(texts), cells)
    operation = _operation(question, sums)
    if operation is None or operation.percent or sums & CHANGE - subject("difference"):
        return None
    return _calculated(operation, sorted(cells, key=lambda cell: -cell.signed))


def _over_the_years(question: str, sums: Terms, dates: Sequence[Date], candidates: Cells) -> Looked | None:
    operation = _operation(question, sums)
    if operation is None:
        return None
    dates = sorted(dates, key=Date.order, reverse=True)
    if (
        operation.takes_many
        and len(dates) == 2
        and re.search(r"\d ?(?:to|through|-|–) ?\w|between", question)
    ):
        dates = [
            Date(year, dates[0].month, dates[0].named and year)
            for year in range(dates[0].year, dates[1].year - 1, -1)
        ]
    if not (cells := candidates.in_one_row(dates)):
        return None
    if operation is DIFFERENCE and _ASKS_SIZE.search(question) and "increas" not in question.lower():
        cells.sort(key=lambda cell: -cell.signed)
    beside = [cell for cell in candidates.ranked if cell.shares_row(cells[0]) and not cell.dates]
    return _calculated(operation, cells, beside)


def _calculated(operation: Operation, cells: Sequence[Spot], beside: Sequence[Spot] = ()) -> Looked | None:
    """Where a cell `beside` them states the result, it is rounded as there."""
    numbers = [cell.signed for cell in cells]
    if not are_comparable(cells):
        return None
    # Brackets mark costs as often as losses, so the direction of a change is then anybody's guess.
    if not operation.takes_many and (len(cells) > 2 or min(numbers) <= 0):
        return None
    unit = "%" if operation.percent else cells[0].unit
    if "%" in cells[0].text:
        operation = DIFFERENCE if operation.percent else operation
        unit = " percentage points" if operation is DIFFERENCE else "%"
    decimals = max(2, *(cell.value.decimals for cell in cells if cell.value))
    result = operation.work(numbers)
    decimals = next((c.value.decimals for c in beside if c.value and c.value.rounds(result)), decimals)
    text = re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{result:,.{decimals}f}") + unit
    return Looked(text, cells, f"{text} is {written(operation, numbers)}.")


def _operation(question: str, sums: Terms) -> Operation | None:
    changes = sums & (CHANGE | MOST | LEAST)
    if (
        sums & OTHER_SUMS
        or (changes and sums & (MEAN | ADDED))
        or re.search(r"(?i)\w{3}est\b(?<!interest)", question)
    ):
        return None
    if changes:
        return PERCENT_CHANGE if sums & PERCENT or "%" in question else DIFFERENCE
    return AVERAGE if sums & MEAN else None if sums & PERCENT else SUM
