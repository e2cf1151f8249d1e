"""A cell's value as its number format shows it, with English separators and names."""

import datetime
import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^]]*]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|(?<=[s\]])\.0+|.', re.I | re.S
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+)]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<>": operator.ne}
_ELAPSED = re.compile(r"\[(h+|m+|s+)]")
_FRACTION = re.compile(r"(?:([#0?,]+) +)?[#0?]+ */ *([#0?]+|[1-9]\d*)")
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December".split()
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_EPOCH = datetime.datetime(1899, 12, 30)
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
# These two follow the country of whoever opens the file, so they are given in a form that nobody misreads.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}


class _Section(NamedTuple):
    tokens: tuple[str, ...]
    """Codes in lower case; text to be shown as it is starts with a quotation mark."""
    condition: tuple[str, float] | None


def as_shown(value: object, code: str | None) -> str:
    sections = _sections(_LOCAL.get(code or "", code) or "General")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return _moment(value, sections[0].tokens)
    if isinstance(value, int | float) and abs(value) < math.inf:
        return _number(value, sections)
    text = str(value)
    if len(sections) > 3 or "@" in sections[-1].tokens:
        return "".join(text if token in ("@", "general") else _text(token) for token in sections[-1].tokens)
    return text


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[_Section]:
    sections = [_Section((), None)]
    for token in _TOKEN.findall(code[:255]):
        tokens, condition = sections[-1]
        if token == ";":
            sections.append(_Section((), None))
            continue
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
        elif token.startswith("[$"):
            tokens += ('"' + token[2:-1].partition("-")[0],)
        elif token[0] in '"\\':
            tokens += ('"' + (token[1:-1] if token[0] == '"' else token[1:]),)
        elif token[0] not in "[_*" or _ELAPSED.fullmatch(token.lower()):  # Not a colour, nor padding.
            is_code = token[0] in "YMDHS[" or len(token) > 1
            tokens += (token.lower() if is_code else token,)
        sections[-1] = _Section(tokens, condition)
    return sections


def _text(token: str) -> str:
    return token.removeprefix('"')


def _number(value: float, sections: list[_Section]) -> str:
    sections = [section for section in sections[:3] if "@" not in section.tokens] or _sections("General")
    if any(section.condition for section in sections):
        fitting = (
            s for s in sections if not s.condition or _COMPARISONS[s.condition[0]](value, s.condition[1])
        )
        section = next(fitting, _sections("General")[0])
        signed = not (section.condition and section.condition[0] in ("<", "<=") and section.condition[1] <= 0)
    else:
        index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        section, signed = sections[index], index == 0
    # Excel keeps 15 digits, which is why 1.005 rounds up.
    shown = _unsigned(Decimal(f"{abs(value):.15g}"), list(section.tokens))
    return "-" + shown if signed and value < 0 and re.search("[1-9]", shown) else shown


def _unsigned(value: Decimal, tokens: list[str]) -> str:
    value = value.scaleb(2 * tokens.count("%"))
    if not any(token in _DIGITS for token in tokens):
        return "".join(_general(value) if token == "general" else _text(token) for token in tokens)
    codes = "".join(t if len(t) == 1 else " " if t == '" ' else "x" for t in tokens)
    if found := _FRACTION.search(codes):
        before, after = (
            "".join(map(_text, part)) for part in (tokens[: found.start()], tokens[found.end() :])
        )
        return before + _fraction(value, bool(found[1]), found[2]) + after
    mark = next((n for n, token in enumerate(tokens) if token in ("e+", "e-")), None)
    if mark is None:
        return _fixed(value, tokens)
    whole, _, decimals = codes[:mark].partition(".")
    step, places = (sum(code in _DIGITS for code in part) for part in (whole, decimals))
    step = step or 1
    exponent = value.adjusted() // step * step if value else 0
    if _rounded(value.scaleb(-exponent), places) >= 10**step:
        exponent += step
    sign = "-" if exponent < 0 else "+" if tokens[mark] == "e+" else ""
    power = _fixed(Decimal(abs(exponent)), tokens[mark + 1 :])
    return f"{_fixed(value.scaleb(-exponent), tokens[:mark])}E{sign}{power}"


def _rounded(value: Decimal, places: int) -> Decimal:
    return _EXACT.quantize(value, Decimal(1).scaleb(-places))


def _general(value: Decimal) -> str:
    """Ten digits, as in a wide column; but a long whole number may be an account's, and is kept whole."""
    if value and not -10 < value.adjusted() < 20:
        return f"{float(value):.6G}"
    return f"{_rounded(value, max(9 - max(value.adjusted(), 0), 2)).normalize():f}"


def _fraction(value: Decimal, mixed: bool, below: str) -> str:
    if below[0] in _DIGITS:
        above, denominator = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    else:
        above, denominator = int(_rounded(value * int(below), 0)), int(below)
    whole, above = divmod(above, denominator) if mixed else (0, above)
    return f"{whole or ''} {above}/{denominator}".strip() if above else str(whole)


def _fixed(value: Decimal, tokens: list[str]) -> str:
    places = [n for n, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(map(_text, tokens))
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = [n for n in places if n < point], [n for n in places if n > point]
    shown = list(map(_text, tokens))
    grouped = False
    for n, token in enumerate(tokens):
        if token == "," and n and (tokens[n - 1] in _DIGITS or (tokens[n - 1] == "," and not shown[n - 1])):
            shown[n] = ""
            if before and n < before[-1]:
                grouped = True
            else:
                value = value.scaleb(-3)
    whole, _, decimals = f"{_rounded(value, len(after)):f}".partition(".")
    decimals = decimals.rstrip("0")
    for index, n in enumerate(after):
        shown[n] = decimals[index : index + 1] or ("0" if tokens[n] == "0" else "")
    whole = whole.lstrip("0").zfill(
        next((len(before) - i for i, n in enumerate(before) if tokens[n] == "0"), 0)
    )
    if grouped and whole:
        whole = f"{int('1' + whole):,}"[1:].lstrip(",")  # The 1 holds leading zeros in place.
    for n in reversed(before):
        shown[n], whole = (whole, "") if grouped or n == before[0] else (whole[-1:], whole[:-1])
    if not before:
        shown[point] = whole + "."
    return "".join(shown)


def _moment(value: datetime.date | datetime.time | datetime.timedelta, tokens: tuple[str, ...]) -> str:
    if isinstance(value, datetime.timedelta):
        when = _EPOCH + abs(value)
    elif isinstance(value, datetime.time):
        when = datetime.datetime.combine(_EPOCH, value)
    else:
        when = (
            value
            if isinstance(value, datetime.datetime)
            else datetime.datetime.combine(value, datetime.time())
        )
    if "general" in tokens:
        return str(value)
    if not any(token.startswith(".0") for token in tokens) and when.date() < datetime.date.max:
        when += datetime.timedelta(milliseconds=500)
    twelve = "am/pm" in tokens or "a/p" in tokens
    units = [(n, token.lstrip("[")[0]) for n, token in enumerate(tokens) if token.lstrip("[")[0] in "ymdhs"]
    minutes = {
        n
        for at, (n, _) in enumerate(units)
        if (at and units[at - 1][1] == "h") or any(unit == "s" for _, unit in units[at + 1 : at + 2])
    }
    shown = "-" if isinstance(value, datetime.timedelta) and value.days < 0 else ""
    for n, token in enumerate(tokens):
        kind, size = token[0], len(token)
        if _ELAPSED.fullmatch(token):
            unit = {"h": 3600, "m": 60, "s": 1}[token[1]]
            shown += str(int((when - _EPOCH).total_seconds() // unit)).zfill(size - 2)
        elif token in ("am/pm", "a/p"):
            shown += token.upper().split("/")[when.hour >= 12]
        elif token.startswith(".0"):
            shown += f".{when.microsecond:06}"[:size]
        elif kind == "y" or token == "e":
            shown += f"{when.year % 100:02}" if token in ("y", "yy") else str(when.year)
        elif kind in "md" and size > 2:
            name = _MONTHS[when.month - 1] if kind == "m" else _DAYS[when.weekday()]
            shown += name[: {3: 3, 5: 1}.get(size)]
        elif kind in "mdhs":
            hour = (when.hour % 12 or 12) if twelve else when.hour
            month = when.minute if n in minutes else when.month
            shown += str({"m": month, "d": when.day, "h": hour, "s": when.second}[kind]).zfill(min(size, 2))
        else:
            shown += _text(token)
    return shown
