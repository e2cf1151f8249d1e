"""The numbers in a text, however they are written."""

import re
import unicodedata
from dataclasses import dataclass

from vera_retriever.answering.dates import without_dates
from vera_retriever.text.raised import RAISED

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "mn": 6, "mm": 6, "billion": 9, "b": 9, "bn": 9}
_SCALES |= {"trillion": 12}
_BELOW_HUNDRED = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
_AMOUNT = re.compile(
    rf"""(?:(?P<digits>\d{{1,3}}(?:[\u00a0\u202f\u2009'’]\d{{3}})+(?:[.,]\d+)?(?!\d)
        |\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)
    |\b(?P<words>{_BELOW_HUNDRED}(?:\ hundred\b(?:\ (?:and\ )?{_BELOW_HUNDRED})?)?))
    (?:\)?\s?(?P<scale>thousand|million|billion|trillion|bn|mn)s?\b|(?P<letter>k|mm?|b)\b)?
    (?P<percent>\)?\s?(?:%|per\s?cent(?:age\ points?)?\b))?""",
    re.IGNORECASE | re.VERBOSE,
)
_CURRENCY_BEFORE = re.compile(r"[$€£¥₹]\s?\(?$")
_MINUS_BEFORE = re.compile(r"(?:^|[\s(|$€£¥])[-−–][$€£¥]?$")
_NO_VALUE = re.compile(
    r"\b\d\d?-[KQF]\b|\b(?:Sections?|Article|Clause|Note|Item|Table|Figure|[Pp]age|pp?\.) \d+(?:\.\d+)*"
    r"|\b(?:the two(?= (?:are|is|were|have)\b)|(?:one|two|three)-(?:half|thirds?|quarters?)\b)"
)
_RAISED = re.compile(f"[{RAISED}]")


@dataclass(frozen=True)
class Amount:
    text: str
    start: int
    end: int
    value: float
    """As written, without its sign or scale."""
    decimals: int
    scale: int
    """The power of ten that a word such as "million" gives it."""
    percent: bool
    negative: bool
    """Whether it has a minus sign."""
    spelt: bool

    @property
    def is_year(self) -> bool:
        return len(self.text) == 4 and self.text.isdigit() and 1800 <= self.value <= 2100

    def rounds(self, value: float) -> bool:
        """Whether `value`, rounded as this amount is, gives it."""
        return abs(abs(value) - self.value) <= 0.5 * 10**-self.decimals + 1e-9


def amounts_in(text: str) -> list[Amount]:
    found = []
    for match in _AMOUNT.finditer(_RAISED.sub(" ", text)):
        before = text[max(match.start() - 4, 0) : match.start()]
        # "5m" is five million only after a currency sign: otherwise it may be metres.
        scale = match["scale"] or (_CURRENCY_BEFORE.search(before) and match["letter"]) or ""
        for start, end, written in _numbers(match):
            value, decimals = (_spelt(written), 0) if match["words"] else _value(written)
            found.append(
                Amount(
                    text[start:end],
                    start,
                    end,
                    value,
                    decimals,
                    _SCALES.get(scale.lower(), 0),
                    bool(match["percent"]),
                    bool(_MINUS_BEFORE.search(before)),
                    bool(match["words"]),
                )
            )
    return found


def _numbers(match: re.Match[str]) -> list[tuple[int, int, str]]:
    """One number, unless its separators fit no way of writing one: 1.2.3 and 2019,2020 are several."""
    digits = match["digits"] or ""
    if len(re.findall("[.,]", digits)) > 1 or re.fullmatch(r"\d{4},\d{4}", digits):
        grouped = r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?"
        if not re.fullmatch(grouped, digits):
            parts = re.finditer(r"\d+", digits)
            return [(match.start() + part.start(), match.start() + part.end(), part[0]) for part in parts]
    return [(match.start(), match.end(), digits or match["words"])]


def _value(written: str) -> tuple[float, int]:
    plain = "".join(str(unicodedata.digit(c, c)) for c in written if c.isdigit() or c in ".,")
    separators = re.findall("[.,]", plain)
    whole, fraction = plain, ""
    groups_thousands = len(set(separators)) == 1 and (
        len(separators) > 1 or re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain)
    )
    if separators and not groups_thousands:
        whole, _, fraction = plain.rpartition(separators[-1])
    return float(f"0{re.sub('[.,]', '', whole)}.{fraction}0"), len(fraction)


def _spelt(written: str) -> float:
    value = 0
    for word in re.findall(r"\w+", written.casefold()):
        value = value * 100 if word == "hundred" else value + _WORDS.get(word, 0)
    return float(value)


def values_in(text: str) -> list[Amount]:
    """The amounts that are no part of a date, a reference or a name: "May 5", "Section 2", "Q4", "KC-46"."""
    undated = _NO_VALUE.sub(lambda found: " " * len(found[0]), without_dates(text))
    return [
        amount
        for amount in amounts_in(text)
        if not undated[amount.start].isspace()
        and not re.search(r"\b[A-Z]$|[A-Z]{2}-$", text[max(amount.start - 3, 0) : amount.start])
    ]


def is_negative(text: str, amount: Amount) -> bool:
    """Accounts put a negative number in brackets."""
    return amount.negative or re.search(r"\([$€£\s]*$", text[: amount.start]) is not None


def scale_of(units: str) -> int | None:
    """The power of ten in a table's units, such as "in millions" or "£'000"."""
    if found := re.search(
        r"(?i)\b(thousand|million|billion)s?\b|(?:[$€£]|EUR|USD) ?(k|m|mn|bn)\b|['‘’$£€]000", units
    ):
        return _SCALES[(found[1] or found[2] or "k").lower()]
    return None
