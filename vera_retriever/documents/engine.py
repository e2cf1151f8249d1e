"""Safe access to PyMuPDF, and drawing the pages of a PDF."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pymupdf
from numpy.typing import NDArray
from PIL import Image
from pymupdf import mupdf

from vera_retriever.documents.rects import Rect
from vera_retriever.errors import UsageError

MUPDF_ERRORS = (mupdf.FzErrorBase, RuntimeError)
EVERYWHERE: Rect = (-1e7, -1e7, 1e7, 1e7)
_LOCK = threading.RLock()


@contextmanager
def exclusive() -> Iterator[None]:
    """Hold PyMuPDF, which is not thread-safe, with the process-wide switches that we depend on."""
    with _LOCK:
        tools = pymupdf.TOOLS
        # MuPDF's complaints would go to standard output, into the middle of our JSON.
        complains = tools.mupdf_display_errors()
        tools.mupdf_display_errors(False)
        # Importing pymupdf4llm turns these corrections off, which moves every box.
        uncorrected = tools.unset_quad_corrections()
        tools.unset_quad_corrections(True)
        try:
            yield
        finally:
            tools.unset_quad_corrections(uncorrected)
            tools.mupdf_display_errors(complains)
            tools.reset_mupdf_warnings()


@contextmanager
def opened(data: bytes | None = None, filetype: str = "pdf") -> Iterator[pymupdf.Document]:
    """The document in `data`, or a new one, with PyMuPDF held until it is closed."""
    with exclusive(), pymupdf.open(stream=data, filetype=filetype if data else None) as document:
        yield document


def save(document: pymupdf.Document) -> bytes:
    """The same bytes for the same content: compressed, unencrypted, with no random file id."""
    options = mupdf.PdfWriteOptions()
    options.do_garbage, options.do_compress, options.dont_regenerate_id = 2, 1, 1
    options.do_encrypt = mupdf.PDF_ENCRYPT_NONE
    # Document.tobytes calls back into Python for every few bytes.
    buffer = mupdf.FzBuffer(0)
    output = mupdf.FzOutput(buffer)
    pdf = document.this if isinstance(document.this, mupdf.PdfDocument) else mupdf.PdfDocument(document.this)
    mupdf.pdf_write_document(pdf, output, options)
    output.fz_close_output()
    return buffer.fz_buffer_extract()


def render_page(pdf: bytes, number: int, size: tuple[int, int]) -> Image.Image:
    """Page `number` (from 1) as an RGB image of exactly `size` (width, height), stretched if need be."""
    with opened(pdf) as document:
        return Image.fromarray(rasterise(load_page(document, number).get_displaylist(), size))


def rasterise(
    content: pymupdf.DisplayList,
    size: tuple[int, int],
    region: Rect | None = None,
    without_text: Sequence[Rect] = (),
) -> NDArray[np.uint8]:
    """A page, or a region of it, as (height, width, 3) pixels, leaving out the text in some rectangles."""
    x0, y0, x1, y1 = region or content.rect
    x_scale, y_scale = size[0] / (x1 - x0), size[1] / (y1 - y0)
    matrix = mupdf.FzMatrix(x_scale, 0, 0, y_scale, -x0 * x_scale, -y0 * y_scale)
    # MuPDF paints straight into the array.
    pixels = np.full((size[1], size[0], 3), 255, dtype=np.uint8)
    samples = mupdf.python_mutable_buffer_data(pixels.data)
    pixmap = mupdf.fz_new_pixmap_with_bbox_and_data(
        mupdf.fz_device_rgb(), mupdf.FzIrect(0, 0, *size), mupdf.FzSeparations(), 0, samples
    )
    painter = device = mupdf.fz_new_draw_device(matrix, pixmap)
    if without_text:
        rects = [mupdf.FzRect(*rect) for rect in without_text]
        device = mupdf.fz_new_culling_device_with_rects2(painter, [rect.internal() for rect in rects])
    area = mupdf.FzRect(x0, y0, x1, y1)
    mupdf.fz_run_display_list(content.this, device, mupdf.FzMatrix(), area, mupdf.FzCookie())
    if without_text:
        mupdf.fz_close_device(device)
    mupdf.fz_close_device(painter)
    return pixels


def highlight_pdf(pdf: bytes, boxes_by_page: Mapping[int, Sequence[Sequence[float]]]) -> bytes:
    """A copy of the PDF with a highlight annotation over the boxes of each page (from 1)."""
    with opened(pdf) as document:
        for number, boxes in boxes_by_page.items():
            if boxes:
                _highlight(load_page(document, number), boxes)
        return save(document)


def _highlight(page: pymupdf.Page, boxes: Sequence[Sequence[float]]) -> None:
    # MuPDF's own calls take the page as displayed; PyMuPDF's need a matrix that is wrong on some pages.
    shown = page.rect
    annotation = mupdf.pdf_create_annot(mupdf.pdf_page_from_fz_page(page.this), mupdf.PDF_ANNOT_HIGHLIGHT)
    for x0, y0, x1, y1 in boxes:
        rect = mupdf.FzRect(x0 * shown.width, y0 * shown.height, x1 * shown.width, y1 * shown.height)
        quad = mupdf.fz_quad_from_rect(rect)
        if rect.y1 - rect.y0 > 2 * (
            rect.x1 - rect.x0
        ):  # Sideways text: viewers round off the ends of a line.
            quad = mupdf.fz_make_quad(rect.x0, rect.y1, rect.x0, rect.y0, rect.x1, rect.y1, rect.x1, rect.y0)
        mupdf.pdf_add_annot_quad_point(annotation, quad)
    mupdf.pdf_update_annot(annotation)


def keep_pages(pdf: bytes, numbers: Iterable[int]) -> bytes:
    """A copy with the same page numbers and labels, blank but for the pages `numbers` (from 1)."""
    kept = set(numbers)
    with opened(pdf) as document, opened() as copy:
        for page in document.pages():
            if page.number + 1 in kept:
                copy.insert_pdf(
                    document, from_page=page.number, to_page=page.number, links=False, final=False
                )
            else:
                copy.new_page(width=page.rect.width, height=page.rect.height)
        if labels := document.get_page_labels():
            copy.set_page_labels(labels)
        return save(copy)


def page_label(page: pymupdf.Page) -> str:
    """What a viewer calls the page, such as "iv"."""
    return page.get_label() or str(page.number + 1)


def check_page_number(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise UsageError(f"There is no page {number}: the document has {count}.")


def load_page(document: pymupdf.Document, number: int) -> pymupdf.Page:
    check_page_number(number, document.page_count)
    return document[number - 1]
