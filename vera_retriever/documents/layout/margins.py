"""Running headers, footers, page numbers and logos: what repeats from page to page and says nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from vera_retriever.pages import Box, Page, Row

_TOP, _BOTTOM = 0.12, 0.87
_MAX_ROWS = 4
_DIGITS = re.compile(r"\d{1,6}")
_PAGE_WORD = re.compile(r"(\b(page|pg|p|s|seite|p[aá]gina|pag|slide|folie|sheet|صفحة)\W*(no|number)?|第)\W*$")
_LABEL = re.compile(r"[^\W\d][.:]? ?[#-]?$")
_SERIAL = re.compile(r"(\b(number|no|nr|id)\.?:?|#) ?$|[^\W\d]-$")
_ROMAN = re.compile(r"[-– ]*(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})[-– ]*")


def mark_margins(pages: list[Page]) -> list[Page]:
    """The pages with running headers and footers marked, and moved to their start and end."""
    edges = [_edges(page) for page in pages]
    seen = defaultdict(list)
    for page, (top, bottom) in zip(pages, edges, strict=True):
        for key in {key for row in top + bottom for key in _keys(row, page)}:
            seen[key].append(page.number)
    enough = 2 if len(pages) <= 4 else 3
    # A header is on every page of a stretch, or every other; a heading turns up now and then.
    running = {
        key
        for key, numbers in seen.items()
        if len(numbers) >= enough
        and sum(b - a <= 2 for a, b in pairwise(numbers)) >= max(enough - 1, len(numbers) / 2)
    }
    marked = []
    for page, sides in zip(pages, edges, strict=True):
        header, footer = (
            _outermost(side, [row for row in side if running.intersection(_keys(row, page))])
            for side in sides
        )
        marked.append(_with_margins(page, header, [row for row in footer if row not in header]))
    return marked


def _edges(page: Page) -> tuple[list[Row], list[Row]]:
    """The rows that could be margins at the top and at the bottom, outermost first."""
    if len(page.rows) < 2:
        return [], []
    rows = sorted(page.rows, key=lambda row: row.box.y0)
    heights = [row.box.y1 - row.box.y0 for row in rows]
    # A title repeats from slide to slide, but it is larger than the rest; a table's header repeats too.
    tallest = max(1.15 * median(heights), 11 / page.height)
    top = [row for row in rows[:_MAX_ROWS] if row.box.y1 < _TOP]
    bottom = [row for row in rows[: -_MAX_ROWS - 1 : -1] if row.box.y0 > _BOTTOM]
    if not bottom and rows[-1].text.isdigit() and rows[-1].kind == "text":
        bottom = [rows[-1]]  # A printed web page puts its number wherever the text ends.

    def could_be(row: Row) -> bool:
        inside = row.kind == "table" and sum(other.block == row.block for other in rows) > 2
        return not inside and (row.box.y1 - row.box.y0 <= tallest or row.text.isdigit())

    sideways = [row for row in rows if (row.box.x1 < _TOP or row.box.x0 > _BOTTOM) and _is_tall(row.box)]
    return list(filter(could_be, top)), list(filter(could_be, bottom)) + sideways


def _is_tall(box: Box) -> bool:
    return box.y1 - box.y0 > 3 * (box.x1 - box.x0)


def _keys(row: Row, page: Page) -> Iterator[Hashable]:
    """What a row shares with its fellows on other pages: all its text, but for a number that counts pages."""
    side, text = row.box.y0 < _TOP, row.text.casefold()
    yield side, "roman" if _ROMAN.fullmatch(text) else text
    for number in _DIGITS.finditer(text):
        if _is_labelled(text[: number.start()], row, page):
            continue
        yield side, text[: number.start()], text[number.end() :], int(number[0]) - page.number
        if number[0] in (text.partition(" ")[0], text.rpartition(" ")[2]) and len(text) < 80:
            yield side, round(row.box.y0, 2), int(number[0]) - page.number  # Beside a changing chapter title.


def _is_labelled(before: str, row: Row, page: Page) -> bool:
    """Whether the words `before` a number make it an invoice's or an account's, though it counts up too."""
    if _PAGE_WORD.search(before) or not _LABEL.search(before):
        return False
    width, height = (row.box.x1 - row.box.x0) * page.width, (row.box.y1 - row.box.y0) * page.height
    stands_apart = width > 0.8 * height * len(row.text)
    return bool(_SERIAL.search(before)) or (row.box.y0 < _TOP and not stands_apart)


def _outermost(side: list[Row], repeated: list[Row]) -> list[Row]:
    """The repeated rows with no whole line of other text between them and the edge."""
    kept = []
    for row in side:
        if row in repeated:
            kept.append(row)
        elif len(row.text) > 60:
            break
    return kept


def _with_margins(page: Page, header: list[Row], footer: list[Row]) -> Page:
    margins = set(map(id, header + footer))
    body = [row for row in page.rows if id(row) not in margins]
    # A line that runs on into the body is part of it.
    attached = {row.block for row in body if row.kind == "text"}
    margins = {id(row) for row in header + footer if row.block not in attached or len(row.text) < 25}
    body = [row for row in page.rows if id(row) not in margins]
    if not margins or not body:
        return page
    last = max(row.block for row in page.rows)
    rows = [
        *(replace(row, kind="margin", block=last + 1) for row in header if id(row) in margins),
        *body,
        *(replace(row, kind="margin", block=last + 2) for row in reversed(footer) if id(row) in margins),
    ]
    return replace(page, rows=tuple(rows))


def drop_decoration(pages: list[Page], checksums: Sequence[Sequence[int]]) -> list[Page]:
    """The pages without those pictures that are the same on many of them: logos and templates."""
    counts = Counter(checksum for page in checksums for checksum in set(page))
    enough = max(3, len(pages) // 10)
    cleaned = []
    for page, sums in zip(pages, checksums, strict=True):
        repeated = {
            box for box, checksum in zip(page.pictures, sums, strict=True) if counts[checksum] >= enough
        }
        if repeated and page.rows:
            pictures = tuple(box for box in page.pictures if box not in repeated)
            unread = tuple(box for box in page.unread if box not in repeated)
            page = replace(page, pictures=pictures, unread=unread)
        cleaned.append(page)
    return cleaned
