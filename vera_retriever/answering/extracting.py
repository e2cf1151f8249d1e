"""Answers that are some of the evidence's own words, as a reader marks them."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.answer import Citation
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.dates import dates_in
from vera_retriever.answering.lookup import asks_for_a_sum
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import subject

if TYPE_CHECKING:
    from vera_retriever.model.reader import Reader

POSSIBLE, SURE = 0.2, 0.7
"""The chance and the lead from which the reader's answer is given."""
CHARACTERS = 1_800
"""About what a reader takes at once."""

_WORD = re.compile(r"[$€£] ?\([\d.,]+\)|(?<!\w)[-−]?[$€£]?\.?\d+(?:[.,]\d+)*\w*%?|\w+")
_ASKS_LIST = re.compile(r"\b(?:includ|exclud|consist|compris|constitut|component)", re.IGNORECASE)
_ASKS_PERCENT = re.compile(r"what (?:\w+ the )?percent", re.IGNORECASE)


def extract(question: str, checker: Checker, reader: "Reader") -> Citation | None:
    spots = _to_read(checker)
    if not spots:
        return None
    lines = [_line(spot) for spot in spots]
    text, starts = " ".join(lines), [0, *accumulate(len(line) + 1 for line in lines)]
    span = reader.read(question, text)
    position = bisect_right(starts, span.start) - 1
    spot = spots[position]
    start, end = _whole_words(text, span.start, min(span.end, starts[position + 1] - 1))
    words = text[start:end].strip(" ,;:")
    if span.chance < POSSIBLE or span.lead < SURE or not _can_answer(question, words, spot.text):
        return None
    # The reader goes by the wording, and may take a number from the wrong year.
    checked = checker.cite(words)
    return checker.at(words, [spot], words) if checked and checked.supported else None


def _can_answer(question: str, words: str, sentence: str) -> bool:
    if words not in sentence or not re.search(r"\w", words):
        return False
    if _ASKS_LIST.search(question) and re.match(r",|;| and\b", sentence.partition(words)[2]):
        return False
    if not (amounts := values_in(words)):
        return True
    if len(amounts) < len(dates_in(question)) and not asks_for_a_sum(question, ""):
        return False
    repeats = bool(subject(words)) and subject(words) <= subject(question)
    is_list = len(amounts) > 1 and "respectively" in sentence and "respective" not in question
    no_percentage = _ASKS_PERCENT.search(question) and not any(amount.percent for amount in amounts)
    return not (repeats or is_list or no_percentage or asks_for_a_sum(question, sentence))


def _to_read(checker: Checker) -> list[Spot]:
    """The passages' sentences and worded cells, best first. Numbers in tables are left to `look_up`."""
    numeric = {spot.rank for spot in checker.spots if spot.value and spot.column}
    found = {id(passage) for passage in checker.evidence}
    spots = [s for s in checker.spots if id(s.evidence) in found and not (s.cell and s.rank in numeric)]
    best = max((spot.evidence.score for spot in spots), default=0.0)
    spots = [spot for spot in spots if spot.evidence.score >= 0.25 * best]
    sizes = accumulate(len(_line(spot)) + 1 for spot in spots)
    return [spot for spot, size in zip(spots, sizes, strict=True) if size <= CHARACTERS] or spots[:1]


def _line(spot: Spot) -> str:
    return f"{spot.header}: {spot.text};".removeprefix(": ") if spot.cell else spot.text


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """A reader's tokens may part a word, or a number from its decimals, sign or bracket."""
    for word in _WORD.finditer(text):
        if word.start() < end and word.end() > start:
            start, end = min(start, word.start()), max(end, word.end())
    unclosed = text.count("(", start, end) - text.count(")", start, end)
    return start, end + (unclosed > 0 and text[end : end + 1] == ")") - (
        unclosed < 0 and text[end - 1] == ")"
    )
