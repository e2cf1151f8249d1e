"""The pages that a question points at."""

import re
from collections.abc import Callable, Sequence

from vera_retriever.pages import Page

MOST_NAMED = 4
PRINTED_OFFSET = 30
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
).split()
_SPELT_PAGE = re.compile(rf"(?:(?<=\bpage )|(?<=\bslide ))(?:{'|'.join(_CARDINALS)})(?![\w-])")
_NUMBERED_PAGES = re.compile(
    r"\b(?:pages?|slides?|seiten?|folien?|p\.)\s*(\d{1,5}(?:\s*(?:,|and|und|&)\s*\d{1,5})*)|第\s*(\d{1,5})\s*页"
)
_ORDINAL_PAGE = re.compile(
    rf"\b(?:({'|'.join(_ORDINALS)})[ -](?:to[ -])?(?=last))?"
    rf"({'|'.join(_ORDINALS)}|last|final|cover|title|front) (?:cover )?(?:page|slide)\b"
)


def pages_named(question: str, page_count: int, fetch: Callable[[range], Sequence[Page]]) -> dict[int, float]:
    """The pages that a question points at, as in "on slide 7" or "the last page", and how surely.

    A number means the page on which it is printed, or less surely that position in the file.
    """
    question = _SPELT_PAGE.sub(lambda found: str(_CARDINALS.index(found[0]) + 1), question.casefold())
    asked = [int(n) for found in _NUMBERED_PAGES.finditer(question) for n in re.findall(r"\d+", found[0])]
    named: dict[int, float] = {}
    for number in asked[:MOST_NAMED]:
        # Front matter puts a printed number later in the file, and two-page spreads put it earlier.
        near = range(
            max(number // 2, number - PRINTED_OFFSET, 1), min(number + PRINTED_OFFSET, page_count) + 1
        )
        printed = [page.number for page in fetch(near) if _is_numbered(page, str(number))]
        named |= dict.fromkeys(printed if 0 < len(printed) < 3 else [number], 1.0)
        named.setdefault(number, 0.5)
    for ordinal, word in _ORDINAL_PAGE.findall(question):
        if word in ("last", "final"):
            named[page_count - (_ORDINALS.index(ordinal) if ordinal else 0)] = 1.0
        else:
            named[_ORDINALS.index(word) + 1 if word in _ORDINALS else 1] = 1.0
    return {number: surely for number, surely in named.items() if 1 <= number <= page_count}


def _is_numbered(page: Page, number: str) -> bool:
    if page.label == number != str(page.number):
        return True
    edges = (row.text.split() for row in page.rows if row.box.y0 > 0.9 or row.kind == "margin")
    return any(number in (*words[:1], *words[-1:]) for words in edges)
