"""Answers that are some of the evidence's own words. A reader proposes them, and they are looked for."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from vera_retriever.answering.amounts import values_in
from vera_retriever.answering.answer import Citation
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.dates import agree, dates_in, without_dates
from vera_retriever.answering.lookup import asks_for_a_sum, nearest_cells
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.suiting import can_answer, has_a_rival
from vera_retriever.answering.wording import asks_for_an_account, dates_of, subject
from vera_retriever.evidence.results import Evidence

if TYPE_CHECKING:
    from vera_retriever.model.reader import Reader, Reading

SURE, SURE_OF_ACCOUNT, SURE_OF_CELL = 0.665, 0.55, 0.5
"""From which an answer is given. An account can be put in many ways, and a cell must fit by its names."""
SURE_OF_CHOICE, SURE_OF_NUMBER = 0.75, 0.5
"""The chances that the reader must give to one of the question's alternatives, or of a sentence's numbers."""
READ_FROM = 0.1
"""The share of the best score that a passage needs."""
BESIDE_A_TABLE = 0.8
"""The share that a sentence needs to answer, where the best passage is a table with a likely row."""
STANDS_IN_FROM = 0.5
"""The share that the reader's passage needs, to be shown in place of an answer."""
CHARACTERS = 1_800
"""About what a reader takes at once."""

_WORD = re.compile(
    r"[$€£] ?\([\d.,]+\)|\([\d.,]+\) ?%|(?<!\w)[-−]?(?:[$€£] ?)?\.?\d+(?:[.,]\d+)*\w*(?: ?%)?|\w+"
)
_CAUSE = re.compile(r"\b(?:due to|driven by|because|as a result of|attributable to|result\w+ from)\b", re.I)
_AFTERTHOUGHT = re.compile(r",? (?:as )?compared\b|, (?:which|while|but)\b| \((?:in |the )?[“\"]")
_CLAUSE = r"(?:[^,;:.(]|[.,](?=\w))+(?<! )"
_REST_OF_LIST = re.compile(rf"(?:, (?!and |which ){_CLAUSE})*,? and {_CLAUSE}")
_ASKS_PLURAL = re.compile(
    r"(?i)\b(?:what|which) (?:are|were)\b|^(?:what|which) (?:[\w-]+ ){0,3}\w+[^su]s (?:are|were|do|did)\b"
)


def extract(checker: Checker, reader: Reader) -> Citation | Evidence | None:
    """The answer; or, if the reader is not to be believed, the passage that it took its words from."""
    question = checker.question
    cells, likeliest = nearest_cells(question, checker.spots, checker.document)
    if not (spots := _to_read(checker, cells)):
        return None
    reading = reader.read(question, _as_text(spots))
    if not (place := _place(reading.words, question, spots)):
        return None
    spot, start, end = place
    if spot in cells:
        is_sound = spot is likeliest and not asks_for_a_sum(question, spot.name)
        is_sure = _is_sure(reading, checker, spot, SURE_OF_CELL)
        return checker.at(spot.with_unit, [spot]) if is_sound and is_sure else None
    best = checker.spots[0]
    if best.cell and cells and spot.evidence.score < BESIDE_A_TABLE * best.evidence.score:
        return None
    if _best_says_more(checker, spot):
        return None
    is_near_best = spot.evidence.score >= STANDS_IN_FROM * best.evidence.score
    return _in_its_words(reading, checker, spot, start, end) or (spot.evidence if is_near_best else None)


def _best_says_more(checker: Checker, spot: Spot) -> bool:
    """Whether a sentence or row of the best passage has all that `spot` has of the question, and more."""
    asked = checker.asked
    return spot.rank > 0 and any(asked & spot.known < asked & s.known for s in checker.spots if s.rank == 0)


def _in_its_words(reading: Reading, checker: Checker, spot: Spot, start: int, end: int) -> Citation | None:
    question = checker.question
    if asks_for_an_account(question):
        words = _account(spot.text, start, end)
        is_news = words and subject(reading.words) - subject(question)
        is_sure = _is_sure(reading, checker, spot, SURE_OF_ACCOUNT)
        return checker.at(words, [spot], words) if is_news and is_sure else None
    if not (reading.is_whole and _is_sure(reading, checker, spot, SURE)):
        return None
    words = _for_the_dates(question, spot.text, start, end) or _whole_list(question, spot.text, start, end)
    # The reader goes by the wording, and may take a number that is about something else.
    checked = can_answer(question, words, spot) and checker.within(spot.evidence).cite(words)
    if not (checked and checked.supported) or has_a_rival(question, words, spot, checker.spots):
        return None
    return checker.at(words, [spot], words if words in spot.text else "")


def _is_sure(reading: Reading, checker: Checker, spot: Spot, least: float) -> bool:
    """The weights add up to 1, and were fitted on the answers to questions of six sets."""
    asked = dict.fromkeys(checker.asked, 1.0)
    met = spot.covers(asked) / max(len(asked), 1)
    sureness = 0.45 * reading.chance + 0.33 * reading.answerable + 0.22 * met
    return sureness >= least and reading.chance >= _least_chance(checker.question, reading.words, spot)


def _least_chance(question: str, words: str, spot: Spot) -> float:
    """Where the reader had to pick one of a kind, nothing else makes up for its doubt."""
    if " or " in question and subject(words) <= subject(question):
        return SURE_OF_CHOICE
    return SURE_OF_NUMBER if values_in(words) and len({value.value for value in spot.values}) > 1 else 0.0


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
    # "31" aircraft are not those of "December 31".
    is_count = words.isdigit() and len(words) < 3
    for spot in sorted(spots, key=lambda spot: -spot.relevance(asked)):
        if found := whole.search(without_dates(spot.text) if is_count else spot.text):
            return spot, *_whole_words(spot.text, *found.span())
    return None


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """With a number's sign and currency, and the other half of a bracket, as in "sixty (60) days"."""
    for word in _WORD.finditer(text):
        if word.start() < end and word.end() > start:
            start, end = min(start, word.start()), max(end, word.end())
    if text.count('"', start, end) % 2:
        start, end = start - text[:start].endswith('"'), end + text[end:].startswith('"')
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


def _whole_list(question: str, sentence: str, start: int, end: int) -> str:
    """The reader may stop after the first of several things that are asked for."""
    words = sentence[start:end]
    rest = _ASKS_PLURAL.search(question) and not values_in(words) and _REST_OF_LIST.match(sentence, end)
    return words + rest[0] if rest else words


def _for_the_dates(question: str, sentence: str, start: int, end: int) -> str:
    """Where a sentence gives a number for each of several dates, those for the dates that are asked."""
    values, asked = values_in(sentence), dates_in(question)
    marked = next((value for value in values if start <= value.start < end), None)
    if not (marked and dates_of(sentence, marked, values)) or asks_for_a_sum(question, ""):
        return ""
    alike = [value for value in values if value.percent == marked.percent]
    near = [v for n, v in enumerate(alike) if abs(n - alike.index(marked)) < max(len(asked), 2)]
    dated = {v: dates_of(sentence, v, values) for v in (alike if "respectively" in sentence else near)}
    numbers = []
    for date in asked:
        fitting = [value for value, dates in dated.items() if len(dates) == 1 and agree(dates, [date])]
        if len(fitting) != 1:
            return ""
        first, last = _whole_words(sentence, fitting[0].start, fitting[0].end)
        numbers.append(sentence[first:last] + f" in {date.year}" * (len(asked) > 1))
    is_as_read = len(asked) == 1 and fitting == [value for value in values if start <= value.start < end]
    return "" if is_as_read else " and ".join(numbers)
