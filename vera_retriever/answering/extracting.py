"""Answers that are some of the evidence's own words. A reader proposes them, and they are looked for."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.answer import Citation
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.dates import agree, dates_in
from vera_retriever.answering.lookup import asks_for_a_sum, nearest_cells
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import asks_for_an_account, dates_of, subject

if TYPE_CHECKING:
    from vera_retriever.model.reader import Reader

SURE, SURE_OF_ACCOUNT, SURE_OF_CHOICE, ANSWERABLE = 0.5, 0.2, 0.75, 0.5
"""The chances from which an answer is given. An account can be put in many ways, and a choice in two."""
READ_FROM = 0.1
"""The share of the best score that a passage needs."""
BESIDE_A_TABLE = 0.8
"""The share that a sentence needs to answer, where the best passage is a table with a likely row."""
CHARACTERS = 1_800
"""About what a reader takes at once."""

_WORD = re.compile(r"[$€£] ?\([\d.,]+\)|(?<!\w)[-−]?(?:[$€£] ?)?\.?\d+(?:[.,]\d+)*\w*(?: ?%)?|\w+")
_CAUSE = re.compile(r"\b(?:due to|driven by|because|as a result of|attributable to|result\w+ from)\b", re.I)
_AFTERTHOUGHT = re.compile(r",? (?:(?:as )?compared|(?:partially|partly) offset)\b|, (?:which|while|but)\b")
_ASKS_SEVERAL = re.compile(r"(?i)\bwh\w+ (?:are|were) the (?:two|three|four|five)\b")
_ASKS_PERCENT = re.compile(r"what (?:\w+ the )?percent", re.IGNORECASE)


def extract(question: str, checker: Checker, reader: Reader) -> Citation | None:
    cells, likeliest = nearest_cells(question, checker.spots)
    if not (spots := _to_read(checker, cells)):
        return None
    reading = reader.read(question, _as_text(spots))
    is_account = asks_for_an_account(question)
    is_choice = " or " in question and subject(reading.words) <= subject(question)
    sure = SURE_OF_ACCOUNT if is_account else SURE_OF_CHOICE if is_choice else SURE
    if reading.chance < sure or reading.answerable < ANSWERABLE or not (reading.is_whole or is_account):
        return None
    if not (place := _place(reading.words, question, spots)):
        return None
    spot, start, end = place
    if spot in cells:
        is_sound = spot is likeliest and not asks_for_a_sum(question, spot.name)
        return checker.at(spot.with_unit, [spot]) if is_sound else None
    best = checker.spots[0]
    if best.cell and cells and spot.evidence.score < BESIDE_A_TABLE * best.evidence.score:
        return None
    if is_account:
        words = _account(spot.text, start, end)
        return (
            checker.at(words, [spot], words) if subject(reading.words) - subject(question) and words else None
        )
    words = _for_the_dates(question, spot.text, start, end) or spot.text[start:end]
    # The reader goes by the wording, and may take a number that is about something else.
    checked = _can_answer(question, words, spot.text) and checker.within(spot.evidence).cite(words)
    if not (checked and checked.supported):
        return None
    return checker.at(words, [spot], words if words in spot.text else "")


def _to_read(checker: Checker, cells: Sequence[Spot]) -> list[Spot]:
    """The passages' sentences and worded cells, best first. Of a table of numbers, only `cells`."""
    numeric = {spot.rank for spot in checker.spots if spot.value and spot.column}
    found = {id(passage) for passage in checker.evidence}
    spots = [s for s in checker.spots if id(s.evidence) in found and not (s.cell and s.rank in numeric)]
    least = READ_FROM * max((passage.score for passage in checker.evidence), default=0.0)
    spots = [spot for spot in [*spots, *cells] if spot.evidence.score >= least]
    spots.sort(key=lambda spot: -spot.evidence.score)
    sizes = accumulate(len(_line(spot)) + 1 for spot in spots)
    return [spot for spot, size in zip(spots, sizes, strict=True) if size <= CHARACTERS] or spots[:1]


def _as_text(spots: Sequence[Spot]) -> str:
    """Each section's name stands before its words, since they often leave it unsaid."""
    sections = groupby(spots, lambda spot: spot.evidence.section.rpartition(" > ")[2])
    return " ".join(f"{name}: {' '.join(map(_line, some))}".removeprefix(": ") for name, some in sections)


def _line(spot: Spot) -> str:
    if spot.value and spot.column:
        return f"{spot.group} {spot.name} is {spot.text}.".strip()
    return f"{spot.header}: {spot.text};".removeprefix(": ") if spot.cell else spot.text


def _place(words: str, question: str, spots: Sequence[Spot]) -> tuple[Spot, int, int] | None:
    """Where the words stand, whatever their case and punctuation. Part of a number is not that number."""
    if not (pieces := re.findall(r"\d(?:[.,]?\d)*|[^\W\d]+", words)):
        return None
    pattern = r"\W{0,5}".join(map(re.escape, pieces)) + re.escape(words[len(words.rstrip("+-")) :])
    whole = re.compile(rf"(?<!\w)(?<!\d[.,](?=\d)){pattern}(?!\w|(?<=\d)[.,]\d)", re.IGNORECASE)
    asked = dict.fromkeys(subject(question), 1.0)
    for spot in sorted(spots, key=lambda spot: -spot.relevance(asked)):
        if found := whole.search(spot.text):
            return spot, *_whole_words(spot.text, *found.span())
    return None


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """With a number's sign and currency, and the other half of a bracket, as in "sixty (60) days"."""
    for word in _WORD.finditer(text):
        if word.start() < end and word.end() > start:
            start, end = min(start, word.start()), max(end, word.end())
    unclosed = text.count("(", start, end) - text.count(")", start, end)
    if unclosed < 0 and (opening := re.search(r"(?:[\w-]+ )?\($", text[:start])):
        start = opening.start()
    return start, end + (unclosed > 0 and text[end : end + 1] == ")")


def _account(sentence: str, start: int, end: int) -> str:
    """A reason, a method or a list runs to the end of its sentence. One that runs further is not given."""
    causes = [cause.start() for cause in _CAUSE.finditer(sentence) if cause.start() <= start]
    afterthought = _AFTERTHOUGHT.search(sentence, end)
    words = sentence[max(causes, default=start) : afterthought.start() if afterthought else None]
    return "" if words.endswith((";", ":")) else words.removesuffix(".")


def _for_the_dates(question: str, sentence: str, start: int, end: int) -> str:
    """Where a sentence gives a number for each of several dates, those for the dates that are asked."""
    values, asked = values_in(sentence), dates_in(question)
    marked = next((value for value in values if start <= value.start < end), None)
    if not (marked and dates_of(sentence, marked, values)) or asks_for_a_sum(question, ""):
        return ""
    dated = {v: dates_of(sentence, v, values) for v in values if v.percent == marked.percent}
    numbers = []
    for date in asked:
        fitting = [value for value, dates in dated.items() if len(dates) == 1 and agree(dates, [date])]
        if len(fitting) != 1:
            return ""
        first, last = _whole_words(sentence, fitting[0].start, fitting[0].end)
        numbers.append(sentence[first:last] + f" in {date.year}" * (len(asked) > 1))
    is_as_read = len(asked) == 1 and fitting == [value for value in values if start <= value.start < end]
    return "" if is_as_read else " and ".join(numbers)


def _can_answer(question: str, words: str, sentence: str) -> bool:
    if _ASKS_SEVERAL.search(question) and not re.search(r"[,;]|\b(?:and|or)\b", words):
        return False
    if not (amounts := values_in(words)):
        return not (_ASKS_PERCENT.search(question) or re.search(r"(?i)\bhow (?:much|many)\b", question))
    if len(amounts) < len(dates_in(question)) and not asks_for_a_sum(question, ""):
        return False
    repeats = bool(subject(words)) and subject(words) <= subject(question)
    is_list = len(amounts) > max(len(dates_in(question)), 1) and "respectively" in sentence
    no_percentage = _ASKS_PERCENT.search(question) and not any(amount.percent for amount in amounts)
    return not (
        repeats
        or (is_list and "respective" not in question)
        or no_percentage
        or asks_for_a_sum(question, sentence)
    )
