"""Follow-up questions, made whole without a model."""

import re
from collections.abc import Callable, Iterable, Sequence

from vera_retriever.answering.amounts import amounts_in
from vera_retriever.errors import UsageError
from vera_retriever.search.request import LONGEST_QUESTION
from vera_retriever.text.keywords import DOCUMENT_NOUNS, keywords

History = Sequence[tuple[str, str]]
"""Earlier questions with their answers, oldest first."""
NamesIn = Callable[[str], Iterable[str]]
"""From a question to the names in it that documents go by."""

REMEMBERED_TURNS = 6

_ELLIPSIS = re.compile(
    r"(?i)(?:(?:and|but)\s+)?(?:what|how) about\s+|(?:and|but|same for|(?:(?:no|sorry),? )?I meant?)\s+"
)
_THANKS = re.compile(r"(?i)(?:(?:ok(?:ay)?|great|good|thanks|thank you|got it)\W*){1,3}")
_ONLY_A_NAME = re.compile(
    rf"(?:(?:for|in|at) )?(?:the )?\0(?:['’]s)?(?: (?:one|{'|'.join(DOCUMENT_NOUNS)}))?\W*"
)
_LAST_YEAR = re.compile(
    r"(?i)\b(?:the year before(?: that)?|(?:the )?(?:prior|previous) year|a year earlier)\b"
)
_NEXT_YEAR = re.compile(r"(?i)\b(?:the year after|the (?:next|following) year|a year later)\b")
_THE_FIRM = re.compile(
    r"\b(?:(?P<owner>its|their)|(?:it|they|the company)"
    r"(?= (?:have|own|employ|operate|sell|make|pay|spend|headquartered|based|located|incorporated)\b))\b"
)
_ASKS = re.compile(r"(?:wh\w+|how|is|are|was|were|do|does|did|can|has|have)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(?:[Ii]ts?|[Tt]he[ym]|[Tt]heirs?|[Ss]?[Hh]e|[Hh]i[ms]|[Hh]ers?|the same"
    r"|th(?:at|is|en|ose|ese)(?=\W*$)|(?:is|was|does|did|of|for|in) th(?:at|ose))\b"
)
_NAME = re.compile(r"(?<=\s)[A-Z][\w&-]*(?:\s[A-Z][\w&-]*)*")


def check_history(history: History | None) -> list[tuple[str, str]]:
    """The turns that are remembered."""
    turns = history or ()
    if not isinstance(turns, Sequence) or not all(
        isinstance(turn, list | tuple) and len(turn) == 2 and all(isinstance(text, str) for text in turn)
        for turn in turns
    ):
        raise UsageError("history must be a list of (question, answer) pairs of strings.")
    return [(q[:LONGEST_QUESTION], a[:LONGEST_QUESTION]) for q, a in turns[-REMEMBERED_TURNS:]]


def whole_question(question: str, history: History, names: NamesIn = lambda _: ()) -> str:
    """`question` with the subject of the one before, if it has none of its own."""
    whole = ""
    for asked in [*(asked for asked, _ in history if not _THANKS.fullmatch(asked.strip())), question]:
        whole = _follow(whole, asked.strip(), names)[:LONGEST_QUESTION] if whole else asked
    return whole


def _follow(before: str, question: str, names: NamesIn) -> str:
    lead = _ELLIPSIS.match(question)
    rest = _with_the_year(question[lead.end() :] if lead else question, before)
    old, new = list(names(before)), list(names(rest))
    if len(old) == 1 and len(new) == 1 and _ONLY_A_NAME.fullmatch(rest.replace(new[0], "\0")):
        return before.replace(old[0], new[0])
    if not _ASKS.match(rest) and (lead or not keywords(_without_qualifiers(f" {rest}")).strip(" ?.")):
        return _substituted(before, rest.rstrip("?. "))
    if len(old) == 1 and not new and (firm := _THE_FIRM.search(rest)):
        name, years = (f"{old[0]}'s", _years(before)[:1]) if firm["owner"] else (old[0], [])
        whole = f"{rest[: firm.start()]}{name}{rest[firm.end() :]}".rstrip("?. ")
        return f"{whole} in {years[0]}?" if years and not _years(rest) else f"{whole}?"
    if (len(rest.split()) <= 2 and _ASKS.match(rest)) or _points_back(rest):
        subject = keywords(_without_years(before) if _years(rest) else before)
        return f"{rest} ({' '.join(subject.strip('?. ').split())})"
    return rest


def _with_the_year(question: str, before: str) -> str:
    """With a year for "the year before", if the earlier question named one."""
    if len(years := set(_years(before))) != 1 or _years(question):
        return question
    year = int(*years)
    return _NEXT_YEAR.sub(str(year + 1), _LAST_YEAR.sub(str(year - 1), question))


def _points_back(question: str) -> bool:
    """A pronoun after a name, as in "When did Acme sell its ships?", means that name."""
    pronoun = _POINTS_BACK.search(question)
    return pronoun is not None and not _NAME.search(question[: pronoun.start()])


def _substituted(before: str, fragment: str) -> str:
    """ "And in 2023?" changes the year, "And for Acme?" the name, and "And the profit?" all but those."""
    years, names = _years(fragment), _NAME.findall(f" {fragment}")
    if re.search(r"\w{3}", re.sub(r"(?i)\b(?:for|the|year)\b", "", _without_qualifiers(f" {fragment}"))):
        if re.match(r"(?i)(?:in|for|at|on|with|without|during|after|before|if)\b", fragment):
            return f"{(_without_years(before) if years else before).rstrip('?. ')} {fragment}?"
        kept = [*([] if names else _NAME.findall(before)), *([] if years else _years(before))]
        return f"What about {fragment}{''.join(f', {word}' for word in kept)}?"
    for new, old in ((years, _years(before)), (names, _NAME.findall(before))):
        if new and old:
            before = before.replace(old[0], " and ".join(new))
        elif new:
            before = f"{before.rstrip('?. ')} {fragment}?"
    return before


def _years(text: str) -> list[str]:
    return [amount.text for amount in amounts_in(text) if amount.is_year]


def _without_years(text: str) -> str:
    for year in _years(text):
        text = re.sub(rf"(?: in| for)? ?{year}", "", text)
    return text


def _without_qualifiers(text: str) -> str:
    return _NAME.sub("", _without_years(text))
