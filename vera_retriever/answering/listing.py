"""Answers that are the names of a table's rows or columns: which there are, and which pass a mark."""

import re
from collections.abc import Sequence

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.cells import LEAST, MOST, SUMS, TOTAL, VAGUE, meet
from vera_retriever.answering.dates import dates_in
from vera_retriever.answering.spots import Looked, Spot, are_comparable
from vera_retriever.answering.wording import leaves_out, names_an_extreme, subject
from vera_retriever.text.words import Terms

MOST_NAMES = 12

_KINDS = subject("component item type kind category part element class segment breakdown different")
_WHOLE = TOTAL | subject("subtotal consolidated group all overall worldwide")
_MADE_OF = subject("consist comprise compose include constitute make up")
_ASKS_NAMES = re.compile(r"(?i)\b(?:what|which) (?:are|were)\b|^(?:what|which|list|name) (?!is\b|was\b)")
_ASKS_YEARS = re.compile(r"(?i)\b(?:which|what)(?: (?:are|were) the)?(?: \w+)? years\b")
_SHOWN = re.compile(r"(?i)\b(?:table|information|data|given|shown|provided|listed|included|presented)\b")
_WHICH = re.compile(r"(?i)\bwhich (?:of the )?((?:[\w-]+ ){1,3}?)(?:had|has|have|was|is|\w+ed|paid|holds?)\b")


def list_names(question: str, spots: Sequence[Spot], wanted: Terms) -> Looked | None:
    """`wanted` are the words of the question that a table must account for."""
    cells, asked = [spot for spot in spots if spot.value and spot.column and spot.label], subject(question)
    if not cells or leaves_out(question):
        return None
    if names_an_extreme(question) and (which := _WHICH.search(question)):
        return _extreme_row(question, cells, wanted - subject(which[1]), subject(which[1]))
    if asked & SUMS - frozenset().union(*(cell.known for cell in cells)) or values_in(question):
        return None
    if _ASKS_YEARS.search(question):
        # "In which years was there a loss?" asks about the numbers, not the columns.
        return (
            _years(cells, wanted - subject("data present include cover")) if _SHOWN.search(question) else None
        )
    is_plural = _ASKS_NAMES.search(question) and asked & (_KINDS | _MADE_OF)
    return _parts(cells, wanted - _KINDS - _MADE_OF, asked) if is_plural else None


def in_words(names: Sequence[str]) -> str:
    between = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [between.join(names[:-1]), names[-1]]))


def _years(cells: Sequence[Spot], wanted: Terms) -> Looked | None:
    best = max(cells, key=lambda cell: (len(wanted & cell.known), cell.evidence.score))
    dated = {date.year: c for c in cells if c.rank == best.rank for date in dates_in(c.header)}
    # With no subject, only one table can be meant.
    is_meant = meet(wanted, best) if wanted else len({cell.rank for cell in cells}) == 1
    return Looked(in_words(list(map(str, dated))), list(dated.values())) if is_meant and dated else None


def _parts(cells: Sequence[Spot], wanted: Terms, asked: Terms) -> Looked | None:
    """The rows that add up to the one that is named. Only a sum shows that none is missing."""
    sums: dict[tuple[int, str], dict[int, Spot]] = {}
    for cell in sorted(cells, key=lambda cell: cell.row):
        if cell.total:
            sums.setdefault((cell.rank, cell.total), {}).setdefault(cell.row, cell)
    fitting = []
    for (_, total), rows in sums.items():
        parts = list(rows.values())
        own, group = subject(total) - VAGUE, frozenset.intersection(*(part.group_terms for part in parts))
        # A bare "Total" is named by its table.
        is_named = any(name and 2 * len(name & asked) >= len(name) for name in (own, group)) or not own
        if wanted and is_named and wanted <= own | group | parts[0].around:
            fitting.append((len(own - asked) - len((own | group) & asked), parts))
    fitting.sort(key=lambda pair: pair[0])
    if not fitting or not 1 < len(parts := fitting[0][1]) <= MOST_NAMES:
        return None
    if len(fitting) > 1 and fitting[0][0] == fitting[1][0]:
        return None
    return Looked(in_words([_name(cell) for cell in parts]), parts)


def _extreme_row(question: str, cells: Sequence[Spot], wanted: Terms, kind: Terms) -> Looked | None:
    """The row with the largest or smallest number in the one column that the question leaves."""
    asked, dates = subject(question), dates_in(question)
    cells = [c for c in cells if c.is_about(dates) and not c.row_terms & _WHOLE and (c.dates or not dates)]
    columns: dict[tuple[int, int], list[Spot]] = {}
    for cell in cells:
        # The rows must be of the kind that is asked for, and all be measured by what is asked.
        if kind & cell.known and not (wanted & cell.row_terms - kind) and meet(wanted, cell):
            columns.setdefault((cell.rank, cell.column), []).append(cell)
    named = {key: len(column[0].column_terms & asked) for key, column in columns.items()}
    best = [columns[key] for key in columns if named[key] == max(named.values())]
    most = bool(asked & MOST)
    if len(best) != 1 or most == bool(asked & LEAST) or asked & SUMS - MOST - LEAST - best[0][0].column_terms:
        return None
    column = sorted(best[0], key=lambda cell: cell.signed, reverse=most)
    if (
        len(column) < 2
        or len(dates) > 1
        or not are_comparable(column)
        or column[0].signed == column[1].signed
    ):
        return None
    # A row that is about the sum of others may be their total, or may be so by chance.
    rest = sum(cell.signed for cell in column[1:])
    is_whole = column[0].is_total or (len(column) > 2 and abs(column[0].signed - rest) < 0.03 * rest)
    if is_whole or min(cell.signed for cell in column) < 0:
        return None
    return Looked(_name(column[0]), column, f"{column[0].text} against {column[1].text}.")


def _name(cell: Spot) -> str:
    """Without the marks of its footnotes."""
    return re.sub(r"(?: ?\((?:\d|[a-z])\))+$", "", cell.label)
