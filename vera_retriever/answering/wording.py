"""What the words of a question or a claim ask for: its subject, years and names."""

import re
from collections.abc import Sequence

from vera_retriever.answering.amounts import Amount
from vera_retriever.answering.dates import Date, dates_in, without_dates
from vera_retriever.text.keywords import keywords
from vera_retriever.text.words import Terms, is_english, stems

_NOTE = re.compile(r"\((?:\d|[a-z]|notes? \d+)\)|\bFY\b|['’]s\b", re.IGNORECASE)
_FRAME = stems(
    """according document report table amount value number figure company firm year fiscal period ended ending
    end during calculate compared comparing respective respectively between given stated mentioned specified
    reported recorded shown not no any also can will may shall must so"""
)
_NAME = re.compile(r"(?<=[\w,;)] )[\"“'‘(]?([A-Z][\w&]*)|\b([^\W\d]{3,})['’]s\b")
_CLAUSE_BREAK = re.compile(
    r"[;,] |\b(?:and|but|while|whereas|versus|vs|compared|against|from|to|than)\b"
    r"(?! (?:\w+ ){0,2}(?:19|20)\d\d\b)"
)
_CLOSED = re.compile(
    r"(?:^|^(?!wh|how)[^?]*?, )"
    r"(?:is|are|was|were|do|does|did|can|could|may|must|shall|should|will|would|has|have)(?:n['’]t)?\s"
    r"(?!you (?:please|tell|list|give|show|find|explain|name|describe|know|say)|\d)",
    re.IGNORECASE,
)
_OPEN_AFTER_ALL = re.compile(
    r"(?:\b(?:and|so)|[,;])(?: \w+)? (?:what|which|who|when|where|why|how)\b.*\?"
    r"|\bor(?: an?| the)? (?!not\b)\w+\W*$"
    r"|\b(?:higher|larger|greater|more|rise|increased?|up|gain|profit|income|positive|above|before)"
    r" or (?:an? )?(?:net )?(?:lower|smaller|less|fall|decrease|down|loss|negative|below|after)",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nothing|cannot|without)\b|n['’]t\b", re.IGNORECASE
)


def subject(text: str) -> Terms:
    """The stems that say what `text` is about, without its years."""
    return stems(keywords(_NOTE.sub(" ", without_dates(text)) + " year")) - _FRAME


def names_in(text: str) -> list[str]:
    """Capitalised and possessive words. None in another language, which may capitalise every noun."""
    if not is_english(text) or text.isupper() or text.istitle():
        return []
    found = (capital or owner for capital, owner in _NAME.findall(text))
    return list(dict.fromkeys(name for name in found if len(name) > 1 and name.isalpha() and subject(name)))


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def clause_around(text: str, amount: Amount) -> str:
    breaks = [found.span() for found in _CLAUSE_BREAK.finditer(text)]
    # The comma of "March 31, 2021" ends no clause.
    breaks = [(a, b) for a, b in breaks if not (text[a] == "," and re.match(r"\d{4}\b", text[b : b + 5]))]
    start = max((a for a, b in breaks if b <= amount.start), default=0)
    return text[start : min((a for a, _ in breaks if a >= amount.end), default=len(text))]


def dates_of(text: str, amount: Amount, values: Sequence[Amount]) -> list[Date]:
    """The dates that a sentence gives to one of its `values`: in turn, or in its own clause. Or none."""
    dates = dates_in(text)
    alike = [value for value in values if value.percent == amount.percent and not value.spelt]
    if "respectively" in text and len(dates) > 1 and amount in alike and len(alike) % len(dates) == 0:
        return [dates[alike.index(amount) % len(dates)]]
    return dates_in(clause_around(text, amount))


def asks_yes_or_no(question: str) -> bool:
    """Not "Can you list the fees?", nor "Was it a profit or a loss?", nor "Did it rise, and by how much?"."""
    return _CLOSED.search(question) is not None and _OPEN_AFTER_ALL.search(question) is None


def asks_two_things(question: str) -> bool:
    return (
        re.search(r"\w.*(?:\band|[?;]) (?:by )?(?:what|which|who|when|where|why|how)\b", question, re.I)
        is not None
    )
