"""What the words of a question or a claim ask for: its subject, years and names."""

import re
from collections.abc import Sequence

from vera_retriever.answering.amounts import Amount
from vera_retriever.answering.dates import Date, dates_in, without_dates
from vera_retriever.text.keywords import keywords
from vera_retriever.text.words import Terms, is_english, stems

RISES = r"increas\w+|r[io]ses?|risen|rising|gr[eo]ws?|grown|growth|up|higher|climbed|jumped|widened"
FALLS = r"decreas\w+|declin\w+|f[ae]ll(?:s|en|ing)?|drop(?:s|ped)?|down|lower|slipped|shrank|narrowed"

_AGAINST = "from|versus|vs|compared|against"
_NOTE = re.compile(r"\((?:\d|[a-z]|notes? \d+)\)|\bFY\b|['’]s\b", re.IGNORECASE)
_INNER_WORD = re.compile(r"-(?:in|of|for|to|on|at|by|and)(?:-the)?-")
_FRAME = stems(
    """according document report table amount value number figure company firm year fiscal period ended ending
    end during calculate compared comparing respective respectively between given stated mentioned specified
    reported recorded shown not no any also can will may shall must so"""
)
_NAME = re.compile(r"(?<=[\w,;)] )[\"“'‘(]?([A-Z][\w&]*)|\b([^\W\d]{3,})['’]s\b")
_CLAUSE_BREAK = re.compile(
    rf"[;,] |\b(?:and|but|while|whereas|{_AGAINST}|to|than)\b"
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
    r"|\bor(?: an?| the)? (?!not\b)\w+\W*$|\bor (?:both|neither)\b|\bor (?:is|are|was|were|do|does|did) ",
    re.IGNORECASE,
)
_OPPOSITES = re.compile(
    r"\b(?:(?P<rise>higher|larger|greater|more|rise|increased?|up|above|before)"
    r"|(?P<gain>gain|profit|income|positive)) or (?:an? )?(?:net )?"
    r"(?:(?P<fall>lower|smaller|less|fall|decreased?|down|below|after)|(?P<loss>loss|negative))\b",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(
    r"\bwhy\b|^(?:[^,]*, )?how (?:is|are|was|were|do|does|did)\b(?!.*\b(?:chang|compar))"
    r"|\bwhat (?:\w+ )?(?:caus\w+|dr[io]ve\w*|led|leads?|result\w+ in|accounts? for|constitut\w+)\b"
    r"|\bwh\w+ (?:\w+ ){1,4}(?:reasons?|causes?|drivers?|components) (?:for|of|behind)\b"
    r"|\bwhat (?:do|does|did)\b.*"
    r"\b(?:includ|exclud|consist|compris|represent|mean|refer|relat|reflect|depend)e?(?: \w\w)?\W*$"
    r"|\bwhat (?:is|are|was|were) (?:\w+ )?(?:in|ex)cluded\b"
    r"|\bwhat (?:is|are|was|were) the (?:\w+ )?(?:purpose|definition|meaning|basis)\b"
    r"|\bwhat (?:is|are|was|were)\b.* (?:based on|used for|defined as"
    r"|(?:comprised|composed|made up) of|(?:due|related|attributable) to)\W*$",
    re.IGNORECASE,
)
_EXTREME = re.compile(r"(?i)\b(?:highest|largest|greatest|biggest|lowest|smallest)\b")
_BUT_FOR = re.compile(
    r"(?i)\b(?:(?:second|third|next)[ -]\w+st|other than|except|excluding|apart from|besides)\b"
)
_COMPARES = re.compile(rf"\W*(?:{_AGAINST}|than)\b|.*\b(?:previous|prior|earlier|before)\b")
_OPENING = re.compile(r"\W*(?:As (?:of|at)|At|In|For|During)\b[^,]*(?:, \d{4})?,")
_ROLE = re.compile(
    rf"(?i)\b(?:({_AGAINST})(?:\.| to| with)?|(to|by)) (?:approximately |about )?[^\w\s]{{0,2}} ?$"
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nothing|cannot|without)\b|n['’]t\b", re.IGNORECASE
)


def subject(text: str) -> Terms:
    """The stems that say what `text` is about, without its years."""
    words = _NOTE.sub(" ", without_dates(text))
    return stems(keywords(_INNER_WORD.sub(" ", words) + " year")) - _FRAME


def names_in(text: str) -> list[str]:
    """Capitalised and possessive words. None in another language, which may capitalise every noun."""
    if not is_english(text) or text.isupper() or text.istitle():
        return []
    found = (capital or owner for capital, owner in _NAME.findall(text))
    return list(dict.fromkeys(name for name in found if len(name) > 1 and name.isalpha() and subject(name)))


def is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def clause_around(text: str, amount: Amount) -> str:
    return text[slice(*_clause_span(text, amount))]


def _clause_span(text: str, amount: Amount) -> tuple[int, int]:
    breaks = [found.span() for found in _CLAUSE_BREAK.finditer(text)]
    # The comma of "March 31, 2021" ends no clause.
    breaks = [(a, b) for a, b in breaks if not (text[a] == "," and re.match(r"\d{4}\b", text[b : b + 5]))]
    start = max((a for a, b in breaks if b <= amount.start), default=0)
    return start, min((a for a, _ in breaks if a >= amount.end), default=len(text))


def dates_of(text: str, amount: Amount, values: Sequence[Amount]) -> list[Date]:
    """The dates that a sentence gives to one of its `values`: in turn, or in its own clause. Or none."""
    dates = dates_in(text)
    alike = [value for value in values if value.percent == amount.percent and not value.spelt]
    if "respectively" in text and len(dates) > 1 and amount in alike and len(alike) % len(dates) == 0:
        return [dates[alike.index(amount) % len(dates)]]
    listed = _list_of(text, amount, values)
    if len(listed) == len(dates) > 1 and not dates_in(text[listed[0].start :]):
        return [dates[listed.index(amount)]]
    clause, opening = clause_around(text, amount), _OPENING.match(text)
    opens = dates_in(opening[0]) if opening and not compares(clause) else []
    if len(opens) == 1 and (len(dates) == 1 or (values and clause == clause_around(text, values[0]))):
        return list(dict.fromkeys([*opens, *dates_in(clause)]))
    return dates_in(clause) or (dates if len(dates) == len(values) == 1 and "as of" in text else [])


def set_against(text: str, amount: Amount, values: Sequence[Amount]) -> str:
    """The clause that an undated value is compared with, as in "sales were $10 compared to $8 in 2021"."""
    later = (value for value in values if value.start > amount.start and value.percent == amount.percent)
    if not (other := next(later, None)) or dates_in(text[: other.start]):
        return ""
    return clause_around(text, other) if role_of(text, other) == "from" else ""


def compares(clause: str) -> bool:
    """Whether it gives what another number is set against, as in "from 88.1"."""
    return _COMPARES.match(clause) is not None


def makes_a_comparison(text: str) -> bool:
    return re.search(rf"\b(?:{_AGAINST}|than|since|over)\b", text) is not None


def words_of(text: str, amount: Amount, values: Sequence[Amount]) -> Terms:
    """What a sentence says that one of its `values` is: in turn, or in its own clause."""
    numbers, listed = stems(" ".join(value.text for value in values)), _list_of(text, amount, values)
    if "respectively" in text and len(listed) > 1:
        sides = text[: listed[0].start], text[listed[-1].end :].partition("respectively")[0]
        for items in (re.split(r",? and |, (?=\w)", side) for side in sides):
            if len(items) == len(listed) and len(dates_in(text)) < 2:
                return subject(items[listed.index(amount)]) - numbers
        return frozenset()
    # Clauses without a number belong to the next, as in "In the fourth quarter, sales were 5".
    before = [_clause_span(text, value)[1] for value in values if value.start < amount.start]
    start, end = _clause_span(text, amount)
    return subject(text[min(max(before, default=0), start) : end]) - numbers


def _list_of(text: str, amount: Amount, values: Sequence[Amount]) -> list[Amount]:
    """The values that only commas and "and" part from `amount`."""
    lists: list[list[Amount]] = []
    for value in values:
        if not (lists and re.fullmatch(r"\W*(?:and)?\W*", text[lists[-1][-1].end : value.start])):
            lists.append([])
        lists[-1].append(value)
    return next((listed for listed in lists if amount in listed), [])


def role_of(text: str, amount: Amount) -> str:
    """Whether a number is where a change began, where it ended or its size; or nothing."""
    found = _ROLE.search(text[max(amount.start - 40, 0) : amount.start])
    return "" if not found else "from" if found[1] else found[2].lower()


def asks_yes_or_no(question: str) -> bool:
    """Not "Can you list the fees?", nor "Was it a profit or a loss?", nor "Did it rise, and by how much?"."""
    return bool(_CLOSED.search(question) and not (_OPEN_AFTER_ALL.search(question) or opposites_in(question)))


def opposites_in(question: str) -> re.Match[str] | None:
    """The two words of "Did it rise or fall?" and "Was it a gain or a loss?"."""
    return _OPPOSITES.search(question) if _CLOSED.search(question) else None


def asks_for_an_account(question: str) -> bool:
    """A reason, a method, a meaning or the parts of something, rather than a name or a number."""
    return _ACCOUNT.search(question) is not None


def asks_for_steps(question: str) -> bool:
    return re.match(r"(?i)how (?:to|(?:do|can|should|would) (?:i|we|you))\b", question) is not None


def leaves_out(question: str) -> bool:
    """Whether it wants what is not so, or what comes after the first, which comparing would miss."""
    return is_negated(question) or _BUT_FOR.search(question) is not None


def names_an_extreme(text: str) -> bool:
    return _EXTREME.search(text) is not None


def asks_two_things(question: str) -> bool:
    return (
        re.search(r"\w.*(?:\band|[?;]) (?:by )?(?:what|which|who|when|where|why|how)\b", question, re.I)
        is not None
    )
