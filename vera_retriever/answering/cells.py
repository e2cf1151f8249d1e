"""The cells that a question names by their rows and columns."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

from vera_retriever.answering.dates import Date, dates_in
from vera_retriever.answering.spots import AROUND, PERIOD, Spot
from vera_retriever.answering.wording import subject
from vera_retriever.text.periods import months_in, quarters_in
from vera_retriever.text.statements import names_a_statement
from vera_retriever.text.words import Terms

ROW_NAMED, ENOUGH_WORDS = 0.76, 5
"""The share of a row's name that the question must have, or of a long name how many words."""
QUESTION_MET = 0.79
"""The share of the question that the cell's names, and what is around its table, must have."""
UNMET = 0.75
"""What each word of the question costs a cell that has no account of it."""
LEAD = 0.25
"""By which the cell must fit better than any with another value."""

MOST = subject("higher highest larger largest greater greatest bigger biggest more most above over exceed")
LEAST = subject("lower lowest smaller smallest less least below under")
CHANGE = subject("change difference increase decrease grow growth rise fall drop decline")
PERCENT = subject("percentage percent")
MEAN, ADDED, TOTAL = subject("average mean"), subject("sum combined together"), subject("total")
OTHER_SUMS = subject("ratio proportion fluctuation")
SUMS = (MOST | LEAST | CHANGE | PERCENT | MEAN | ADDED | OTHER_SUMS) - subject("over under")
VAGUE = (
    TOTAL
    | PERIOD
    | subject("large big high long level size s same annual balance figure information over under")
    | subject("give show tell list earn receive incur spend spent pay paid recognize recognise provide")
    | subject("generate hold held make made experience see stand stood come came")
)
"""Words that ask for a number without saying which."""

_OWNER = re.compile(r"\b((?:[A-Z&][\w.,]* ){0,5}[\w.]+)['’]s\b")
_PER, _WITHOUT = subject("per"), subject("without")
_QUALIFIERS = _PER | subject("before after excluding adjusted")
"""With one of these, a row is another figure than the question's."""
_PAID, _RECEIVED = subject("pay paid spend spent incur"), subject("receive earn")
_OUTGOING, _INCOMING = subject("expense cost paid payment"), subject("income revenue received earned")
_SHARES = PERCENT | subject("margin rate ratio share proportion yield growth return")
_WHOLE = subject("consolidated total overview summary reconciliation segment")
_ACCRUED = subject("tax interest dividend")


class Cells:
    """Those whose rows have at least the share `named` of their names in the question, best first."""

    def __init__(self, question: str, spots: Sequence[Spot], document: str, named: float = ROW_NAMED) -> None:
        """`document` is the title and file name."""
        self._asked, self._named = subject(question), named
        # "Acme's interest expense" is no nearer to "Acme Capital interest expense" for naming the firm.
        self._document = subject(document)
        owners = subject(" ".join(_OWNER.findall(question))) & self._document
        self._weights = dict.fromkeys(self._asked - owners, 1.0)
        self._months, self._quarters = months_in(question), quarters_in(question)
        # With no word on its length, a year is the whole of it.
        self._is_yearly = not (self._months or any(date.month for date in dates_in(question)))
        cells = (s for s in spots if s.cell and s.column and (s.value or not re.search(r"\w{3}", s.text)))
        # A second header among the rows holds no values.
        self._fit = {c: self._fit_of(c) for c in cells if c.text != c.header and self._is_named(c)}
        if not (self._asked & _SHARES or "%" in question):
            for share in self._mere_shares():
                del self._fit[share]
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
        # Another cell that has a word of the question which this one lacks may be the one that is meant.
        unmet = self._asked - best.known - SUMS
        columns = (cell for cell in fits if cell.shares_row(best) and cell.column_terms & unmet)
        rows = (cell for cell in fits if cell.row_terms & unmet - VAGUE and fits[cell] > fits[best] - 1.5)
        rivals = (cell for cell in chain(columns, rows) if cell.text != best.text)
        return best if len(close) == 1 and not any(rivals) else None

    def in_one_row(self, dates: Sequence[Date]) -> list[Spot]:
        """A cell for each date, all under the same names; or none."""
        dated = ({cell: fit for cell, fit in self.fits(date).items() if cell.dates} for date in dates)
        cells = list(filter(None, map(self.standing_out, dated)))
        is_series = len({(cell.row_terms, cell.rank) for cell in cells}) == 1
        return cells if is_series and len(set(cells)) == len(dates) > 1 else []

    def side_by_side(self, question: str, date: Date | None) -> list[Spot]:
        """In one row or column, a cell for each of the names that the question joins by "and"; or none."""
        fits, parts = self.fits(date), [subject(part) for part in re.split(r",? and |, ", question)]
        if not (best := next(iter(fits), None)) or " and " not in question:
            return []
        for line in (best.shares_row, best.shares_column):
            cells = [cell for cell in fits if line(cell) and cell.value and cell.dates == best.dates]
            common = frozenset.intersection(*(cell.terms for cell in cells)) if cells else frozenset()
            owns = {cell: (cell.row_terms | cell.column_terms) & self._asked - common for cell in cells}
            chosen = [next((c for c in cells if owns[c] and owns[c] <= part), None) for part in parts]
            found = list(dict.fromkeys(filter(None, chosen)))
            # "Assets and liabilities" may be the name of one row.
            if len(found) > 1 and best in found and all(owns[c] - best.known for c in found if c is not best):
                return found
        return []

    def _mere_shares(self) -> list[Spot]:
        """After a sum and under its date, a percentage is only its share of something."""
        sums = {(c.rank, c.row, c.column + 1, *c.dates) for c in self._fit if c.value and not c.value.percent}
        shares = (c for c in self._fit if "%" in c.text and (c.rank, c.row, c.column, *c.dates) in sums)
        return [c for c in shares if c.dates and not c.column_terms & self._asked - PERIOD]

    def _fit_of(self, cell: Spot) -> float:
        """A part of "Revenue" is revenue too, and a word that nothing explains counts against a cell."""
        inherited = self._asked & cell.known - cell.terms - cell.around
        unmet = self._asked - cell.known - SUMS - VAGUE
        fit = cell.fit(self._weights) - bool(
            self._is_yearly and cell.dates and (cell.period.months or 12) < 12
        )
        # Segments and notes repeat the main statements' lines for their own parts.
        fit += LEAD * names_a_statement(cell.evidence.section.rpartition(" > ")[2])
        return fit + AROUND * len(inherited) - UNMET * len(unmet) + cell.evidence.score / 2

    def _goes_the_other_way(self, cell: Spot) -> bool:
        """Rent that is received is no expense, and the tax that is paid is not the year's charge."""
        asked, known = self._asked, cell.known
        if asked & _RECEIVED - cell.terms and known & _OUTGOING:
            return not cell.terms & _INCOMING
        if asked & _PAID - known:
            return bool(asked & _ACCRUED or (cell.terms & _INCOMING and not known & _OUTGOING))
        return False

    def _is_for_another_period(self, cell: Spot) -> bool:
        months, quarter, _ = cell.period
        if self._quarters and quarter:
            return quarter not in self._quarters
        return bool(self._months and months and self._months != months)

    def _is_for_a_segment(self, cell: Spot) -> bool:
        """Under "Segment results > Ferries", a total is not the firm's, unless the question names ferries."""
        headings = cell.evidence.section.split(" > ")
        parts = (subject(below) for above, below in pairwise(headings) if re.search(r"(?i)\bsegment", above))
        own = next(parts, frozenset()) - self._document
        return (
            bool(own)
            and own.isdisjoint(self._asked | _WHOLE)
            and not self._asked & cell.column_terms - PERIOD
        )

    def _is_named(self, cell: Spot) -> bool:
        name = cell.name_terms - TOTAL
        if cell.row_terms & PERCENT and not self._asked & PERCENT and "%" in cell.label[:1]:
            return False
        is_cents = cell.value and cell.value.decimals > 1
        qualifiers = name & _QUALIFIERS | (cell.group_terms & _PER if is_cents else frozenset())
        qualifiers |= cell.row_terms & _WITHOUT
        if qualifiers - self._asked or self._goes_the_other_way(cell) or self._is_for_another_period(cell):
            return False
        if self._is_for_a_segment(cell):
            return False
        if name:
            return len(name & self._asked) >= min(self._named * len(name), ENOUGH_WORDS)
        return bool((cell.column_terms | cell.group_terms | cell.around) & self._asked and cell.label)


def meet(wanted: Terms, *cells: Spot) -> bool:
    """Whether the cells' names, and what is around them, have nearly all of `wanted`."""
    unmet = wanted.difference(*(cell.known for cell in cells))
    return len(unmet) <= (1 - QUESTION_MET) * len(wanted)
