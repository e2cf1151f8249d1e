"""How English names quarters, fiscal years and the lengths of periods."""

import re

FISCAL = r"(?:fiscal(?: year)?|FY) ?"
"""Before a year."""
ORDINALS = "first", "second", "third", "fourth"

_FIGURES = "1st", "2nd", "3rd", "4th"
QUARTERS = {
    n: re.compile(rf"\b(?:{word}|{figure})[ -](?:fiscal )?quarter|\bQ{n}(?!\d)|\b{n}Q", re.IGNORECASE)
    for n, (word, figure) in enumerate(zip(ORDINALS, _FIGURES, strict=True), 1)
}
_LENGTHS = {
    3: r"(?:three|3)[ -]months?|(?:1[2-7]|twelve|\w+teen)[ -]weeks?|quarter|\bQ[1-4]\b|\b[1-4]Q",
    6: r"(?:six|6)[ -]months?|(?:2[4678]|twenty-\w+)[ -]weeks?|(?:first|second)[ -]half|half[ -]year",
    9: r"(?:nine|9)[ -]months?|(?:3[69]|40|thirty-\w+)[ -]weeks?",
    12: r"(?:twelve|12)[ -]months?|(?:5[23]|fifty-\w+)[ -]weeks?|years? end(?:ed|ing)|full[ -]year",
}


def quarters_in(text: str) -> set[int]:
    return {n for n, pattern in QUARTERS.items() if pattern.search(text)}


def quarter_names(quarter: int) -> str:
    return f"{ORDINALS[quarter - 1]} {_FIGURES[quarter - 1]} quarter Q{quarter}"


def lengths_in(text: str) -> set[int]:
    """In months."""
    return {n for n, words in _LENGTHS.items() if re.search(rf"(?i)(?<![\w,.])(?:{words})", text)}


def months_in(text: str) -> int | None:
    """How long the period is, if the text names just one."""
    return only(lengths_in(text))


def only(numbers: set[int]) -> int | None:
    return min(numbers) if len(numbers) == 1 else None
