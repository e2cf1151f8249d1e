"""The pages of a PDF, from its text where that can be trusted and from OCR where it cannot."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pymupdf
from PIL import Image

from vera_retriever.documents.engine import exclusive, load_page, page_label
from vera_retriever.documents.layout.line_numbers import without_line_numbers
from vera_retriever.documents.layout.margins import drop_decoration, mark_margins
from vera_retriever.documents.layout.rows import lay_out
from vera_retriever.documents.ocr.mending import is_doubted, is_mostly_suspect, settle
from vera_retriever.documents.ocr.recognition import read_page
from vera_retriever.documents.ocr.scans import ocr_picture, ocr_scale
from vera_retriever.documents.ocr.tesseract import WORKERS, why_unavailable
from vera_retriever.documents.options import ReadOptions, Unreadable
from vera_retriever.documents.pdf.inspection import Inspection, inspect_page
from vera_retriever.documents.pdf.tickboxes import with_tickboxes
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, as_box
from vera_retriever.pages import Document, Page

_log = logging.getLogger(__name__)

_BATCH = 25  # Pages read with one opening of the file: MuPDF keeps all that it parses until it is closed.
_OPENING = 12  # Pages. Enough to show the running headers and the style of headings.


class _Read(NamedTuple):
    page: Page
    checksums: list[int]
    in_doubt: bool
    """Whether some of its text may be garbled or lacks letters."""


def read_pages(
    pdf: bytes,
    name: str,
    numbers: Sequence[int],
    options: ReadOptions,
    report: Callable[[int], None],
    opening: Callable[[Document], None],
) -> Document:
    """Read the pages `numbers`, calling `report` with how many are done and `opening` with the first of many.

    This thread inspects the pages while others wait on Tesseract processes. No Python is forked or
    spawned, so it is safe beside torch's threads, in notebooks and in scripts with no main guard.
    """
    obstacle = cache(lambda: why_unavailable(options.ocr_language))
    done: dict[int, _Read] = {}
    skipped: list[int] = []
    running: deque[Future[_Read]] = deque()

    def finish(read: _Read) -> None:
        done[read.page.number] = read
        report(len(done))
        if len(done) == _OPENING < len(numbers) / 2:
            opening(Document(name, pdf, _together(done)))

    with ThreadPoolExecutor(WORKERS) as pool:
        for start in range(0, len(numbers), _BATCH):
            for number, label, inspection, image in _inspect(
                pdf, numbers[start : start + _BATCH], options, obstacle
            ):
                if image is not None:
                    running.append(
                        pool.submit(_with_ocr, number, label, inspection, image, options.ocr_language)
                    )
                    if len(running) > WORKERS:  # Each holds an image.
                        finish(running.popleft().result())
                    continue
                # Whoever turns OCR off expects to lose a scan's words, but not those of a digital page.
                is_scan = inspection.resolution is not None or inspection.scanner_text
                if inspection.ocr_need != "none" and not (options.ocr == "never" and is_scan):
                    skipped.append(number)
                finish(_without_ocr(number, label, inspection, options))
        while running:
            finish(running.popleft().result())
    doubted = [number for number in numbers if done[number].in_doubt]
    if skipped or doubted:
        why = "OCR is turned off" if options.ocr == "never" else obstacle()
        if skipped and options.ocr != "never" and not any(read.page.rows for read in done.values()):
            raise Unreadable(f"{_listed(skipped)} can be read only by OCR, but {why}")
        if skipped:
            _log.warning(
                "%s: any words that need OCR on %s were not read, as %s", name, _listed(skipped), why
            )
        if doubted:
            _log.warning(
                "%s: some text on %s may be garbled or lack letters (shown as U+FFFD), and %s",
                name,
                _listed(doubted),
                why or f"OCR in {options.ocr_language!r} could not mend it",
            )
    return Document(
        name, pdf, _together(done), bool((skipped or doubted) and options.ocr != "never" and obstacle())
    )


def _together(done: Mapping[int, _Read]) -> tuple[Page, ...]:
    """In order, and with what recurs on them told from their content."""
    reads = [done[number] for number in sorted(done)]
    return tuple(mark_margins(drop_decoration([r.page for r in reads], [r.checksums for r in reads])))


def _listed(numbers: list[int]) -> str:
    return f"page {numbers[0]}" + (f" and {len(numbers) - 1} more" if numbers[1:] else "")


def _inspect(
    pdf: bytes, numbers: Sequence[int], options: ReadOptions, obstacle: Callable[[], str | None]
) -> Iterator[tuple[int, str, Inspection, Image.Image | None]]:
    """Each page's number, label, inspection and (if it is for OCR) image. Other threads get turns between."""
    with exclusive():
        document = pymupdf.open(stream=pdf, filetype="pdf")
    try:
        for number in numbers:
            with exclusive():
                inspected = _inspect_one(load_page(document, number), options, obstacle)
            yield number, *inspected
    finally:
        with exclusive():
            document.close()
            pymupdf.TOOLS.store_shrink(100)


def _inspect_one(
    page: pymupdf.Page, options: ReadOptions, obstacle: Callable[[], str | None]
) -> tuple[str, Inspection, Image.Image | None]:
    content = page.get_displaylist()
    inspection = inspect_page(content)
    if options.ocr == "always":
        inspection = replace(inspection, phrases=[], ocr_need="certain")
    else:
        inspection.phrases = with_tickboxes(inspection.phrases, page)
    image = None
    if options.ocr != "never" and (inspection.ocr_need != "none" or any(map(is_doubted, inspection.phrases))):
        if not obstacle():
            whole = 0.0, 0.0, inspection.width, inspection.height
            known = [phrase.box for phrase in inspection.phrases if not is_doubted(phrase)]
            scale = ocr_scale(whole, inspection.resolution)
            image = ocr_picture(content, whole, scale, known, inspection.resolution)
        elif inspection.ocr_need == "certain":
            raise Unreadable(f"page {page.number + 1} can be read only by OCR, but {obstacle()}")
        elif is_mostly_suspect(inspection.phrases):
            raise Unreadable(
                f'page {page.number + 1} looks garbled (ocr="never" takes it as stored) and needs OCR, '
                f"but {obstacle()}"
            )
    return page_label(page), inspection, image


def _with_ocr(number: int, label: str, inspection: Inspection, image: Image.Image, language: str) -> _Read:
    found = read_page(image, inspection.width, inspection.height, language)
    phrases, others = settle(inspection.phrases, found)
    if inspection.ocr_need == "none":  # Its pictures are better read one by one.
        return _page(number, label, inspection, phrases, inspection.unread)
    return _page(number, label, inspection, phrases + others, unread=[])


def _without_ocr(number: int, label: str, inspection: Inspection, options: ReadOptions) -> _Read:
    if options.ocr == "never":
        return _page(number, label, inspection, inspection.phrases + inspection.scanner_text, unread=[])
    return _page(number, label, inspection, inspection.phrases, inspection.unread)


def _page(
    number: int, label: str, inspection: Inspection, phrases: list[Phrase], unread: list[Rect]
) -> _Read:
    size = inspection.width, inspection.height
    rows = lay_out(without_line_numbers(phrases), *size, inspection.figures, inspection.rules)
    pictures, unread_boxes = (
        tuple(as_box(rect, *size) for rect in rects) for rects in (inspection.pictures, unread)
    )
    page = Page(number, label, *size, rows, pictures, unread_boxes)
    return _Read(page, list(inspection.pictures.values()), any(map(is_doubted, phrases)))
