"""Which pictures are sent to Tesseract, and how its processes are kept."""

import os
import subprocess

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFilter

from tests.documents.making import (
    LEFT,
    NOTICE,
    RIGHT,
    encoded,
    needs_tesseract,
    new_page,
    picture_of,
    read,
    texts,
    with_pictures,
    write,
)
from vera_retriever.documents import render_page
from vera_retriever.documents.ocr import processes, tesseract
from vera_retriever.errors import DocumentError

pytestmark = needs_tesseract


@pytest.fixture
def sent(monkeypatch):
    """The size of each image that Tesseract is given."""
    sizes = []
    monkeypatch.setattr(
        tesseract, "hocr_of", lambda image, *rest: sizes.append(image.size) or processes.hocr_of(image, *rest)
    )
    return sizes


@pytest.fixture
def started(monkeypatch):
    """Each Tesseract that is started to read images."""
    processes.close_idle()
    children, start = [], subprocess.Popen

    def spy(command, **options):
        child = start(command, **options)
        children.extend([child] * ("--psm" in command))
        return child

    monkeypatch.setattr(subprocess, "Popen", spy)
    return children


def report(*images):
    document = pymupdf.open()
    for image in images:
        page = document.new_page(width=600, height=800)
        write(page, LEFT + RIGHT)
        page.insert_image((60, 250, 540, 250 + 480 * image.height / image.width), stream=encoded(image))
    return document


def picture_words(source):
    pages = with_pictures(read(source)).pages
    return [[row.text for row in page.rows if row.kind == "figure"] for page in pages]


@pytest.mark.parametrize(("lines", "bottom"), [(LEFT[:2], 560), (LEFT + RIGHT, 780)])
def test_words_in_a_large_picture_under_stored_text_head_no_section(lines, bottom):
    poster = picture_of(["HARBOUR DUES", "", *NOTICE, *LEFT])
    document, page = new_page(600, 800)
    write(page, lines)
    page.insert_image((30, 250, 570, bottom), stream=encoded(poster), keep_proportion=False)
    rows = with_pictures(read(document)).pages[0].rows
    assert [row.kind for row in rows if "HARBOUR" in row.text] == ["figure"]
    assert not any(row.section for row in rows)


def photograph(seed):
    random = np.random.default_rng(seed)
    layers = (
        Image.fromarray(random.integers(0, 255, (side * 2, side * 3), np.uint8)).resize((900, 600), 3)
        for side in (3, 20, 90)
    )
    mixed = sum(weight * np.asarray(layer) for weight, layer in zip((0.6, 0.3, 0.1), layers, strict=True))
    return Image.fromarray(mixed.astype(np.uint8)).filter(ImageFilter.SMOOTH)


def test_a_coarse_chart_gives_its_title_and_each_label_with_its_value():
    chart, page = new_page(320, 200)
    page.insert_text((10, 22), "Most trips are made by ferry", fontsize=15, fontname="hebo")
    bars = {"Ferry": 64, "Private boat": 38, "Bridge": 27, "Tunnel": 15}
    for index, (label, value) in enumerate(bars.items()):
        y = 62 + 32 * index
        page.insert_text((10, y), label)
        page.draw_rect((90, y - 15, 90 + 2.8 * value, y + 7), fill=(0.8, 0.65, 0.2), color=None)
        page.insert_text((98 + 2.8 * value, y), str(value))
    (found,) = picture_words(report(render_page(chart.tobytes(), 1, (320, 200))))
    assert found == ["Most trips are made by ferry", *(f"{label} {value}" for label, value in bars.items())]


def test_photographs_without_writing_never_reach_tesseract(sent):
    assert read(report(photograph(0))).pages[0].unread
    assert picture_words(report(*map(photograph, range(3)))) == [[], [], []]
    assert texts(encoded(photograph(3))) == []
    assert sent == []


@pytest.mark.parametrize("size", [18, 60])
def test_the_writing_on_a_photograph_is_read_without_the_rest(sent, size):
    image = photograph(4).point(lambda value: 30 + value // 2)
    ImageDraw.Draw(image).text((120, 400), "Welcome to the harbour", fill=255, font_size=size)
    source = report(image)
    assert picture_words(source) == [["Welcome to the harbour"]]
    assert max(height for _, height in sent) < 600
    (row,) = [row for row in with_pictures(read(source)).pages[0].rows if row.kind == "figure"]
    assert (600 * row.box.x0, 800 * row.box.y0) == pytest.approx((124, 463 + size / 8), abs=4)


def test_a_repeated_picture_is_read_once_and_is_on_both_pages(sent, monkeypatch):
    monkeypatch.setattr("vera_retriever.documents.pdf.picture_words.WORKERS", 1)
    picture_words(report(picture_of()))
    once = len(sent)
    assert picture_words(report(picture_of(), picture_of())) == [NOTICE, NOTICE]
    assert len(sent) == 2 * once


def test_a_logo_gives_its_words_to_the_first_page_alone():
    document, logo = pymupdf.open(), encoded(picture_of().crop((90, 110, 690, 165)))
    for _ in range(4):
        page = document.new_page(width=600, height=800)
        page.insert_image((40, 20, 280, 42), stream=logo)
        write(page, LEFT + RIGHT, y=120)
    assert picture_words(document) == [NOTICE[:1], [], [], []]


def test_the_shadow_of_a_title_is_not_a_second_title():
    source = report(picture_of())
    source[0].insert_text((105, 317), NOTICE[0], fontsize=16)
    assert picture_words(source) == [NOTICE]


def test_one_tesseract_reads_file_after_file_and_is_replaced_if_it_dies(started):
    scans = [encoded(picture_of([line])) for line in NOTICE]
    assert texts(scans[0]) == NOTICE[:1]
    first = list(started)
    assert texts(scans[1]) == NOTICE[1:2] and started == first
    for child in first:
        child.kill()
        child.wait()
    assert texts(scans[2]) == NOTICE[2:]


def test_an_idle_tesseract_ends(started, monkeypatch):
    monkeypatch.setattr(processes, "_IDLE", 0.05)
    texts(encoded(picture_of()))
    assert started and all(child.wait(timeout=30) is not None for child in started)


def test_tesseract_is_stopped_at_its_time_limit(started, monkeypatch):
    monkeypatch.setattr(processes, "_TIMEOUT", 0.001)
    with pytest.raises(DocumentError, match=r"^scan\.png: Tesseract took more than"):
        read(encoded(picture_of()), "scan.png")
    assert [child.poll() is None for child in started] == [False]


def test_a_damaged_language_pack_is_reported(started, monkeypatch, tmp_path):
    (tmp_path / "eng.traineddata").write_bytes(b"")
    monkeypatch.setitem(os.environ, "TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(DocumentError, match=r"Tesseract failed \(.*language"):
        read(encoded(picture_of()))


def test_never_starts_no_tesseract(started):
    with_pictures(read(report(picture_of()), ocr="never"))
    read(encoded(picture_of()), ocr="never")
    assert started == []
