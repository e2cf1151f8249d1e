"""The sums that an answer may do on numbers from the evidence."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    cue: re.Pattern[str]
    """The words that ask for it or announce it."""
    work: Callable[[Sequence[float]], float]
    formula: Callable[[Sequence[str]], str]
    percent: bool = False
    takes_many: bool = False


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_CHANGE = (
    r"chang|differ|increas|decreas|gr[eo]w|r[io]se\b|f[ae]ll|drop|declin|greater|higher|lower|more\b|less\b"
)

PERCENT_CHANGE = Operation(
    _cue(rf"{_CHANGE}|up\b|down\b"),
    lambda n: 100 * (n[0] - n[1]) / n[1],
    lambda n: f"({n[0]} − {n[1]}) / {n[1]}",
    percent=True,
)
DIFFERENCE = Operation(
    _cue(rf"{_CHANGE}|up\b|down\b|gap|minus|exceed|exclud"), lambda n: n[0] - n[1], " − ".join
)
AVERAGE = Operation(
    _cue(r"average|mean\b"),
    lambda n: sum(n) / len(n),
    lambda n: f"({' + '.join(n)}) / {len(n)}",
    takes_many=True,
)
SUM = Operation(_cue(r"sum\b|total|combined|together|altogether|plus\b"), sum, " + ".join, takes_many=True)
SHARE = Operation(
    _cue(r"percent|share\b|proportion|margin|ratio\b|account"), lambda n: 100 * n[0] / n[1], " / ".join, True
)
RATIO = Operation(
    _cue(r"ratio\b|times (?:as|the|that|\w+er|more)\b|per\b|proportion"),
    lambda n: n[0] / n[1],
    " / ".join,
)
OPERATIONS = DIFFERENCE, PERCENT_CHANGE, AVERAGE, SUM, SHARE, RATIO


def outcomes(text: str, numbers: Sequence[float]) -> Iterator[tuple[Operation, float]]:
    """What `numbers`, in this order, give under each operation that `text` has the words for."""
    for operation in OPERATIONS:
        possible = operation.takes_many or (len(numbers) == 2 and numbers[1] != 0)
        if possible and operation.cue.search(text):
            yield operation, operation.work(numbers)


def written(operation: Operation, numbers: Sequence[float]) -> str:
    return operation.formula([f"({n:,.12g})" if n < 0 else f"{n:,.12g}" for n in numbers])
