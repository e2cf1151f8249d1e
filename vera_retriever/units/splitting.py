"""Pages cut into units, each knowing its section."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from vera_retriever.pages import Page
from vera_retriever.text.labels import comparable, without_units
from vera_retriever.text.scripts import RIGHT_TO_LEFT
from vera_retriever.text.sentences import ends_sentence, sentence_starts
from vera_retriever.units.figures import with_figures
from vera_retriever.units.paragraphs import Paragraph, gather_paragraphs
from vera_retriever.units.tables import describe_table
from vera_retriever.units.unit import LONGEST, SHORT_TITLE, Part, Unit


def split_units(pages: Sequence[Page]) -> list[Unit]:
    """The units of some pages of one document, in reading order."""
    units: list[Unit] = []
    paragraphs, by_number = gather_paragraphs(pages), {page.number: page for page in pages}
    section: tuple[str, ...] = ()
    loose, last_page = "", 0  # A heading that opens no section serves to the end of its page.
    for number, paragraph in enumerate(paragraphs):
        page, first = paragraph.places[0]
        after = paragraphs[number + 1] if number + 1 < len(paragraphs) else None
        if page != last_page or first.section:
            loose = ""
        if first.section or paragraph.kind != "figure" or page != last_page:
            section = first.section  # Words in pictures are read after sections are found.
        last_page = paragraph.places[-1].page
        found = list(_cut(paragraph, number, section[-1] if section else loose, section))
        if paragraph.kind == "table":
            running = [row.text for row in by_number[page].rows if row.kind == "margin"]
            found = describe_table(found, paragraph, units, after, running)
        elif _is_heading(paragraph, section, after):
            found = [replace(unit, introduces=True) for unit in found]
        elif section and len(found) > 1 and comparable(found[0].text) == comparable(section[-1]):
            found[0] = replace(found[0], introduces=True)  # A clause's run-in heading.
        if paragraph.kind == "heading":
            loose = paragraph.text[:SHORT_TITLE]
        units += found
    return with_figures(units, pages)


def _is_heading(paragraph: Paragraph, section: tuple[str, ...], after: Paragraph | None) -> bool:
    """Whether it names its section, or stands out above text. What stands out above nothing may be a fact."""
    if len(paragraph.places) > 6 or paragraph.kind not in ("heading", "text"):
        return False
    own = comparable(without_units(paragraph.text)) if section else ""
    name = comparable(without_units(section[-1])) if section else ""
    if own and own == name:
        return True
    if name and name in own and len(own) < len(name) + 90 and after and after.kind == "table":
        return not ends_sentence(paragraph.text)  # With its company and its period.
    if paragraph.kind != "heading" or after is None:
        return False
    return after.kind != "heading" or bool(own and own in comparable(section[-1]))


def _cut(paragraph: Paragraph, number: int, heading: str, section: tuple[str, ...]) -> Iterator[Unit]:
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
            if paragraph.kind == "table" and joint.count("\n") > 2:
                joint = "\n"  # A sheet's repeated name lay between.
            previous_end = end
            cells = paragraph.places[rows[0]].row.cells
            yield Unit(body, paragraph.kind, parts, number, joint, heading, (), span, section, cells=cells)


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
