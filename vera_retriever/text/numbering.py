"""The numbers that open headings and clauses: "12.3", "Item 7A", "ARTICLE IV", "(b)"."""

import re
from typing import NamedTuple

DECIMAL = "decimal"
ATTACHMENT = "attachment"
DIVISIONS = ("part", "chapter", "article", "item")
"""Schemes that divide a whole document, so that no unnumbered heading stands above them."""

_SCHEMES = {
    word: scheme
    for scheme, words in {
        "part": "part teil partie parte",
        "chapter": "chapter kapitel chapitre capítulo capitolo",
        "article": "article artikel artículo articolo art.",
        "item": "item",
        "note": "note",
        DECIMAL: "section clause abschnitt §",
        ATTACHMENT: "exhibit schedule annex annexure appendix attachment addendum anhang anlage annexe anexo",
    }.items()
    for word in words.split()
}
_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})(?<=[IVX])"
_DOTTED = r"\d{1,2}(?:\.\d{1,2}){1,4}"
_WORDED = re.compile(
    rf"((?i:{'|'.join(map(re.escape, _SCHEMES))}))\s*"
    rf"({_DOTTED}|\d{{1,3}}(?:[A-Z]\b)?|{_ROMAN}\b|\b[A-Z](?:-\d)?\b)"
    r"(?![\d,(])[.:]?"
)
_BARE = re.compile(
    rf"(?:({_DOTTED})\.?|(\d{{1,2}})(?:\.|(?=\s)))(?![\d,%])"
    rf"|(\()?(\d{{1,2}}|{_ROMAN}|{_ROMAN.lower()}|[A-Za-z])(?(3)\)|(?:\)|\.(?=\s)))"
)
_INITIALS = re.compile(r"[A-Z]\. [A-Z0]\. ")
_CHINESE = re.compile(r"第\s*([\d一二三四五六七八九十]{1,3})\s*([章条條节節])")


class Reading(NamedTuple):
    scheme: str
    value: tuple[int, ...]


class Number(NamedTuple):
    label: str
    readings: tuple[Reading, ...]
    """The likeliest first: "(i)" is a numeral, unless it follows "(h)"."""
    rest: str
    worded: bool


def leading_number(text: str) -> Number | None:
    """The number that `text` opens with, unless it goes on in lower case, as a mere reference does."""
    if found := _WORDED.match(text):
        readings = _readings(found[2], _SCHEMES[found[1].lower()], by_shape=False)
    elif found := _CHINESE.match(text):
        readings = [Reading("chapter" if found[2] == "章" else found[2], (_chinese(found[1]),))]
    elif not (found := _BARE.match(text)):
        return None
    elif found[4] is None:
        readings = _readings(found[1] or found[2], DECIMAL, by_shape=False)
    else:
        readings = _readings(found[4], (found[3] or "") + found[0][-1], by_shape=True)
    rest = text[found.end() :].lstrip(" \t-–—:.")
    is_item = found.re is _BARE and found[4] is not None
    if _INITIALS.match(text) or (rest[:1].islower() and not is_item):
        return None
    return Number(found[0].strip(), tuple(readings), rest, found.re is not _BARE)


def _readings(number: str, scheme: str, by_shape: bool) -> list[Reading]:
    if number[0].isdigit():
        value = [int(digits) for digits in re.findall(r"\d+", number)]
        return [Reading(scheme, tuple(value[:-1] if value[1:] == [0] else value))]
    letter, numeral = ("A", "I") if number.isupper() else ("a", "i")
    readings = []
    if re.fullmatch(_ROMAN, number.upper()):
        readings.append(Reading(scheme + numeral * by_shape, (_roman(number.upper()),)))
    if len(number) == 1 or not readings:
        readings.append(Reading(scheme + letter * by_shape, (ord(number[0]) - ord(letter) + 1,)))
    return readings


def _roman(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10}[letter] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


def _chinese(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    tens, ten, ones = numeral.rpartition("十")
    digits = "一二三四五六七八九"
    return 10 * (digits.find(tens) + 1 if ten else 0) + (digits.find(ones) + 1 if ones else 0)
