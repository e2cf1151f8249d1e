"""The pages that a question points at."""

import re
from collections.abc import Callable, Sequence

from vera_retriever.pages import Page
from vera_retriever.text.keywords import DOCUMENT_NOUNS
from vera_retriever.text.words import stems

MOST_NAMED = 12
PRINTED_OFFSET = 30
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
).split()
_SPELT_PAGE = re.compile(rf"(?:(?<=\bpage )|(?<=\bslide ))(?:{'|'.join(_CARDINALS)})(?![\w-])")
_THROUGH = r"\s*(?:[-–—]|to|through|thru|bis|到|至)\s*"
_NUMBERS = rf"\d{{1,5}}(?:(?:\s*(?:,\s*and|,|and|und|&)\s*|{_THROUGH})\d{{1,5}})*"
_NUMBERED_PAGES = re.compile(
    rf"\b(?:pages?|slides?|seiten?|folien?|pp?\.)\s*({_NUMBERS})|第\s*({_NUMBERS})\s*页"
)
_OWNER = re.compile(r"\s+of\s+((?:[\w'’.-]+\s*){1,6})")
_PARTS = "it this form policy chapter section appendix exhibit schedule attachment slides statement scan text"
_DOCUMENT_WORDS = stems(" ".join([*DOCUMENT_NOUNS, _PARTS]))
_ORDINAL_PAGE = re.compile(
    rf"\b(?:({'|'.join(_ORDINALS)})[ -](?:to[ -])?(?=last))?"
    rf"({'|'.join(_ORDINALS)}|last|final|cover|title|front) (?:cover )?(?:page|slide)\b"
)
_FRONT_MATTER = re.compile(
    r"\b(?:(?:title|authors?|presenters?) of|who (?:wrote|authored|presented)) (?:this|these|the) "
    rf"(?:{'|'.join(sorted(DOCUMENT_NOUNS))}|slides)\W*$"
)


def pages_named(
    question: str, page_count: int, fetch: Callable[[range], Sequence[Page]], name: str = ""
) -> dict[int, float]:
    """The pages of the document `name` that a question points at, as in "slides 3-5", and how surely.

    A number means the page on which it is printed, or less surely that position in the file.
    """
    question = _SPELT_PAGE.sub(lambda found: str(_CARDINALS.index(found[0]) + 1), question.casefold())

    def pointers(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return [found for found in pattern.finditer(question) if _is_of_document(found, name)]

    asked = [number for found in pointers(_NUMBERED_PAGES) for number in _listed(found[1] or found[2])]
    named = {1: 0.5} if _FRONT_MATTER.search(question) else {}
    for number in asked[:MOST_NAMED]:
        # Front matter puts a printed number later in the file, and two-page spreads put it earlier.
        near = range(
            max(number // 2, number - PRINTED_OFFSET, 1), min(number + PRINTED_OFFSET, page_count) + 1
        )
        printed = [page.number for page in fetch(near) if _is_numbered(page, str(number))]
        named |= dict.fromkeys(printed if 0 < len(printed) < 3 else [number], 1.0)
        named.setdefault(number, 0.5)
    for ordinal, word in (found.groups() for found in pointers(_ORDINAL_PAGE)):
        if word in ("last", "final"):
            named[page_count - (_ORDINALS.index(ordinal) if ordinal else 0)] = 1.0
        else:
            named[_ORDINALS.index(word) + 1 if word in _ORDINALS else 1] = 1.0
    return {number: surely for number, surely in named.items() if 1 <= number <= page_count}


def _is_of_document(found: re.Match[str], name: str) -> bool:
    """The first page of a search engine's results is what a question is about, not where to look."""
    owner = _OWNER.match(found.string, found.end())
    if owner is None or owner[1][0].isdigit():
        return True
    return (
        not stems(owner[1]).isdisjoint(_DOCUMENT_WORDS) or stems(owner[1].split()[0]) >= stems(name) > set()
    )


def _listed(numbers: str) -> list[int]:
    spans = re.findall(rf"(\d+)(?:{_THROUGH}(\d+))?", numbers)
    return [n for a, b in spans for n in range(int(a), max(int(a), int(b or a)) + 1)[:MOST_NAMED]]


def _is_numbered(page: Page, number: str) -> bool:
    if page.label == number != str(page.number):
        return True
    edges = (row.text.split() for row in page.rows if row.box.y0 > 0.9 or row.kind == "margin")
    return any(number in (*words[:1], *words[-1:]) for words in edges)
