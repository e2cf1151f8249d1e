"""The smallest things worth quoting: a sentence, a table row, or a figure with its caption and words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from vera_retriever.pages import Box, Page, RowKind
from vera_retriever.text.scripts import RIGHT_TO_LEFT
from vera_retriever.text.sentences import sentence_starts
from vera_retriever.units.paragraphs import AMOUNT, Paragraph, gather_paragraphs

LONGEST = 600
"""Characters in a unit; anything longer is cut at a clause or a row."""
PICTURE = "[Picture]"
"""The text of a picture with no caption and no words."""

_CAPTION = re.compile(
    r"(fig(ure)?|chart|exhibit|graph|diagram|abb(ildung)?|图表?|図|شكل)\.?\s*\d", re.IGNORECASE
)


class Part(NamedTuple):
    """The share of a unit that lies in one row or picture."""

    page: int
    box: Box
    own: Box
    """The stretch of the row that the unit's characters take, by proportion."""


@dataclass(frozen=True)
class Unit:
    text: str
    kind: RowKind
    parts: tuple[Part, ...]
    paragraph: int
    """Shared by the units of one paragraph or table of a document."""
    joint: str = "\n"
    """What stands between the unit before and this one."""
    heading: str = ""
    """The last heading before it."""
    header: tuple["Unit", ...] = ()
    """For a table row, the rows that name its columns."""
    span: tuple[int, int] | None = None
    section: tuple[str, ...] = ()
    """The headings that it stands under, outer to inner."""

    @property
    def page(self) -> int:
        return self.parts[0].page

    @property
    def in_context(self) -> str:
        """The text with what a reader needs to make sense of it."""
        if self.header:
            return "\n".join(unit.text for unit in (*self.header, self))
        return f"{self.heading}: {self.text}" if self.heading and self.kind != "heading" else self.text


def split_units(pages: Sequence[Page]) -> list[Unit]:
    """The units of some pages of one document, in reading order."""
    units: list[Unit] = []
    heading, last_page = "", 0
    for number, paragraph in enumerate(gather_paragraphs(pages)):
        if paragraph.places[0].page - last_page > 1:
            heading = ""
        last_page = paragraph.places[-1].page
        found = list(_cut(paragraph, number, heading))
        if paragraph.kind == "table":
            header = _header_rows(found)
            found[len(header) :] = [replace(unit, header=header) for unit in found[len(header) :]]
        elif paragraph.kind == "heading":
            heading = paragraph.text[:150]
        units += found
    for page in pages:
        for picture in _regions(page):
            units = _with_figure(units, page, picture)
    return units


def _cut(paragraph: Paragraph, number: int, heading: str) -> Iterator[Unit]:
    text = paragraph.text
    if paragraph.kind == "table":
        starts = paragraph.starts
    else:
        starts = [0] if paragraph.kind == "figure" else [0, *sentence_starts(text)]
    previous_end = None
    for sentence in pairwise([*starts, len(text)]):
        for start, end in _within_limit(paragraph, *sentence):
            if not (body := text[start:end].strip()):
                continue
            start = text.index(body, start)
            end = start + len(body)
            rows = range(bisect_right(paragraph.starts, start) - 1, bisect_left(paragraph.starts, end))
            parts = tuple(_part(paragraph, row, start, end) for row in rows)
            source = paragraph.places[0].row.span
            span = None if source is None else (source[0] + start, source[0] + end)
            joint = "\n" if previous_end is None else text[previous_end:start]
            previous_end = end
            yield Unit(body, paragraph.kind, parts, number, joint, heading, span=span)


def _within_limit(paragraph: Paragraph, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST and paragraph.kind != "table":
        low, high = start + LONGEST // 3, start + LONGEST
        marks = (paragraph.text.rfind(mark, low, high) for mark in ("\n", "; ", "；", ", ", "，", "، ", " "))
        cut = next((place + 1 for place in marks if place > 0), high)
        yield start, cut
        start = cut
    yield start, end


def _part(paragraph: Paragraph, index: int, start: int, end: int) -> Part:
    page, row = paragraph.places[index]
    shares = [(edge - paragraph.starts[index]) / max(len(row.text), 1) for edge in (start, end)]
    first, last = (min(max(share, 0.0), 1.0) for share in shares)
    if RIGHT_TO_LEFT.search(row.text):
        first, last = 1 - last, 1 - first
    width = row.box.x1 - row.box.x0
    return Part(page, row.box, row.box._replace(x0=row.box.x0 + first * width, x1=row.box.x0 + last * width))


def _header_rows(rows: Sequence[Unit]) -> tuple[Unit, ...]:
    """The rows above the first amounts, or else the first row. A table that starts with amounts has none."""
    first_amount = next((n for n, row in enumerate(rows) if AMOUNT.search(row.text)), len(rows))
    return tuple(rows[: min(first_amount, 3) if first_amount < min(len(rows), 6) else 1])


def _regions(page: Page) -> tuple[Box, ...]:
    """What is quoted whole: each picture, or all of a slide, whose bullets mean little without its title."""
    rows = [row for row in page.rows if row.kind != "margin"]
    if page.width > page.height and len(rows) > 1 and sum(len(row.text) + 1 for row in rows) <= LONGEST:
        return (reduce(Box.union, [*(row.box for row in rows), *page.pictures]),)
    return page.pictures


def _with_figure(units: list[Unit], page: Page, picture: Box) -> list[Unit]:
    """`units` with a picture's caption and words made into one, whose box is the whole region."""
    here = [unit for unit in units if all(part.page == page.number for part in unit.parts)]
    inside = [
        unit for unit in here if all(part.box.overlap(picture) > part.box.area / 2 for part in unit.parts)
    ]
    if sum(len(unit.text) for unit in inside) > LONGEST:
        return units  # A scan, or a figure that is mostly text: its sentences and rows serve better.
    chosen = {id(unit) for unit in (*inside, *_caption(here, picture))}
    members = [unit for unit in here if id(unit) in chosen]
    if not members and here and picture.area < 0.1:
        return units
    region = picture
    for part in (part for unit in members for part in unit.parts):
        region = region.union(part.box)
    text = "".join(unit.joint + unit.text for unit in members if unit.text != PICTURE).strip() or PICTURE
    later = (n for n, unit in enumerate(units) if id(unit) in chosen or unit.page > page.number)
    place = next(later, len(units))
    paragraph = max((unit.paragraph for unit in units), default=0) + 1
    heading = members[0].heading if members else ""
    figure = Unit(text, "figure", (Part(page.number, region, region),), paragraph, heading=heading)
    return [*units[:place], figure, *(unit for unit in units[place:] if id(unit) not in chosen)]


def _caption(units: Sequence[Unit], picture: Box) -> list[Unit]:
    """The opening of the nearest paragraph that calls itself a figure, or else a heading right above."""

    def distance(unit: Unit) -> float:
        box = unit.parts[0].box
        beside = box.x1 < picture.x0 - 0.2 or box.x0 > picture.x1
        return 1.0 if beside else max(box.y0 - picture.y1, picture.y0 - box.y1, 0.0)

    openings = [unit for unit in units if unit.joint == "\n" and unit.kind != "figure"]
    named = [unit for unit in openings if _CAPTION.match(unit.text) and distance(unit) < 0.08]
    titles = [
        u for u in openings if u.kind == "heading" and u.parts[0].box.y0 < picture.y0 and distance(u) < 0.04
    ]
    if not (named or titles):
        return []
    nearest = min(named or titles, key=distance)
    return [unit for unit in units if unit.paragraph == nearest.paragraph][:2]
