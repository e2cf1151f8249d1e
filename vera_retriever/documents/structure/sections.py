"""Gives a document its title, and each row the headings that it stands under."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vera_retriever.documents.structure.blocks import Style, blocks_of, body_style
from vera_retriever.documents.structure.finding import find_headings
from vera_retriever.documents.structure.heading import Heading
from vera_retriever.documents.structure.nesting import OpenSections
from vera_retriever.documents.structure.outline import with_outline
from vera_retriever.documents.structure.titles import find_title
from vera_retriever.pages import Document, Page


def with_sections(document: Document) -> Document:
    """A title that the document's format has given it is kept."""
    blocks = blocks_of(document.pages)
    body = body_style(blocks)
    title, cover = find_title(blocks, body)
    headings = find_headings(blocks[len(cover) :], body)
    if not document.is_typeset:
        headings = with_outline(headings, document.pdf, document.pages, body)
    pages = tuple(_with_paths(document.pages, headings, body))
    return replace(document, pages=pages, title=document.title or title)


def _with_paths(pages: Sequence[Page], headings: Sequence[Heading], body: Style) -> Iterator[Page]:
    starts = {(heading.page, heading.row): heading for heading in headings}
    are_slides = 2 * sum(page.width > page.height for page in pages) > len(pages)
    are_slides &= not any(heading.level for heading in headings)
    sections, previous = OpenSections(body), 0
    for page in pages:
        if are_slides or page.number != previous + 1:
            sections.clear()
        elif next((row.kind for row in page.rows if row.kind != "margin"), "table") != "table":
            sections.end_statement()
        previous, rows, block, path = page.number, [], None, sections.path
        for n, row in enumerate(page.rows):
            if row.kind != "margin":
                heading = starts.get((page.number, n))
                goes_on = not heading and (row.block == block or row.text[:1].islower())
                if not goes_on and sections.end_paragraph():
                    path = sections.path
                if heading:
                    sections.enter(heading)
                    path = sections.path
                block = row.block
            rows.append(replace(row, section=() if row.kind == "margin" else path))
        yield replace(page, rows=tuple(rows))
