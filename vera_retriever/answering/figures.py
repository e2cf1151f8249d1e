"""Whether the evidence gives a claim's number: with its unit, for its year, and under its header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from vera_retriever.answering.amounts import Amount, is_negative, values_in
from vera_retriever.answering.arithmetic import outcomes, written
from vera_retriever.answering.dates import Date, agree, dates_in
from vera_retriever.answering.directions import is_reversed, way_between, way_of
from vera_retriever.answering.spots import Spot, Weights
from vera_retriever.answering.wording import (
    clause_around,
    compares,
    dates_of,
    makes_a_comparison,
    role_of,
    set_against,
    subject,
    words_of,
)
from vera_retriever.text.periods import quarter_names, quarters_in
from vera_retriever.text.words import Terms

CLEARLY_BETTER = 0.25
"""By which a neighbouring cell must fit better, for a value to count as taken from the wrong cell."""
FAR_BETTER = 1.5
RELEVANT_FROM = 0.55
"""The share of the best spot's relevance that another spot needs."""
IN_DOUBT_FROM = 0.5
"""The same share, from which words alone do not settle where a claim belongs."""
MOST_VALUES = 12
"""A sentence with more numbers is a table that was read as prose, in which none has a place."""
OPERANDS = 6

_PERIODS = "second minute hour day week month quarter year".split()
_CURRENCIES = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£"}
_TOTAL = subject("total")
_RANGE = re.compile(r" ?(?:[-–]|to|and|or) ?\W?\d")
_ROUGHLY = re.compile(r"(?i)(?:about|around|roughly|approximately|nearly|almost|some|~)\W*$")
_CURRENCY = re.compile(r"([$€£¥₹]|USD|EUR|GBP)[\s(]*$")


@dataclass(frozen=True)
class Figure:
    """A number in a claim, and what the claim and the question say it is."""

    amount: Amount
    claim: str
    weights: Weights
    dates: Sequence[Date]


@dataclass(frozen=True)
class Grounds:
    spots: Sequence[Spot]
    holds: bool
    words: str = ""
    """Those of the first spot that matter."""
    reason: str = ""
    number: float = 0.0
    rivals: Sequence[Grounds] = ()
    """Other places that would do about as well."""


def find_figure(figure: Figure, spots: Sequence[Spot]) -> Grounds:
    stating = [(spot, amount) for spot in spots for amount in spot.amounts if _same(figure, amount, spot)]
    stating = [pair for pair in stating if len(pair[0].values) <= MOST_VALUES] or stating
    stating.sort(key=lambda pair: -pair[0].fit(figure.weights) * (0.5 + pair[0].evidence.score))
    dated = (spot for spot in spots if spot.is_about(figure.dates))
    least = RELEVANT_FROM * max((spot.relevance(figure.weights) for spot in dated), default=0.0)
    refused, holding = None, []
    for spot, amount in stating:
        if objection := _objection(figure, spot, amount, spots, least):
            refused = refused or Grounds([spot], False, amount.text, f"{figure.amount.text} {objection}.")
        else:
            holding.append(
                Grounds([spot], True, amount.text, number=spot.signed if spot.value else amount.value)
            )
    if holding:
        return first_of(holding, figure.weights)
    return refused or Grounds([], False, reason=f"{figure.amount.text} is not in the evidence.")


def first_of(places: Sequence[Grounds], weights: Weights) -> Grounds:
    """With those of the others as its rivals that are nearly as relevant."""
    first, *others = places
    least = IN_DOUBT_FROM * first.spots[0].relevance(weights)
    return replace(first, rivals=[other for other in others if other.spots[0].relevance(weights) >= least])


def derive(figure: Figure, question: str, spots: Sequence[Spot], known: Sequence[Grounds]) -> Grounds | None:
    """The figure by arithmetic: on numbers that the answer has given, or on those that fit its words best."""
    amount = figure.amount
    given = [(grounds.spots[0], grounds.number) for grounds in known[-OPERANDS:]]
    for group in (given, *_operands(figure, spots)):
        for chosen in (*permutations(group, 2), *([group] if len(group) > 2 else [])):
            numbers = [number for _, number in chosen]
            first = chosen[0][0]
            scale = first.scale or next((a.scale for a in first.amounts if a.value == abs(numbers[0])), 0)
            # "Total change" asks for no sum where it is the name of a column.
            cues = [word for word in f"{question} {figure.claim}".split() if not _names(word, first)]
            for operation, result in outcomes(" ".join(cues), numbers):
                if amount.scale and scale and not operation.percent:
                    result *= 10.0 ** (scale - amount.scale)
                precise = (
                    amount.value >= 10 or amount.decimals or abs(result) == amount.value or operation.percent
                )
                if (
                    amount.rounds(result)
                    and precise
                    and way_of(figure.claim, amount) * way_between([spot for spot, _ in chosen]) >= 0
                    and (amount.percent or not operation.percent or amount.decimals)
                ):
                    reason = f"{amount.text} is {written(operation, numbers)}."
                    return Grounds([spot for spot, _ in chosen], True, "", reason, result)
    return None


def _operands(figure: Figure, spots: Sequence[Spot]) -> Iterator[list[tuple[Spot, float]]]:
    """The best row, the best cells of the best column, and the best sentence."""
    ranked = sorted(spots, key=lambda spot: -spot.fit(figure.weights))
    cells = [s for s in ranked if s.value and s.terms & figure.weights.keys()]
    fitting = [cell for cell in cells if cell.is_about(figure.dates)]
    if best := next((cell for cell in fitting if figure.dates and cell.dates), next(iter(fitting), None)):
        row = [s for s in cells if s.shares_row(best)]
        column = [s for s in cells if s.shares_column(best)]
        # "The change in 2019" is from the year before, and "from 2017 to 2019" takes in 2018.
        years = {date.year for date in figure.dates}
        span = [Date(y) for y in range(min(years) - (len(years) == 1), max(years) + 1)] if years else []
        for group, dates in ((row, figure.dates), (row, span), (column[:3], span)):
            dated = [s for s in group if s.dates and s.is_about(dates)] or group
            yield [(s, s.signed) for s in dated[:OPERANDS]]
            yield [(s, abs(s.signed)) for s in dated[:OPERANDS]]
    sentence = next((spot for spot in ranked if not spot.cell and len(spot.values) > 1), None)
    if sentence and sentence.covers(figure.weights) >= RELEVANT_FROM * ranked[0].covers(figure.weights):
        for unit in dict.fromkeys(_unit(sentence.text, value) for value in sentence.values):
            yield [(sentence, v.value) for v in sentence.values if _unit(sentence.text, v) == unit][:OPERANDS]


def _names(word: str, spot: Spot) -> bool:
    return bool(subject(word) & spot.column_terms)


def _same(figure: Figure, stated: Amount, spot: Spot) -> bool:
    amount = figure.amount
    scale = stated.scale or spot.scale
    value = stated.value * 10.0 ** (scale - amount.scale) if scale and amount.scale else stated.value
    if abs(value - amount.value) < 1e-9 or (scale and abs(value * 10**scale - amount.value) < 1e-6):
        return True
    digits = len(f"{amount.value:.{amount.decimals}f}".replace(".", "").lstrip("0"))
    rescaled = value != stated.value and digits > 1
    return amount.rounds(value) and (
        digits > 2 or rescaled or bool(_ROUGHLY.search(figure.claim[: amount.start]))
    )


def _objection(figure: Figure, spot: Spot, stated: Amount, spots: Sequence[Spot], least: float) -> str:
    amount = figure.amount
    if amount.negative and not is_negative(spot.text, stated) and spot.cell:
        return "is not negative in the evidence"
    ours, theirs = _unit(figure.claim, amount), _unit(spot.text, stated)
    # A cell's unit may stand in its header, and a range's after its other end.
    is_bare = not theirs and not spot.cell and not _RANGE.match(spot.text, stated.end)
    if ours and ours != theirs and (theirs or (is_bare and not stated.scale)):
        return "has another unit in the evidence"
    dates = spot.dates if spot.cell else dates_of(spot.text, stated, spot.values)
    if not agree(figure.dates, dates):
        return f'stands under "{spot.name}"' if spot.cell else "is given for another date"
    if _is_for_the_compared_date(figure, set_against(spot.text, stated, spot.values)):
        return "is given for another date"
    if is_reversed(figure.claim, amount, spot, stated):
        return "goes the other way in the evidence"
    if spot.value and (cell := _better_cell(figure, spot, spots)):
        return f'stands under "{spot.name}"; "{cell.name}" has {cell.text}'
    # So many digits, for that date, are no coincidence, whatever the words around them.
    is_telling = (
        figure.dates and not spot.cell and len(dates) == 1 and stated.value > 999 and not stated.scale
    )
    if (spot.relevance(figure.weights) < least and not is_telling) or _has_better_number(
        figure, spot, stated
    ):
        return "is about something else in the evidence"
    return ""


def _is_for_the_compared_date(figure: Figure, clause: str) -> bool:
    """Unless the claim makes the comparison too, or is about another quarter of that year."""
    if not (figure.dates and (dates := dates_in(clause))) or makes_a_comparison(figure.claim):
        return False
    names = subject(" ".join(map(quarter_names, quarters_in(clause)))) - subject("quarter Q")
    return bool(not names or names & figure.weights.keys()) and all(agree([d], dates) for d in figure.dates)


def _better_cell(figure: Figure, spot: Spot, spots: Sequence[Spot]) -> Spot | None:
    weights = figure.weights
    matched = spot.terms & weights.keys() - _TOTAL

    def is_better(rival: Spot) -> bool:
        dated = bool(figure.dates and rival.dates) and not spot.dates and rival.row == spot.row
        lead = rival.fit(weights) + dated - spot.fit(weights)
        beside = rival.row == spot.row or rival.column == spot.column
        # Where each has a word that the other lacks, only a wide lead decides.
        return lead > CLEARLY_BETTER if matched <= rival.terms else beside and lead > FAR_BETTER

    rivals = [s for s in spots if s.value and s.column and s.rank == spot.rank and s.is_about(figure.dates)]
    rivals = [s for s in rivals if abs(s.signed) != abs(spot.signed) and is_better(s)]
    rivals = [s for s in rivals if not _is_apart(figure, spot, s)]
    return max(rivals, key=lambda rival: rival.fit(weights), default=None)


def _is_apart(figure: Figure, spot: Spot, rival: Spot) -> bool:
    """A cell is not meant if the claim gives it too, under its own name, or it is another kind of number."""
    assert rival.value
    claim, amount, values = figure.claim, figure.amount, values_in(figure.claim)
    own = words_of(claim, amount, values)
    given = (value for value in values if _same(replace(figure, amount=value), rival.value, rival))
    if any(v.percent != amount.percent or rival.row_terms & words_of(claim, v, values) - own for v in given):
        return True
    # A bare number may be of the wrong kind, or have lost its sign.
    is_sure_of_its_kind = len(claim.split()) > 2 * len(values) and (
        "%" in spot.text if amount.percent else len(values) > 1
    )
    return is_sure_of_its_kind and amount.percent != ("%" in rival.text + rival.name)


def _has_better_number(figure: Figure, spot: Spot, stated: Amount) -> bool:
    """Whether the sentence gives to another of its numbers what the claim gives to this one."""
    if spot.cell or stated not in spot.values:
        return False
    amount, claim, text = figure.amount, figure.claim, spot.text
    # What the claim says beside the number counts before what the question asks.
    said = words_of(claim, amount, values_in(claim)) & spot.terms or frozenset(figure.weights)
    own, role, noun = words_of(text, stated, spot.values), role_of(claim, amount), _noun(claim, amount)

    def is_better(other: Amount) -> bool:
        if noun and noun == _noun(text, other) and _noun(text, stated) not in (frozenset(), noun):
            return True
        if _unit(text, other) != _unit(text, stated):
            return False
        if role and role == role_of(text, other) and role_of(text, stated) not in ("", role):
            return True
        theirs = words_of(text, other, spot.values)
        is_dated = agree(figure.dates, dates_of(text, other, spot.values))
        # A clause without words of its own, or one that compares, goes on with the subject before it.
        is_apart = own - theirs and not compares(clause_around(text, stated))
        return bool(is_dated and is_apart and (theirs - own) & said and not (own - theirs) & said)

    return any(is_better(other) for other in spot.values if other.value != stated.value)


def _noun(text: str, amount: Amount) -> Terms:
    """What the amount counts, as in "eleven vessels"."""
    following = re.match(r" ([^\W\d]+s)\b", text[amount.end :])
    return subject(following[1]) if following else frozenset()


def _unit(text: str, amount: Amount) -> str:
    """A currency, a percentage or a period, if one is written beside the amount."""
    before, after = text[max(amount.start - 6, 0) : amount.start], text[amount.end : amount.end + 60]
    following = re.match(
        r"[\s)-]*(?:\([\d.%]+\) ?)?(?:(?:business|calendar|working|consecutive|full) )?(\w+)", after
    )
    word = following[1].lower().removesuffix("s") if following else ""
    if currency := _CURRENCY.search(before):
        return _CURRENCIES.get(currency[1].lower(), currency[1])
    return "%" if amount.percent else _CURRENCIES.get(word) or word * (word in _PERIODS)
