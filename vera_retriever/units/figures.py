"""A picture's caption and words, or a whole slide, as one unit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from vera_retriever.pages import Box, Page
from vera_retriever.text.labels import FIGURE_CAPTION
from vera_retriever.units.unit import LONGEST, PICTURE, Part, Unit

MOST_WORDS = 4_000
"""In characters. A picture that holds more is a page of text or a drawing, rather than a chart."""


def with_figures(units: list[Unit], pages: Sequence[Page]) -> list[Unit]:
    for page in pages:
        for picture in _regions(page):
            units = _with_figure(units, page, picture)
    return units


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
        # A scan, or a figure that is mostly text: its sentences and rows serve better.
        return _with_all_words(units, inside, _caption(here, picture))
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
    earlier = [unit for unit in here if unit.parts[0].box.y0 <= region.y0][-1:]
    heading, section = next(((unit.heading, unit.section) for unit in (*members, *earlier)), ("", ()))
    figure = Unit(
        text, "figure", (Part(page.number, region, region),), paragraph, heading=heading, section=section
    )
    return [*units[:place], figure, *(unit for unit in units[place:] if id(unit) not in chosen)]


def _with_all_words(units: list[Unit], inside: Sequence[Unit], caption: Sequence[Unit]) -> list[Unit]:
    pieces = {id(unit) for unit in inside if unit.kind == "figure"}
    members = {id(unit): unit for unit in (*caption, *inside)}.values()
    words = "".join(unit.joint + unit.text for unit in members).strip()
    if len(words) > MOST_WORDS:
        return units
    return [replace(unit, figure=words) if id(unit) in pieces else unit for unit in units]


def _caption(units: Sequence[Unit], picture: Box) -> list[Unit]:
    """The opening of the nearest paragraph that calls itself a figure, or else a heading right above."""

    def distance(unit: Unit) -> float:
        box = unit.parts[0].box
        beside = box.x1 < picture.x0 - 0.2 or box.x0 > picture.x1
        return 1.0 if beside else max(box.y0 - picture.y1, picture.y0 - box.y1, 0.0)

    openings = [unit for unit in units if unit.joint == "\n" and unit.kind != "figure"]
    named = [unit for unit in openings if FIGURE_CAPTION.match(unit.text) and distance(unit) < 0.08]
    titles = [
        u for u in openings if u.kind == "heading" and u.parts[0].box.y0 < picture.y0 and distance(u) < 0.04
    ]
    if not (named or titles):
        return []
    nearest = min(named or titles, key=distance)
    return [unit for unit in units if unit.paragraph == nearest.paragraph][:2]
