"""Whether some words of a sentence can be what is asked for. A reader goes by the wording alone."""

import re
from collections.abc import Sequence

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.arithmetic import DIFFERENCE
from vera_retriever.answering.cells import VAGUE
from vera_retriever.answering.dates import dates_in
from vera_retriever.answering.lookup import asks_for_a_sum
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import names_an_extreme, subject
from vera_retriever.text.numbering import leading_number
from vera_retriever.text.periods import months_in, quarters_in
from vera_retriever.text.words import Terms

_A_CHANGE = r"(?i:increase|decrease|rose|rise|fell|grew|decline)"
_ASKS_SEVERAL = re.compile(r"(?i)\bwh\w+ (?:are|were) the (?:two|three|four|five)\b")
_ASKS_PERCENT = re.compile(r"what (?:\w+ the )?percent", re.IGNORECASE)
_ASKS_PAST = re.compile(r"(?i)\b(?:was|were|did)\b")
_LOOKS_AHEAD = re.compile(
    r"(?i)\b(?:forecast\w*|expect\w*|anticipat\w+|project(?:s|ed)|guidance|outlook|target\w*|will)\b"
)
_DONE = re.compile(r"(?i)\bhow (?:many|much)\b.*\b(?:was|were) (\w+ed)\b")
_PART = r"\b(?:section|clause|article|paragraph|chapter)"
_ASKS_CLAUSE = re.compile(rf"(?i)\b(?:which|what)(?: \w+){{0,2}} {_PART}|^where\b")
_PER = re.compile(r"(?i)\b(?:per|a|each)(?: \w+)?[ -]share\b|\bEPS\b")
_MODEL_NUMBER = re.compile(
    r"(?<![\w$€£.,-])(?:\d{3}|[A-Z]+-?\d{2,})(?= [a-z]+\b)(?! (?:days|million|thousand))"
)


def _is_a_change(number: str, sentence: str) -> bool:
    """As in "rose by $5 million" and "the $5 million increase", which do not say how much there is."""
    number = rf"\W?{re.escape(number)}"
    return bool(
        re.search(rf"{_A_CHANGE}d? (?:by |of )?(?:approximately )?{number}|{number} {_A_CHANGE}\b", sentence)
    )


def _is_a_clause_number(number: str, sentence: str) -> bool:
    own = leading_number(sentence)
    is_own = own and "." in number and own.label.rstrip(".") == number
    return bool(is_own or re.search(rf"(?i){_PART} {re.escape(number)}(?!\.?\d)", sentence))


def _has_another_name(question: str, number: str, sentence: str) -> bool:
    """As "a termination fee of $2 billion" has, for a question about the price."""
    named = re.search(rf"\b([a-z]+ [a-z]+) of (?:approximately |about )?\W?{re.escape(number)}", sentence)
    name = subject(named[1]) - VAGUE if named else frozenset()
    return len(name) == 2 and name.isdisjoint(subject(question))


def _is_for_something_else(question: str, words: str, spot: Spot) -> bool:
    """A number for another period or product than the question's, or a forecast of one that is past."""
    asked, named, before = quarters_in(question), quarters_in(spot.text), spot.text.partition(words)[0]
    if asked and named and not asked & named:
        return True
    asks_whole_year = any(not date.month for date in dates_in(question)) and (months_in(question) or 12) == 12
    if asks_whole_year and (months_in(before) or 12) < 12 and "end of" not in before:
        return True
    if not subject(" ".join(_MODEL_NUMBER.findall(question))) <= spot.known:
        return True
    if _PER.search(question) and not _PER.search(spot.text):
        return True
    is_past = _ASKS_PAST.search(question) and not _LOOKS_AHEAD.search(question)
    return bool(is_past and _LOOKS_AHEAD.search(before))


def has_a_rival(question: str, words: str, spot: Spot, spots: Sequence[Spot]) -> bool:
    """Whether another sentence's number may as well be the one that is meant."""
    if spot.cell or not values_in(words):
        return False
    asked, dates, opening = subject(question), dates_in(question), _opening(spot)
    unmet = subject(" ".join(_DONE.findall(question))) - spot.known

    def is_twin(other: Spot) -> bool:
        """Each division's section opens with "Revenues were…"."""
        is_apart = other.evidence.section != spot.evidence.section
        return bool(is_apart and opening and _opening(other) == opening and asked & spot.known <= other.known)

    others = (s for s in spots if not s.cell and s.values and words not in s.text and s.is_about(dates))
    return any(is_twin(other) or unmet & other.terms for other in others)


def _opening(spot: Spot) -> Terms:
    return subject(spot.text[: spot.values[0].start]) if spot.values and not spot.cell else frozenset()


def can_answer(question: str, words: str, spot: Spot) -> bool:
    sentence = spot.text
    if _ASKS_SEVERAL.search(question) and not re.search(r"[,;]|\b(?:and|or)\b", words):
        return False
    # The reader compares nothing, so the sentence must itself say which is the largest.
    if names_an_extreme(question) and not (names_an_extreme(sentence) or " or " in question):
        return False
    if not (amounts := values_in(words)):
        is_echo = subject(words) - subject("agreement") <= subject(question) and " or " not in question
        # A party's name may stand in the question, and still answer it.
        is_no_name = words.islower() or re.match(r"(?i)(?:the|this|we|it|they)\b", words)
        is_empty = is_echo and is_no_name and not dates_in(words)
        return not (
            is_empty or _ASKS_PERCENT.search(question) or re.search(r"(?i)\bhow (?:much|many)\b", question)
        )
    if len(amounts) < len(dates_in(question)) and not asks_for_a_sum(question, ""):
        return False
    if _is_a_change(amounts[0].text, sentence) and not (DIFFERENCE.cue.search(question)):
        return False
    if _is_for_something_else(question, amounts[0].text, spot):
        return False
    if _is_a_clause_number(amounts[0].text, sentence) and not _ASKS_CLAUSE.search(question):
        return False
    if _has_another_name(question, amounts[0].text, sentence):
        return False
    repeats = bool(subject(words)) and subject(words) <= subject(question)
    in_turn = "respectively" in sentence or len(dates_in(sentence)) == len(amounts)
    is_list = len(amounts) > max(len(dates_in(question)), 1) and in_turn
    no_percentage = _ASKS_PERCENT.search(question) and not any(amount.percent for amount in amounts)
    return not (
        repeats
        or (is_list and "respective" not in question)
        or no_percentage
        or asks_for_a_sum(question, sentence)
    )
