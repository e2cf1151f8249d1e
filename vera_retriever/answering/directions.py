"""Whether a claim says that a number rose where it fell, or the other way round."""

import re
from collections.abc import Sequence

from vera_retriever.answering.amounts import Amount, is_negative, values_in
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import FALLS, RISES, clause_around, role_of, subject

_WAY = re.compile(rf"(?i)(?<!made )(?<!makes )\b(?:(?P<rise>{RISES})|{FALLS})\b")
_LEADS_ON = re.compile(r"(?<!up(?= to))(?: (?:by|about|\w+ly))?(?: \W?\d| from | to )")
"""After a word that is about these numbers, unlike "despite lower prices"."""
_CHANGES = subject("change growth increase variance")
_GAINS, _LOSSES = subject("gain profit income earnings"), subject("loss lost deficit negative")
_COSTS = subject("tax expense cost")


def way_of(text: str, amount: Amount) -> int:
    """1 or -1 if the amount is the size of a rise or a fall, as in "up 7%" and "a 7% decrease"; or else 0."""
    before = text[max(amount.start - 60, 0) : amount.start]
    between = r" (?:(?:by|of|about|approximately|roughly|nearly) ){0,2}\W?$"
    found = re.search(_WAY.pattern + between, before) or _WAY.match(text, amount.end + 1)
    return 0 if not found else 1 if found["rise"] else -1


def is_reversed(claim: str, amount: Amount, spot: Spot, stated: Amount) -> bool:
    """Whether the evidence's number is a fall where the claim's is a rise, or a loss where it is a profit."""
    if not spot.value:
        return way_of(claim, amount) * way_of(spot.text, stated) < 0
    said = subject(clause_around(claim, amount))
    is_a_loss = spot.row_terms & _LOSSES and spot.signed < 0
    if is_a_loss and said & _GAINS and not (said & (_LOSSES | _COSTS) or is_negative(claim, amount)):
        return True
    # Costs in brackets fall as their size rises, so only a percentage is taken at its sign.
    is_a_change = amount.percent and (spot.signed < 0 or (spot.row_terms | spot.column_terms) & _CHANGES)
    return bool(is_a_change) and way_of(claim, amount) * spot.signed < 0


def way_between(operands: Sequence[Spot]) -> int:
    """From the earlier of two dated cells to the later, if neither is negative."""
    if len(operands) != 2 or not all(spot.value and len(spot.dates) == 1 for spot in operands):
        return 0
    first, last = sorted(operands, key=lambda spot: spot.dates[0].order())
    if first.dates == last.dates or min(first.signed, last.signed) < 0:
        return 0
    return 1 if last.signed > first.signed else -1


def goes_against_its_numbers(claim: str) -> bool:
    """As "sales fell from 136 to 178" and "sales were 178, down 31% from 136" do."""
    ways = {bool(way["rise"]) for way in _WAY.finditer(claim) if _LEADS_ON.match(claim, way.end())}
    said = subject(claim)
    values = [value for value in values_in(claim) if not way_of(claim, value)]
    starts = [value for value in values if role_of(claim, value) == "from"]
    is_signed = (said & _GAINS and said & _LOSSES) or any(is_negative(claim, value) for value in values)
    if len(ways) != 1 or len(starts) != 1 or is_signed:
        return False
    ends = [value for value in values if value.percent == starts[0].percent and value not in starts]
    if len(ends) != 1 or role_of(claim, ends[0]) == "by":
        return False
    scale = starts[0].scale or ends[0].scale
    start, end = (value.value * 10 ** (value.scale or scale) for value in (*starts, *ends))
    return start != end and ways != {end > start}
