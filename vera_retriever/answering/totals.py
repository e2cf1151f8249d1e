"""Which rows of a table add up to which, found from the numbers alone."""

from collections.abc import Mapping, Sequence

from vera_retriever.answering.amounts import amounts_in, is_negative
from vera_retriever.evidence.tables import TableRow

MOST_PARTS = 30
SMALL_DEDUCTION = 0.1
"""Such as the eliminations among segments."""

Numbers = dict[int, tuple[float, float]]
"""For each column, a row's number and how far rounding may have moved it."""


def totals_of(rows: Sequence[TableRow]) -> dict[int, int]:
    """For each row that is part of a sum, the row of that sum. A subtotal stands for its parts."""
    numbers = [_numbers(row) for row in rows]
    totals: dict[int, int] = {}
    loose: list[int] = []
    for place in (place for place in range(len(rows)) if numbers[place]):
        runs = (loose[-count:] for count in range(2, min(len(loose), MOST_PARTS) + 1))
        parts = next((run for run in runs if _adds_up([numbers[n] for n in run], numbers[place])), [])
        totals |= dict.fromkeys(parts, place)
        loose[len(loose) - len(parts) :] = [place]
    return totals


def plain_sums(rows: Sequence[TableRow], totals: Mapping[int, int]) -> set[int]:
    """Those of the totals from which nothing large is taken away."""
    mixed = {
        total
        for part, total in totals.items()
        for (own, _), (whole, _) in [(next(iter(_numbers(rows[n]).values())) for n in (part, total))]
        if own * whole < 0 and abs(own) > SMALL_DEDUCTION * abs(whole)
    }
    return set(totals.values()) - mixed


def _numbers(row: TableRow) -> Numbers:
    found = ((column, cell.text, amounts_in(cell.text)) for column, cell in enumerate(row.cells) if column)
    return {
        column: (amounts[0].value * (-1) ** is_negative(text, amounts[0]), 10.0 ** -amounts[0].decimals)
        for column, text, amounts in found
        if amounts
    }


def _adds_up(parts: Sequence[Numbers], total: Numbers) -> bool:
    """In most columns, since one of rates or changes does not. Small numbers would add up by chance."""
    agreeing = sum(
        abs(sum(part.get(column, (0, 0))[0] for part in parts) - value) <= 1.01 * step < abs(value) / 20
        for column, (value, step) in total.items()
    )
    return 2 * agreeing > len(total)
