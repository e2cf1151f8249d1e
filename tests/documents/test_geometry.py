import random

import numpy as np
import pymupdf
import pytest

from tests.documents.making import NOTICE, assert_boxes_fit_ink, new_page, read, text_pdf, texts, write_table
from vera_retriever.documents import count_pages, highlight_pdf, keep_pages, render_page, skim_pdf
from vera_retriever.errors import DocumentError, UsageError
from vera_retriever.pages import Box

LINES = ["Gulls fly by the quay", "Jetty lights dim early", "Tugboats ply the bay"]


def random_page(seed):
    """Three lines at a random quarter turn, on a page of random size, origin, crop, unit and rotation."""
    draw = random.Random(seed)
    width, height = (draw.choice([200, 400, 612, 842, 2384]) * draw.uniform(1, 1.3) for _ in range(2))
    left, bottom = draw.choice([(0, 0), (-70, 35), (120, -300)])
    document, page = new_page(width, height)
    page.insert_font("helv")
    page.insert_text((0, 0), " ")
    size = min(width, height) / draw.uniform(28, 40)
    cos, sin = draw.choice([(1, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
    lines = " ".join(f"({line}) Tj 0 {-1.5 * size:f} Td" for line in LINES)
    origin = f"{left + width / 2:f} {bottom + height / 2:f}"
    stream = f"BT /helv {size:f} Tf {cos} {sin} {-sin} {cos} {origin} Tm {lines} ET"
    document.update_stream(page.get_contents()[0], stream.encode())
    insets = [draw.uniform(-0.1, 0.12) for _ in range(4)]  # Below zero, the crop is larger than the page.
    crop = (
        left + insets[0] * width,
        bottom + insets[1] * height,
        left + (1 - insets[2]) * width,
        bottom + (1 - insets[3]) * height,
    )
    for key, value in {
        "MediaBox": f"[{left} {bottom} {left + width:f} {bottom + height:f}]",
        "CropBox": "[{:f} {:f} {:f} {:f}]".format(*crop),
        "Rotate": draw.choice([0, 90, 180, 270, -90]),
        "UserUnit": draw.choice([1, 1, 2.5]),
    }.items():
        document.xref_set_key(page.xref, key, str(value))
    return document


@pytest.mark.parametrize("seed", range(60))
def test_each_box_covers_its_own_ink(seed):
    document = read(random_page(seed))
    rows = document.pages[0].rows
    assert [row.text for row in rows] == LINES
    assert_boxes_fit_ink(document)
    assert rows[0].box.overlap(rows[1].box) == rows[1].box.overlap(rows[2].box) == 0


@pytest.mark.parametrize("seed", range(12))
def test_a_highlight_lands_on_its_box(seed):
    document = read(random_page(seed))
    box = document.pages[0].rows[1].box
    pixels = np.asarray(render_page(highlight_pdf(document.pdf, {1: [box]}), 1, (500, 500))).astype(int)
    ys, xs = np.nonzero(pixels[..., 0] - pixels[..., 2] > 100)
    marked = Box(xs.min() / 500, ys.min() / 500, (xs.max() + 1) / 500, (ys.max() + 1) / 500)
    assert marked.overlap(box) > 0.7 * max(marked.area, box.area)


@pytest.mark.parametrize("rotation", [90, 270])
def test_a_table_shown_sideways_keeps_its_rows(rotation):
    rows = [(name, *(str(17 * n + len(name)) for n in range(9))) for name in ("Quay", "Basin", "Estuary")]
    document, page = new_page(700, 200)
    write_table(page, rows, (30, *range(150, 690, 60)), pitch=13)
    page.set_rotation(rotation)
    assert texts(document) == [" ".join(row) for row in rows]


def test_a_poster_gives_its_title_and_its_small_print():
    document, page = new_page(9000, 4000)
    page.insert_text((400, 900), LINES[0], fontsize=500)
    page.insert_text((7000, 3800), LINES[1], fontsize=14)
    assert texts(document) == LINES[:2]


def test_a_blank_page_keeps_its_place_and_has_no_rows():
    pages = read(text_pdf(LINES[:1], [], LINES[1:2])).pages
    assert [(page.number, page.text) for page in pages] == [(1, LINES[0]), (2, ""), (3, LINES[1])]


def test_boxes_are_the_same_whatever_pymupdf4llm_has_set():
    before = read(text_pdf(NOTICE)).pages
    setting = pymupdf.TOOLS.unset_quad_corrections()
    try:
        pymupdf.TOOLS.unset_quad_corrections(not setting)
        assert read(text_pdf(NOTICE)).pages == before
        assert pymupdf.TOOLS.unset_quad_corrections() != setting
    finally:
        pymupdf.TOOLS.unset_quad_corrections(setting)


def test_a_page_is_drawn_at_exactly_the_size_asked_for():
    image = render_page(text_pdf(NOTICE), 1, (333, 777))
    assert (image.size, image.mode) == ((333, 777), "RGB")
    with pytest.raises(UsageError, match="no page 0"):
        render_page(text_pdf(NOTICE), 0, (10, 10))


def test_labels_survive_reading_skimming_and_blanking(tmp_path):
    document = pymupdf.open(stream=text_pdf(["Preface"], ["Maps"], ["The walk"]))
    document.set_page_labels([{"startpage": 0, "style": "r"}, {"startpage": 2, "style": "D", "prefix": "A-"}])
    document.save(path := tmp_path / "guide.pdf")
    assert skim_pdf(path) == [("i", "Preface\n"), ("ii", "Maps\n"), ("A-1", "The walk\n")]
    assert count_pages(path) == 3
    kept = keep_pages(path.read_bytes(), [2])
    assert [(page.label, page.text) for page in read(kept).pages] == [("i", ""), ("ii", "Maps"), ("A-1", "")]
    assert kept == keep_pages(path.read_bytes(), [2])
    path.write_text("Not a PDF")
    with pytest.raises(DocumentError, match="not a PDF"):
        skim_pdf(path)
