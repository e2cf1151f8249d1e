"""Lines that name something rather than say it: titles, captions, companies and units of measure."""

import re

FIGURE_CAPTION = re.compile(
    r"(fig(ure)?|chart|exhibit|graph|diagram|abb(ildung)?|图表?|図|شكل)\.?\s*\d", re.IGNORECASE
)
TABLE_CAPTION = re.compile(r"((?i:tab(le|elle|leau|la|ella)?|表|جدول))\.?\s*(\d|[IVX]+\b|[A-Z][.-]?\d)")
COMPANY = re.compile(
    r"(?!(?:the|our) company$).{2,60}?\b"
    r"(?:(?:inc|corp|co|ltd|plc|llc|l\.?p|n\.v|s\.a|ag|gmbh|corporation|limited)\.?"
    r"|(?:and|&) (?:its |consolidated )?subsidiar(?:ies|y companies))$",
    re.IGNORECASE,
)

_SCALE = r"(?:thousands|millions|billions|lakhs|crores?|tausend|millionen|milliers|miles de \w+)"
_MONEY = r"(?:US\$|[$€£¥₹]|Rs\.?|(?-i:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD)|(?:U\.?S\.? )?dollars|euros)"
_SHORT = rf"(?:in )?{_MONEY}\s?(?:in )?(?:[’']?000s?|m|mn|bn|k|mio\.?|thousand|million|billion)(?!\w)"
_UNITS = re.compile(
    rf"\((?P<bracketed>(?:[^()]{{0,60}}\bin (?:{_MONEY} ?)?{_SCALE}|(?:{_MONEY} ?)?{_SCALE}|{_SHORT}"
    rf"|in (?:percent|%|000s|{_MONEY}(?!\w)))[^()]{{0,120}})\)"
    rf"|(?P<bare>(?:(?:{_MONEY}|(?:all )?(?:amounts|figures))(?: and shares)?(?: are)? |^)"
    rf"in (?:{_MONEY} ?)?{_SCALE}"
    rf"(?: of {_MONEY})?(?:,? except [a-z ,-]{{1,80}}[a-z])?|(?<!\S){_SHORT}(?= *$)|[单單]位[:：]\s*\S+)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_][\w’'-]*")
_MINOR = frozenset(
    "a an and as at be by etc for from in into is its not of on or per than that the to under upon vs with"
    " without against after before between during other net".split()
)


def units_in(text: str) -> str:
    """The words of `text` that give a table's units, such as "in millions, except per share data"."""
    found = _UNITS.search(text)
    return (found["bracketed"] or found["bare"]).strip() if found else ""


def without_units(text: str) -> str:
    return " ".join(_UNITS.sub("", text).split())


def is_title_case(text: str) -> bool:
    """Whether every word of weight has a capital."""
    words = _WORD.findall(text)
    return bool(words) and words[0][0].isupper() and all(w[0].isupper() or w in _MINOR for w in words)


def plain(text: str) -> str:
    """A heading without Markdown's marks, typed underlining or a closing stop."""
    text = re.sub(r"^#{1,6}\s+|\s#+$|\*\*|[-_=]{3,}", " ", text)
    text = " ".join(text.split())
    return text if COMPANY.match(text) else text.rstrip(" .:：")


def comparable(text: str) -> str:
    """Letters and digits alone, in lower case."""
    return "".join(filter(str.isalnum, text)).casefold()
