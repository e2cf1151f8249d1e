"""Reading the words inside the pictures of an otherwise digital page."""

import logging
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from vera_retriever.documents.engine import load_page, opened
from vera_retriever.documents.layout.rows import lay_out
from vera_retriever.documents.ocr.recognition import read_image
from vera_retriever.documents.ocr.scans import OCR_PIXELS, ocr_picture, ocr_scale
from vera_retriever.documents.ocr.tesseract import WORKERS, why_unavailable
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.rects import Rect, area, as_rect, holds
from vera_retriever.pages import Document, Page, Row
from vera_retriever.progress import Progress

_log = logging.getLogger(__name__)


def read_all_pictures(document: Document, ocr_language: str, progress: Progress) -> Document:
    """`read_pictures` on every page, in parallel."""
    waiting = [page for page in document.pages if page.unread]
    read = {}
    with ThreadPoolExecutor(WORKERS) as pool:
        for page in pool.map(lambda page: read_pictures(document.pdf, page, ocr_language), waiting):
            read[page.number] = page
            progress(f"Reading the pictures in {document.source}", len(read), len(waiting))
    pages = tuple(read.get(page.number, page) for page in document.pages)
    missed = any(page.unread for page in pages) and why_unavailable(ocr_language) is not None
    return replace(document, pages=pages, awaits_ocr=document.awaits_ocr or missed)


def read_pictures(pdf: bytes, page: Page, ocr_language: str) -> Page:
    """The page with the words in its unread pictures as rows. If Tesseract cannot run, they stay unread."""
    if not page.unread:
        return page
    try:
        if obstacle := why_unavailable(ocr_language):
            raise Unreadable(obstacle)
        rows = list(page.rows)
        for box in page.unread:
            _insert(rows, _read_region(pdf, page, as_rect(box, page.width, page.height), ocr_language))
    except Unreadable as error:
        _warn_once(f"Words inside pictures were not read, as {error}")
        return page
    return replace(page, rows=tuple(rows), unread=())


@cache
def _warn_once(message: str) -> None:
    _log.warning(message)


def _read_region(pdf: bytes, page: Page, region: Rect, language: str) -> tuple[Row, ...]:
    size = page.width, page.height
    region = region[0] - 3, region[1] - 3, region[2] + 3, region[3] + 3
    known = [as_rect(row.box, *size) for row in page.rows]
    scale = min(1.3 * ocr_scale((0.0, 0.0, *size), None), math.sqrt(OCR_PIXELS / area(region)))
    with opened(pdf) as document:
        image = ocr_picture(load_page(document, page.number).get_displaylist(), region, scale, known)
    found = [phrase for phrase in read_image(image, region, language) if holds((0, 0, *size), phrase.box)]
    return lay_out(found, *size, [], [])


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
