"""Small documents whose right reading is plain to see."""

import io
import shutil

import numpy as np
import pymupdf
import pytest

from vera_retriever.documents import ReadOptions, find_sources, read_all_pictures, read_document, render_page
from vera_retriever.progress import silent

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")

NOTICE = ["Notice of the harbour board", "The north quay closes on Monday", "Boats may use the south basin"]
LEFT = [
    "The orchard was planted on a slope that",
    "faces south and drains well in winter, so",
    "the trees have never stood in water and",
    "most of them still bear fruit every year.",
]
RIGHT = [
    "Bees are kept along the lower hedge and",
    "their hives are moved each spring to the",
    "middle rows when the blossom opens and",
    "back again once the petals have fallen.",
]


def new_page(width=420, height=300):
    document = pymupdf.open()
    return document, document.new_page(width=width, height=height)


def write(page, lines, x=40, y=60, pitch=15, **style):
    for index, line in enumerate(lines):
        page.insert_text((x, y + index * pitch), line, **style)


def write_table(page, rows, xs, y=60, pitch=16):
    """Column by column, as spreadsheets export them."""
    for x, column in zip(xs, zip(*rows, strict=True), strict=True):
        write(page, column, x, y, pitch)


def text_pdf(*pages, **save):
    document = pymupdf.open()
    for lines in pages:
        write(document.new_page(width=420, height=300), lines, pitch=22, fontsize=14)
    return document.tobytes(**save)


def map_characters(document, mapping):
    """Give the first font a Unicode map of its own."""
    stream = document.get_new_xref()
    document.update_object(stream, "<<>>")
    cmap = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {mapping} endcmap"
    document.update_stream(stream, cmap.encode())
    document.xref_set_key(document[0].get_fonts()[0][0], "ToUnicode", f"{stream} 0 R")


def picture_of(lines=NOTICE):
    return render_page(text_pdf(lines), 1, (1050, 750))


def encoded(image, kind="PNG", **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def scan_of(image):
    document, page = new_page(image.width * 0.4, image.height * 0.4)
    page.insert_image(page.rect, stream=encoded(image))
    return document, page


def read(content, name=None, **options):
    data = content.tobytes() if isinstance(content, pymupdf.Document) else content
    return read_document(find_sources(data, name)[0], ReadOptions(**options))


def with_pictures(document):
    return read_all_pictures(document, "eng", silent)


def texts(content, **options):
    return [row.text for page in read(content, **options).pages for row in page.rows]


def assert_boxes_fit_ink(document, number=1, slack=0.5):
    """No ink lies outside the rows, and no side of a row is over `slack` times its thickness from ink."""
    page = document.pages[number - 1]
    scale = 1400 / max(page.width, page.height)
    width, height = round(page.width * scale), round(page.height * scale)
    ink = np.asarray(render_page(document.pdf, number, (width, height)).convert("L")) < 215
    outside = ink.copy()
    for row in page.rows:
        x0, y0, x1, y1 = (round(v) for v in np.array(row.box) * (width, height, width, height))
        ys, xs = np.nonzero(ink[y0:y1, x0:x1])
        margins = xs.min(), ys.min(), x1 - x0 - 1 - xs.max(), y1 - y0 - 1 - ys.max()
        assert max(margins) <= slack * min(x1 - x0, y1 - y0) + 2, row
        outside[max(y0 - 2, 0) : y1 + 2, max(x0 - 2, 0) : x1 + 2] = False
    assert not outside.any()
