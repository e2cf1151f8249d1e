"""The lines of a filing's main statements that a question asks for.

A filing repeats each line for its segments and in its notes, in words that match a question better.
"""

import re
from collections.abc import Mapping, Sequence

from vera_retriever.pages import Page
from vera_retriever.text.keywords import asks_why, keywords
from vera_retriever.text.periods import lengths_in, quarters_in
from vera_retriever.text.shorthand import in_their_words
from vera_retriever.text.statements import without_asides
from vera_retriever.text.words import Terms, names, stems

Line = tuple[int, str]
"""A page's number and a row's text."""

ALIKE = 0.6
"""The share of their words that a question and a line's name must have in common."""
PERHAPS = 0.5
"""How surely a question means an input of its measure, or the nearest line of where it points."""

_IDLE = stems("total net provided used activities flow equivalents end year period consolidated s t")
_OF_A_QUESTION = stems(
    "amount value figure balance level company firm fiscal quarter first second third fourth close annual "
    "during between usd dollars thousands millions billions report record make made spend spent hold held "
    "get bring brought generate expense change increase decrease grow growth rise fall drop compare"
)
"""Words that a question may add to a line's name. In the name itself, they make it another line."""
_SYNONYMS = "revenue sales turnover", "income earnings profit loss", "purchases payments acquire additions"
_SAME = {term: min(stems(words)) for words in _SYNONYMS for term in stems(words)}
_BRACKETS = re.compile(r"\(.*?\)")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_ASKS_AMOUNT = re.compile(r"\b(?:how much|what (?:was|were)|total|amount|quarter)\b", re.IGNORECASE)


def lines_asked_for(
    question: str, found: Sequence[str], pointed_at: Sequence[str], statements: Mapping[str, Sequence[Page]]
) -> dict[Line, float]:
    """How surely each is meant. `statements` are one document's by kind, and `found` the best chunks."""
    # The cash flow statement comes last, since it repeats the others' names for their changes.
    every = [page for kind in sorted(statements, key="cash".__eq__) for page in statements[kind]]
    pointed = [page for kind in pointed_at for page in statements.get(kind, ())]
    text = " ".join(page.text for page in every)
    reworded = in_their_words(question, [text] if pointed else found)
    glosses = [gloss for gloss in _BRACKETS.findall(reworded) if gloss not in question]
    asks_amount = pointed or glosses or _YEAR.search(reworded) or _ASKS_AMOUNT.search(reworded)
    if not asks_amount or asks_why(question) or not _has_the_period(reworded, text):
        return {}
    lines, plain = _Lines(pointed or every), reworded
    for gloss in glosses:
        plain = plain.replace(gloss, "")
    meant: dict[Line, float] = {}
    # The name of a segment or a product makes its own figure the one that is wanted.
    if (
        not names(re.sub(r"(?:^|(?<=[.?] ))\S+|\S+ \(.*?\)", "", reworded)) - _OF_A_QUESTION - _IDLE
        or pointed
    ):
        for words in (words for gloss in glosses for words in gloss.strip("()").split(";")):
            meant |= dict.fromkeys(lines.most_alike(_terms(words), ALIKE), 1.0 if pointed else PERHAPS)
    asked = _terms(re.sub(r"\bearn(?:ed)?\b|\bfinancial year\b", "", plain))
    exact = lines.most_alike(asked, ALIKE, in_full=True) or lines.most_alike(
        asked - _OF_A_QUESTION, ALIKE, in_full=True
    )
    if pointed and not (exact or meant):
        return dict.fromkeys(lines.most_alike(asked - _OF_A_QUESTION, 0.01), PERHAPS)
    return meant | dict.fromkeys(exact, 1.0)


class _Lines:
    def __init__(self, pages: Sequence[Page]) -> None:
        self._names = {
            (page.number, row.text): _terms(without_asides(row.cells[0].text))
            for page in pages
            for row in page.rows
            if row.cells[1:] and not row.is_header and re.search(r"\d", row.text)
        }

    def most_alike(self, asked: Terms, least: float, in_full: bool = False) -> list[Line]:
        """Those whose names fit best, on the first page that has one. `in_full`, they have all the words."""
        fitting = {
            line: name for line, name in self._names.items() if asked and (asked <= name or not in_full)
        }
        shares = {line: len(name & asked) / len(name | asked) for line, name in fitting.items()}
        best = max([least, *shares.values()])
        lines = [line for line, share in shares.items() if share == best]
        return [line for line in lines if line[0] == lines[0][0]]


def _has_the_period(question: str, text: str) -> bool:
    years, lengths = set(map(int, _YEAR.findall(text))), lengths_in(text)
    shorter = lengths_in(question) - {12}
    if shorter and "fiscal" in question.lower():
        years |= {year + 1 for year in years}  # A quarter may end in the year before its fiscal year does.
    # A quarter's statements say which it is by the longer period that stands beside it.
    is_the_quarter = quarters_in(question) <= {max(lengths, default=0) // 3}
    return shorter <= lengths and is_the_quarter and set(map(int, _YEAR.findall(question))) <= years


def _terms(text: str) -> Terms:
    return frozenset(_SAME.get(term, term) for term in stems(keywords(text)) - _IDLE if term.isalpha())
