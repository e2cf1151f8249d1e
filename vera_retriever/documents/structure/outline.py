"""A PDF's bookmarks, placed on the rows that they name."""

from collections.abc import Sequence
from dataclasses import replace

from vera_retriever.documents.engine import opened
from vera_retriever.documents.structure.blocks import Style, style_of
from vera_retriever.documents.structure.heading import LONGEST, Heading
from vera_retriever.pages import Page
from vera_retriever.text.labels import FIGURE_CAPTION, TABLE_CAPTION, comparable, plain
from vera_retriever.text.numbering import leading_number

FEWEST = 3


def with_outline(found: list[Heading], pdf: bytes, pages: Sequence[Page], body: Style) -> list[Heading]:
    """`found` with the bookmarks among them, unless few are printed, as with "Page 1" or file names."""
    with opened(pdf) as document:
        entries = document.get_toc()
    by_number = {page.number: page for page in pages}
    entries = [
        (level, plain(title), by_number[number])
        for level, title, number in entries
        if number in by_number and not (FIGURE_CAPTION.match(title) or TABLE_CAPTION.match(title))
    ]
    if sum(level == 1 for level, _, _ in entries) == 1:  # It names the whole document.
        entries = [entry for entry in entries if entry[0] > 1]
    headings = {(heading.page, heading.row): heading for heading in found}
    lines = {page.number: [comparable(row.text) for row in page.rows] for _, _, page in entries}
    placed: dict[tuple[int, int], Heading] = {}
    for level, title, page in entries:
        named = [n for n in _rows_named(title, page, lines[page.number]) if (page.number, n) not in placed]
        if named:
            n = min(named, key=lambda n: (page.number, n) not in headings)
            row, known = page.rows[n], headings.get((page.number, n))
            number = leading_number(row.text) if known is None else known.number
            text = title if leading_number(title) or not number else f"{number.label} {title}"
            heading = known or Heading(page.number, n, text, style_of(row, text, body), number)
            placed[page.number, n] = replace(heading, text=text[:LONGEST], level=level, reach="section")
    if len(placed) < max(FEWEST, len(entries) / 2):
        return found
    named_already = {(heading.page, comparable(heading.text)) for heading in placed.values()}
    others = {
        (page, row): heading
        for (page, row), heading in headings.items()
        if not (
            (page, row - 1) in placed
            and any(p == page and comparable(heading.text) in t for p, t in named_already)
        )
    }
    return [heading for _, heading in sorted((others | placed).items())]


def _rows_named(title: str, page: Page, lines: list[str]) -> list[int]:
    """The rows that start with the title, or hold its start; the printed title may have a number too."""
    wanted = comparable(title)
    exact, opening = [], []
    for n, row in enumerate(page.rows):
        if row.kind in ("margin", "figure") or not lines[n] or not wanted:
            continue
        number = leading_number(row.text)
        for line in {lines[n], comparable(number.rest) if number else lines[n]}:
            if line == wanted:
                exact.append(n)
            elif line and "".join([line, *lines[n + 1 : n + 3]]).startswith(wanted):
                opening.append(n)
    return (
        exact
        or [n for n in opening if len(lines[n]) < len(wanted) or not page.rows[n].text[-1].isdigit()][:1]
    )
