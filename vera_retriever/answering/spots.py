"""Evidence cut into what a claim can rest on: sentences, and cells with their row's and column's names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from vera_retriever.answering.amounts import Amount, amounts_in, is_negative, values_in
from vera_retriever.answering.calendars import Calendar, Period
from vera_retriever.answering.dates import Date, agree, dates_in
from vera_retriever.answering.scales import Labelled
from vera_retriever.answering.totals import plain_sums, totals_of
from vera_retriever.answering.wording import subject
from vera_retriever.evidence.results import Evidence
from vera_retriever.evidence.tables import Table, TableCell, TableRow
from vera_retriever.text.periods import quarter_names
from vera_retriever.text.sentences import sentence_starts
from vera_retriever.text.statements import without_asides
from vera_retriever.text.words import Terms

Weights = Mapping[str, float]
"""How much each stem of a question or claim counts."""

AROUND = 0.5
"""What a word counts for when it is only in the title, section or paragraph."""
UNASKED = 0.3
"""What each other word of a row's or column's name costs: "Profit" fits better than "Profit per share"."""

PERIOD = subject("three six nine twelve months weeks")
_WEEKS = subject("13 14 26 39 52 53 thirteen")
_ENDS_IN_NUMBERS = re.compile(r"\d[)%]*(?: [-–—%$€£]| NM)* [-−($€£]*\d[\d,.]*(?<![,.])[)% ]*$")
_UNITS = subject("thousands millions billions dollars usd eur gbp k m bn 000 except unaudited")


@dataclass(frozen=True, eq=False)
class Spot:
    text: str
    evidence: Evidence
    """The passage that was found or, if the spot is only near it, the whole paragraph or table."""
    rank: int
    around: Terms
    cell: TableCell | None = None
    label: str = ""
    group: str = ""
    header: str = ""
    units: str = ""
    row: int = 0
    column: int = 0
    table_dates: Sequence[Date] = ()
    """The one date, if any, that its table's title or corner gives to all of it."""
    total: str = ""
    """The name of the row that this one's adds up to."""
    is_share: bool = False
    """Whether that is a sum of like things. Revenue is part of a profit's sum, and is no profit."""
    is_total: bool = False
    period: Period = Period()  # noqa: RUF009

    @cached_property
    def amounts(self) -> list[Amount]:
        return amounts_in(self.text)

    @cached_property
    def value(self) -> Amount | None:
        """Of a cell that holds one number and hardly anything else."""
        is_plain = self.cell and len(self.amounts) == 1 and not re.search(r"[^\W\d]{4}", self._but_amount)
        return self.amounts[0] if is_plain else None

    @property
    def signed(self) -> float:
        assert self.value
        return -self.value.value if is_negative(self.text, self.value) else self.value.value

    @cached_property
    def values(self) -> list[Amount]:
        return self.amounts if self.cell else values_in(self.text)

    @cached_property
    def dates(self) -> list[Date]:
        """Those that it is about."""
        texts = (self.label, self.group) if self.cell else (self.text,)
        found = (self.period.dates(self.header), *map(dates_in, texts))
        return next(filter(None, found), list(self.table_dates))

    @cached_property
    def scale(self) -> int | None:
        """The power of ten that a cell's table gives it, if it says."""
        return self._labelled.scale

    @property
    def unit(self) -> str:
        return self._labelled.scale_name if self.value and not self.value.scale else ""

    @property
    def _labelled(self) -> Labelled:
        heading, is_summed = self.evidence.section.rpartition(" > ")[2], bool(self.total or self.is_total)
        return Labelled(self.text, self.label, self.header, self.group, self.units, heading, is_summed)

    @property
    def with_unit(self) -> str:
        return " ".join(self.text.split()) + self.unit

    @cached_property
    def row_terms(self) -> Terms:
        return subject(self.label.replace("%", " percentage ")) - _UNITS

    @cached_property
    def name_terms(self) -> Terms:
        """Of its row, less what a question would leave out."""
        return subject(without_asides(self.label)) & self.row_terms or self.row_terms

    @cached_property
    def column_terms(self) -> Terms:
        return subject(self.header.replace("%", " percentage ")) - _UNITS

    @cached_property
    def group_terms(self) -> Terms:
        return subject(self.group)

    @cached_property
    def terms(self) -> Terms:
        own = subject(self.text) if self.value is None else frozenset()
        quarter = subject(quarter_names(self.period.quarter)) if self.period.quarter else frozenset()
        return own | quarter | self.row_terms | self.column_terms | self.group_terms

    @cached_property
    def known(self) -> Terms:
        """All the words that say what it is."""
        return self.terms | self.around | subject(self.total * self.is_share)

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.label, self.header]))

    @property
    def row_key(self) -> tuple[int, int]:
        return self.rank, self.row

    def shares_row(self, other: Spot) -> bool:
        return self.row_key == other.row_key

    def shares_column(self, other: Spot) -> bool:
        return (self.rank, self.column) == (other.rank, other.column)

    def is_about(self, dates: Sequence[Date]) -> bool:
        return agree(self.dates, dates)

    def covers(self, weights: Weights) -> float:
        return sum(w * (1 if t in self.terms else AROUND * (t in self.around)) for t, w in weights.items())

    def relevance(self, weights: Weights) -> float:
        """Shared words count for more in a passage that the search ranked high."""
        return self.covers(weights) * (0.5 + self.evidence.score)

    def fit(self, weights: Weights) -> float:
        """How well a cell's names, or a sentence's words, match."""
        asked, length = weights.keys(), PERIOD | _WEEKS if self.period.months else PERIOD
        unasked = len(self.row_terms - asked) + len(self.column_terms - asked - length)
        grouped = sum(weights.get(term, 0) for term in self.group_terms - self.row_terms - self.column_terms)
        return self.covers(weights) - UNASKED * unasked - 0.1 * grouped

    @property
    def measure(self) -> tuple[object, ...]:
        """What the cell and its names say of its unit, but for a currency sign, which few rows repeat."""
        assert self.value
        words = re.sub(r"[\W\d]", "", self._but_amount).casefold()
        return words, self.value.scale, self.value.percent, self.scale

    @property
    def _but_amount(self) -> str:
        return self.text.replace(self.amounts[0].text, "")


def are_comparable(cells: Sequence[Spot]) -> bool:
    """Whether their numbers count the same thing: 900 million is not more than 1.2 billion."""
    currencies = {sign for cell in cells for sign in re.findall("[$€£¥]", cell.text)}
    return len({cell.measure for cell in cells}) < 2 and len(currencies) < 2


@dataclass(frozen=True)
class Looked:
    """An answer from a table."""

    text: str
    cells: Sequence[Spot]
    reason: str = ""


def scoring_at_least(least: float, spots: Sequence[Spot]) -> list[Spot]:
    """With the rest of their paragraphs and tables."""
    ranks = {spot.rank for spot in spots if spot.evidence.score >= least}
    return [spot for spot in spots if spot.rank in ranks]


def spots_of(evidence: Sequence[Evidence], calendars: Mapping[str, Calendar]) -> list[Spot]:
    """Those of each passage and of the rest of its paragraph or table, once each."""
    spots: dict[object, Spot] = {}
    wholes = [passage.expand() for passage in evidence]
    for passages in (evidence, wholes):
        for rank, (passage, whole) in enumerate(zip(passages, wholes, strict=True)):
            # Passages from one table share a rank, which makes their cells neighbours.
            first = next(n for n, other in enumerate(wholes) if other.text == whole.text and n <= rank)
            if passage.table:
                found = _cells(passage, whole, first, calendars[passage.document_id])
            else:
                found = _sentences(passage, whole, first)
            for spot in found:
                spots.setdefault(
                    (passage.document_id, spot.cell or (whole.page, spot.text), spot.column), spot
                )
    return list(spots.values())


def _sentences(passage: Evidence, whole: Evidence, rank: int) -> Iterator[Spot]:
    around, text = subject(whole.in_context), passage.text
    if passage is whole:
        # A clause may hold a table. Read as prose, its rows would support a number from any column.
        text = "\n".join(line for line in text.splitlines() if not _ENDS_IN_NUMBERS.search(line[-80:]))
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        if sentence := text[start:end].strip():
            yield Spot(sentence, passage, rank, around)


def _cells(passage: Evidence, whole: Evidence, rank: int, calendar: Calendar) -> Iterator[Spot]:
    table: Table | None = passage.table
    assert table
    corner = table.columns[0] if table.columns else ""
    around = subject(f"{passage.title} {passage.section} {table.title} {table.units} {corner}")
    rows = whole.table.rows if whole.table else ()
    places, totals = {row: n for n, row in enumerate(rows)}, totals_of(rows)
    sums = plain_sums(rows, totals)
    units = " | ".join([table.units, table.title, *table.columns])
    dates = dates_in(corner) or dates_in(table.title)
    dated, periods = dates if len(dates) == 1 else [], calendar.periods(table.columns)
    # A second header among the rows, such as "Number of shares | 2024 | 2023", ends the first one's units.
    again = next((n for n, row in enumerate(rows) if _repeats_header(row, table)), len(rows))
    for row in table.rows:
        place = places.get(row, hash(row))
        # A row is named by its first cell, and by those after it that hold words and no number.
        names = [row.cells[0], *takewhile(lambda cell: not amounts_in(cell.text), row.cells[1:])]
        for column, (cell, header) in enumerate(zip(row.cells, table.columns, strict=False)):
            if cell.text.strip():
                others = [other for other in names if other is not cell] or row.cells[1:] * (column == 0)
                label = " ".join(other.text for other in others).strip()
                yield Spot(
                    cell.text,
                    passage,
                    rank,
                    around,
                    cell,
                    label,
                    row.group,
                    header,
                    rows[again].cells[0].text if again < place < len(rows) else units,
                    place,
                    column,
                    dated,
                    rows[totals[place]].cells[0].text if place in totals else "",
                    totals.get(place) in sums,
                    place in totals.values(),
                    periods[column],
                )


def _repeats_header(row: TableRow, table: Table) -> bool:
    below = zip(row.cells[1:], table.columns[1:], strict=False)
    return len(row.cells) > 1 and all(dates_in(cell.text) and cell.text in header for cell, header in below)
