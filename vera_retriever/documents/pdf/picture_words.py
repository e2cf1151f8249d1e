"""Reading the words inside the pictures of an otherwise digital page."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from PIL import Image

from vera_retriever.documents.engine import load_page, opened
from vera_retriever.documents.layout.rows import lay_out
from vera_retriever.documents.ocr.recognition import read_picture
from vera_retriever.documents.ocr.scans import OCR_PIXELS, ocr_picture, ocr_scale, useful_scale
from vera_retriever.documents.ocr.tesseract import WORKERS, why_unavailable
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.pdf.inspection import resolutions
from vera_retriever.documents.rects import Nearby, Rect, area, as_box, as_rect, holds
from vera_retriever.pages import Document, Page, Row
from vera_retriever.progress import Progress

_log = logging.getLogger(__name__)


class _Picture(NamedTuple):
    region: Rect
    digest: bytes
    rows: tuple[Row, ...]
    """With boxes as fractions of the region."""


def read_all_pictures(document: Document, ocr_language: str, progress: Progress) -> Document:
    """The document with the words in its pictures as rows. If Tesseract cannot run, they stay unread."""
    waiting = [page for page in document.pages if page.unread]
    if not waiting:
        return document
    if obstacle := why_unavailable(ocr_language):
        _warn_once(obstacle)
        return replace(document, awaits_ocr=True)
    seen: dict[bytes, tuple[Row, ...]] = {}
    read: dict[int, list[_Picture]] = {}
    with ThreadPoolExecutor(WORKERS) as pool:
        results = pool.map(lambda page: _read_page(document.pdf, page, ocr_language, seen), waiting)
        for done, (page, pictures) in enumerate(zip(waiting, results, strict=True), 1):
            if pictures is not None:
                read[page.number] = pictures
            progress(f"Reading the pictures in {document.source}", done, len(waiting))
    _keep_logos_once(read, len(document.pages))
    pages = (_with_words(page, read[page.number]) if page.number in read else page for page in document.pages)
    return replace(document, pages=tuple(pages))


@cache
def _warn_once(obstacle: str) -> None:
    _log.warning("Words inside pictures were not read, as %s", obstacle)


def _read_page(
    pdf: bytes, page: Page, language: str, seen: dict[bytes, tuple[Row, ...]]
) -> list[_Picture] | None:
    pictures = []
    for region, image in _drawn(pdf, page):
        size = region[2] - region[0], region[3] - region[1]
        digest = hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest()
        if digest not in seen:
            try:
                seen[digest] = lay_out(read_picture(image, *size, language), *size, [], [])
            except Unreadable as error:
                _warn_once(str(error))
                return None
        pictures.append(_Picture(region, digest, seen[digest]))
    return pictures


def _drawn(pdf: bytes, page: Page) -> list[tuple[Rect, Image.Image]]:
    size = page.width, page.height
    known = Nearby([as_rect(row.box, *size) for row in page.rows], lambda rect: rect)
    regions = [
        (x0 - 3, y0 - 3, x1 + 3, y1 + 3) for x0, y0, x1, y1 in (as_rect(b, *size) for b in page.unread)
    ]
    drawn = []
    with opened(pdf) as document:
        content = load_page(document, page.number).get_displaylist()
        for region, resolution in zip(regions, resolutions(content, regions, known), strict=True):
            scale = min(1.3 * ocr_scale((0, 0, *size), None), math.sqrt(OCR_PIXELS / area(region)))
            if resolution:
                scale = min(scale, useful_scale(region, resolution))
            drawn.append((region, ocr_picture(content, region, scale, known(region), resolution)))
    return drawn


def _keep_logos_once(read: dict[int, list[_Picture]], page_count: int) -> None:
    """The words of a picture that is on most pages say nothing about any but the first."""
    counts = Counter(digest for pictures in read.values() for digest in {p.digest for p in pictures})
    logos = {digest for digest, count in counts.items() if count >= max(3, page_count / 2)}
    met: set[bytes] = set()
    for pictures in read.values():
        pictures[:] = [picture for picture in pictures if picture.digest not in met]
        met |= logos & {picture.digest for picture in pictures}


def _with_words(page: Page, pictures: list[_Picture]) -> Page:
    rows = list(page.rows)
    known = {row.text: row.box for row in rows}
    for (left, top, right, bottom), _, found in pictures:
        figure = []
        for row in found:
            x0, y0, x1, y1 = as_rect(row.box, right - left, bottom - top)
            rect = left + x0, top + y0, left + x1, top + y1
            box = as_box(rect, page.width, page.height)
            is_shadow = row.text in known and holds(known[row.text], box)  # Slides draw these as images.
            if holds((0, 0, page.width, page.height), rect) and not is_shadow:
                figure.append(Row(row.text, box, row.block))
        _insert(rows, figure)
    return replace(page, rows=tuple(rows), unread=())


def _insert(rows: list[Row], figure: Sequence[Row]) -> None:
    """Put a figure's rows after the block that ends nearest above it in its column."""
    if not figure:
        return
    left, right = min(row.box.x0 for row in figure), max(row.box.x1 for row in figure)
    ends = {row.block: index + 1 for index, row in enumerate(rows)}
    above = [row for row in rows if row.box.y0 <= figure[0].box.y0]
    in_column = [row for row in above if row.box.x0 < right and row.box.x1 > left] or above
    position = ends[max(in_column, key=lambda row: row.box.y0).block] if in_column else 0
    block = max(ends, default=-1) + 1
    rows[position:position] = [replace(row, block=block, kind="figure") for row in figure]
