"""Rows joined into paragraphs, across line, column and page breaks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from vera_retriever.pages import Page, Row, RowKind
from vera_retriever.text.scripts import TAKES_NO_SPACE
from vera_retriever.text.sentences import ends_sentence

AMOUNT = re.compile(r"\d[.,]\d|\d\s?%|\b(?!(?:19|20)\d\d\b)\d{3,}\b|[\s|]\d{1,2}[\s|]*$")
"""A number that is data, unlike the years and dates of column headers."""
_WORD = re.compile(r"[\w-]+")
_ENDING = re.compile(r"(?:ment|ing|ed|e?r|or|ly|ness|able|al|ance|ence|ful|ity|ive|(?:a?t)?ion|ship|fore)s?")
FULL_ROW_BYTES = 45
"""A row this long that stops mid-sentence was cut by the margin, rather than being a label or list item."""
INTERRUPTIONS = 4
"""How many captions, tables and footnotes may stand between the two halves of a sentence."""


class Place(NamedTuple):
    """A row, and the number of its page."""

    page: int
    row: Row


@dataclass
class Paragraph:
    kind: RowKind
    places: list[Place] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    """Where each row begins in `text`."""
    text: str = ""

    def add(self, place: Place, vocabulary: set[str]) -> None:
        if self.places:
            joint = between(self.places[-1], place)
            if place.row.span is None and self.kind in ("text", "heading"):
                self.text, joint = _flow(self.text, place.row.text, vocabulary)
            self.text += joint
        self.places.append(place)
        self.starts.append(len(self.text))
        self.text += place.row.text


def between(before: Place, after: Place) -> str:
    """What separates two rows as they stand: for typeset text, as much white space as in the source."""
    if before.row.span is None or after.row.span is None:
        return "\n"
    gap = after.row.span[0] - before.row.span[1]
    same_line = (
        before.row.block == after.row.block if before.page == after.page else gap < 2 and _wraps(before.row)
    )
    if same_line and after.row.kind != "table":
        return " " * gap
    return "\n".rjust(gap) if gap > 1 and _on_next_line(before, after) else "\n" * gap


def gather_paragraphs(pages: Sequence[Page]) -> list[Paragraph]:
    """The paragraphs, tables and figures of one document's `pages`, without running headers and footers."""
    vocabulary = {word.lower() for page in pages for row in page.rows for word in _WORD.findall(row.text)}
    paragraphs: list[Paragraph] = []
    for page in pages:
        rows = [row for row in page.rows if row.kind != "margin"]
        for (_, kind, _), block in groupby(rows or page.rows, key=_paragraph_key):
            places = [Place(page.number, row) for row in block]
            paragraph = _continued(paragraphs, places)
            if paragraph is None:
                paragraphs.append(paragraph := Paragraph(kind))
            for place in places:
                paragraph.add(place, vocabulary)
    return paragraphs


def _paragraph_key(row: Row) -> tuple[int, RowKind, tuple[str, ...]]:
    """A clause starts a paragraph, though no gap may show it."""
    return row.block, row.kind, row.section


def _continued(paragraphs: Sequence[Paragraph], places: Sequence[Place]) -> Paragraph | None:
    """The paragraph that goes on at `places`, if there is one."""
    place = places[0]
    row = place.row
    if row.span and row.is_header and (table := _repeated_table(paragraphs, places)):
        return table
    for skipped, paragraph in enumerate(paragraphs[: -INTERRUPTIONS - 2 : -1]):
        page, last = paragraph.places[-1]
        if place.page - page > 1 or (skipped and row.span):
            break
        if paragraph.kind != row.kind or row.kind not in ("text", "table"):
            continue
        if row.section != last.section and not row.text[:1].islower():
            return None
        unfinished = not ends_sentence(last.text)
        long = len(last.text.encode()) >= FULL_ROW_BYTES
        if row.span and last.span:
            next_line = _on_next_line(paragraph.places[-1], place)
            if row.kind == "table":
                return paragraph if next_line else None
            goes_on = (unfinished and (long or row.text[0].islower())) or (
                page != place.page and _wraps(last)
            )
            return paragraph if next_line and goes_on else None
        if row.kind == "table" and page != place.page and not skipped and _same_table(paragraph, places):
            return paragraph
        jumps = page != place.page or row.box.y0 < last.box.y0
        if row.kind == "text" and unfinished:
            if row.text[:1].islower() and (not skipped or (long and jumps)):
                return paragraph
            if not skipped and long and jumps and len(paragraph.places) > 1:
                return paragraph
    return None


def _repeated_table(paragraphs: Sequence[Paragraph], places: Sequence[Place]) -> Paragraph | None:
    """A typeset table has its headers again on each page, and a sheet its name too."""
    page, row = places[0]
    table = next((p for p in reversed(paragraphs) if p.kind != "heading"), None)
    if table is None or table.kind != "table":
        return None
    last_page, last = table.places[-1]
    return (
        table
        if last_page == page - 1 and last.section == row.section and _same_table(table, places)
        else None
    )


def _same_table(table: Paragraph, places: Sequence[Place]) -> bool:
    """Whether the rows at the top of a page repeat the headers of the table before, or go on without any."""
    first, headers = places[0].row, {place.row.text for place in places if place.row.is_header}
    if headers:
        return headers <= {place.row.text for place in table.places if place.row.is_header}
    return len(first.cells) == len(table.places[-1].row.cells) > 1 or AMOUNT.search(first.text) is not None


def _on_next_line(before: Place, after: Place) -> bool:
    """Whether no blank line parts two typeset rows. A CRLF or an indent also widens the gap in the source."""
    if before.page == after.page:
        return after.row.box.y0 - before.row.box.y1 < 1e-4
    assert before.row.span and after.row.span
    return after.row.span[0] - before.row.span[1] < 2 or after.row.text[0].islower()


def _wraps(row: Row) -> bool:
    """Whether a typeset row fills its line."""
    return row.box.x1 - row.box.x0 > 0.85


def _flow(text: str, following: str, vocabulary: set[str]) -> tuple[str, str]:
    """`text` without a hyphen that only broke a word, and what joins it to the next row."""
    if TAKES_NO_SPACE.match(text[-1:]) and TAKES_NO_SPACE.match(following):
        return text, ""
    if not (text[-1:] in "-\u00ad\u2010" and text[-2:-1].isalnum()):
        return text, " "
    if not (following[:1].islower() and text[-2].isalpha()):
        return text, ""
    left, right = _WORD.findall(text[-60:-1])[-1].lower(), _WORD.findall(following)[0].lower()
    # The second half is always in the vocabulary, as the start of its row; the first is only if it is a word.
    are_words = len(left) > 3 and left in vocabulary and not _ENDING.fullmatch(right)
    compound = "-" in left or f"{left}-{right}" in vocabulary or are_words
    return (text if compound and left + right not in vocabulary else text[:-1]), ""
