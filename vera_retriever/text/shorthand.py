"""A question put into the words of the documents, where they do not use its shorthand."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from vera_retriever.text.periods import ORDINALS
from vera_retriever.text.words import stems

_PLAINLY = {
    "capex": "capital expenditures; purchases of property, plant and equipment",
    "opex": "operating expenses",
    "cogs": "cost of goods sold; cost of sales",
    "sg&a": "selling, general and administrative",
    "r&d": "research and development",
    "d&a": "depreciation and amortization",
    "pp&e": "property, plant and equipment",
    "m&a": "mergers and acquisitions",
    "p&l": "income statement; statement of operations",
    "eps": "earnings per share",
    "top[- ]?line": "revenue; net sales",
    "bottom[- ]line": "net income",
    "buy-?backs?": "share repurchases",
    "head ?count|ftes?": "number of employees",
    "lay-?offs?": "workforce reduction; severance",
    "pto": "paid time off; vacation",
    "wfh": "remote work",
    "hq": "headquarters; principal executive offices",
    "ceo": "chief executive officer",
    "cfo": "chief financial officer",
    "coo": "chief operating officer",
    "cto": "chief technology officer",
    "nda": "confidentiality; non-disclosure",
    "slas?": "service levels",
    "mfn": "most favored terms",
    "rofr": "right of first refusal",
    "t&cs?": "terms and conditions",
}
# Measures that a reader works out from the lines of a statement, or finds under other words.
_WORKED_OUT = {
    "ebit|operating margins?": "operating income",
    "ebitda": "operating income; depreciation and amortization",
    "gross margins?": "gross profit; total revenues; cost of sales",
    "net (?:profit )?margins?": "net income; total revenues",
    "fcf|free cash ?flow": "net cash provided by operating activities; capital expenditures",
    "working capital|current ratio|quick ratio": "total current assets; total current liabilities",
    "how many (?:employees|staff)": "total workforce; employed approximately",
    "roa|return on assets": "net income; total assets",
    "roe|return on equity": "net income; total equity",
}
_SAME, _PARTS = (
    [(re.compile(rf"(?<![\w&])(?:{s})(?![\w&])", re.IGNORECASE), p) for s, p in glossary.items()]
    for glossary in (_PLAINLY, _WORKED_OUT)
)
_PERIOD = re.compile(r"\b(?:FY|Q([1-4]))(?: ?FY)?[ '’]?((?:19|20)\d\d|\d\d)\b|\bQ([1-4])\b", re.IGNORECASE)
_FISCAL = re.compile(r"\bfiscal (?:year )?(?=(?:19|20)\d\d\b)", re.IGNORECASE)
_DEFINED = re.compile(r"\((?:the |or )?[\"“]?([A-Z][A-Za-z&]{0,5}[A-Z])s?[\"”]?\)")
_MINOR = frozenset("a an and for in of on the to &".split())


def in_their_words(question: str, texts: Sequence[str]) -> str:
    """`texts` are the best that the question finds as it stands."""
    found = " ".join(" ".join(texts).split())
    folded = found.casefold()
    question = _PERIOD.sub(
        lambda period: period[0] if period[0].casefold() in folded else _dated(period), question
    )
    if sum(bool(_FISCAL.search(text)) for text in texts) < len(texts) / 5:
        question = _FISCAL.sub("", question)  # The word would draw the cover and the certificates.
    for shorthand, plain in _SAME + _PARTS:
        if shorthand.search(question) and not shorthand.search(found):
            question = _glossed(question, shorthand, plain)
    for (short, long), definitions in Counter(_definitions(found)).items():
        as_short = re.compile(rf"(?<![\w&]){re.escape(short)}s?(?![\w&])")
        as_long = re.compile(rf"\b{re.escape(long)}\b", re.IGNORECASE)
        # A form that stands only in the definition would draw that, and nothing else.
        for asked, other, gloss in (as_short, as_long, long), (as_long, as_short, short):
            if not other.search(question) and len(other.findall(found)) > definitions:
                question = _glossed(question, asked, gloss, keep=len(asked.findall(found)) > definitions)
    return question


def with_plain_periods(question: str) -> str:
    return _FISCAL.sub("", _PERIOD.sub(_dated, question))


def spelt_out(question: str, texts: Sequence[str]) -> str:
    """With each shorthand that `texts` lack replaced by what they say for it, if they do."""
    found = " ".join(texts)
    for shorthand, plain in _SAME:
        if shorthand.search(question) and not shorthand.search(found):
            known = stems(found)
            words = max(plain.split("; "), key=lambda words: len(stems(words) & known) / len(stems(words)))
            question = shorthand.sub(words, question) if stems(words) & known else question
    return question


def _glossed(question: str, term: re.Pattern[str], gloss: str, keep: bool = True) -> str:
    return term.sub(lambda asked: f"{asked[0]} ({gloss})" if keep else gloss, question, count=1)


def _dated(period: re.Match[str]) -> str:
    quarter, year = period[1] or period[3], period[2] or ""
    year = f"20{year}" if len(year) == 2 else year
    return f"{ORDINALS[int(quarter) - 1]} quarter {year}".strip() if quarter else f"fiscal {year}"


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each abbreviation in brackets, with the words before it whose initials it is."""
    for defined in _DEFINED.finditer(text):
        initials = re.sub("[^A-Z]", "", defined[1])
        before = text[max(defined.start() - 120, 0) : defined.start()].rstrip()
        for word in reversed(list(re.finditer(r"[^\W\d_]+", before))):
            if word[0][0].upper() == initials[-1]:
                initials = initials[:-1]
            elif word[0].lower() not in _MINOR:
                break
            if not initials:
                yield defined[1], before[word.start() :]
                break
