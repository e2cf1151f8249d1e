import os

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageOps

from tests.documents.making import (
    LEFT,
    NOTICE,
    RIGHT,
    assert_boxes_fit_ink,
    encoded,
    map_characters,
    needs_tesseract,
    new_page,
    picture_of,
    read,
    scan_of,
    text_pdf,
    texts,
    with_pictures,
    write,
    write_table,
)
from vera_retriever.documents import render_page
from vera_retriever.errors import DocumentError


@pytest.fixture
def no_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def page_with_screenshot():
    document, page = new_page(600, 800)
    write(page, LEFT + RIGHT)
    page.insert_image((40, 250, 376, 490), stream=encoded(picture_of()))
    write(page, ["Figure 1 shows the notice."], y=520)
    return document


def scan_with_hidden_layer():
    document, page = scan_of(picture_of())
    write(
        page,
        ["Minutes of the chess club", "Forty members paid their fees"],
        pitch=22,
        fontsize=14,
        render_mode=3,
    )
    return document


@pytest.mark.slow
@needs_tesseract
@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 4, -7, 183])
def test_a_scan_is_read_whichever_way_it_lies(degrees):
    image = picture_of().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    document = read(scan_of(image)[0])
    assert document.pages[0].text.splitlines() == NOTICE
    assert_boxes_fit_ink(document)
    assert len(document.pages[0].pictures) == 1


@needs_tesseract
@pytest.mark.parametrize("degrees", [0, -3])
def test_a_scan_under_a_stamp_gives_both(degrees):
    document, page = scan_of(picture_of().rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white"))
    page.insert_text((200, 270), "RECEIVED 4 MAY", color=(1, 0, 0))
    assert texts(document) == [*NOTICE, "RECEIVED 4 MAY"]


@needs_tesseract
def test_a_scanners_hidden_layer_is_not_trusted():
    assert texts(scan_with_hidden_layer()) == NOTICE


def test_a_scanners_hidden_layer_serves_when_ocr_is_off():
    assert texts(scan_with_hidden_layer(), ocr="never")[0] == "Minutes of the chess club"


@pytest.mark.slow
@needs_tesseract
@pytest.mark.parametrize("first", ["0023", "E020", "0001"], ids=["shifted", "private use", "from one"])
def test_a_broken_font_map_is_read_from_the_pixels(first):
    document = pymupdf.open(stream=text_pdf(NOTICE))
    map_characters(document, f"1 beginbfrange <20> <7A> <{first}> endbfrange")
    assert "harbour" not in document.reload_page(document[0]).get_text()
    assert texts(document) == NOTICE


@needs_tesseract
def test_text_drawn_as_outlines():
    drawing = pymupdf.open(stream=text_pdf(NOTICE))[0].get_svg_image(text_as_path=True)
    pdf = pymupdf.open(stream=drawing.encode(), filetype="svg").convert_to_pdf()
    assert not pymupdf.open(stream=pdf)[0].get_text()
    assert texts(pdf) == NOTICE


@needs_tesseract
def test_a_slide_with_light_and_dark_text_on_colours():
    document, page = new_page(720, 405)
    page.draw_rect(page.rect, fill=(0.1, 0.2, 0.5))
    page.insert_text((60, 80), "Ferry usage doubled", fontsize=40, color=(1, 1, 1))
    page.insert_text((60, 160), "Most trips begin before nine", fontsize=20, color=(1, 0.9, 0.3))
    page.draw_rect((50, 250, 400, 330), fill=(1, 0.85, 0.5))
    page.insert_text((70, 297), "Tickets are 12 each", fontsize=20)
    slide = encoded(render_page(document.tobytes(), 1, (1024, 576)), "JPEG", quality=90)
    assert texts(slide) == ["Ferry usage doubled", "Most trips begin before nine", "Tickets are 12 each"]


@needs_tesseract
def test_a_scanned_table_keeps_its_single_digits_and_columns_stay_apart():
    document, page = new_page(560, 300)
    rows = [("Crew", "Boats", "Nets"), ("Harbour", "4", "7"), ("Estuary", "2", "5"), ("Islands", "3", "8")]
    write_table(page, rows, (40, 250, 400), y=40, pitch=22)
    for y in range(25, 115, 22):
        page.draw_line((30, y), (500, y))
    for x in 30, 220, 370, 500:
        page.draw_line((x, 25), (x, 113))
    write(page, LEFT, y=170)
    write(page, RIGHT, x=290, y=170)
    assert texts(document, ocr="always") == [" ".join(row) for row in rows] + LEFT + RIGHT


def sixteen_bit(image):
    return encoded(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 200 + 9000))


def black_on_transparent_black(image):
    clear = Image.new("RGBA", image.size)
    clear.putalpha(ImageOps.invert(image.convert("L")))
    return encoded(clear)


def turned_by_exif(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(image.rotate(90, expand=True), "JPEG", exif=exif)


def webp(image):
    return encoded(image, "WEBP")


def cmyk(image):
    return encoded(image.convert("CMYK"), "JPEG")


def fax(image):
    squat = image.resize((image.width, image.height // 2)).convert("1", dither=Image.Dither.NONE)
    return encoded(squat, "TIFF", compression="group4", dpi=(200, 100))


@pytest.mark.slow
@needs_tesseract
@pytest.mark.parametrize("save", [sixteen_bit, black_on_transparent_black, turned_by_exif, webp, cmyk, fax])
def test_an_image_is_read_as_a_viewer_shows_it(save):
    data = save(picture_of())
    document = read(data)
    (page,) = document.pages
    assert page.text.splitlines() == NOTICE
    assert page.width / page.height == pytest.approx(1.4, abs=0.01)
    assert document.pdf == read(data, ocr="never").pdf


@needs_tesseract
def test_the_pages_of_a_tiff_come_back_in_order():
    first, *rest = (picture_of([line]) for line in NOTICE)
    pages = read(encoded(first, "TIFF", save_all=True, append_images=rest)).pages
    assert [(page.number, page.text) for page in pages] == list(enumerate(NOTICE, 1))
    assert "OMP_THREAD_LIMIT" not in os.environ


@needs_tesseract
def test_words_in_a_picture_are_read_when_asked_for():
    document = read(page_with_screenshot())
    (before,) = document.pages
    assert len(before.unread) == 1 and "harbour" not in before.text
    (after,) = with_pictures(document).pages
    assert after.text.splitlines() == [*LEFT, *RIGHT, *NOTICE, "Figure 1 shows the notice."]
    figure = [row for row in after.rows if row.kind == "figure"]
    assert len(figure) == 3 and after.unread == ()
    assert figure[0].box.x0 == pytest.approx(72 / 600, abs=0.005)


@needs_tesseract
def test_a_title_drawn_as_a_thin_image_is_read_with_the_pictures():
    source, page = new_page(600, 800)
    page.insert_image((40, 20, 280, 42), stream=encoded(picture_of().crop((90, 110, 690, 165))))
    write(page, LEFT + RIGHT, y=80)
    document = read(source)
    assert document.pages[0].pictures == ()
    assert with_pictures(document).pages[0].rows[0].text == NOTICE[0]


@needs_tesseract
def test_a_missing_language_pack_is_named_even_beside_one_that_is_present():
    with pytest.raises(DocumentError, match=r"^scan\.png: .*no xyz language pack; install it with: \w+"):
        read(encoded(picture_of()), "scan.png", ocr_language="eng+xyz")


def test_without_tesseract_a_scan_gets_the_install_command(no_tesseract):
    document = pymupdf.open(stream=text_pdf(LEFT))
    document.insert_pdf(scan_of(picture_of())[0])
    with pytest.raises(DocumentError, match=r"^mixed\.pdf: page 2 .*OCR.*install it with: .*(?i:tesseract)"):
        read(document, "mixed.pdf")


def test_without_tesseract_a_digital_page_with_pictures_still_works(no_tesseract, caplog):
    source = page_with_screenshot()
    cover = source.new_page()
    cover.insert_image(cover.rect, stream=encoded(Image.effect_noise((200, 280), 90)), keep_proportion=False)
    document = read(source)
    page = document.pages[0]
    assert page.text.startswith(LEFT[0])
    assert with_pictures(document).pages[0] == page and with_pictures(document).awaits_ocr
    assert "page 2" in caplog.text and "install it with" in caplog.text


def test_never_leaves_nothing_for_ocr_to_do_later():
    assert read(page_with_screenshot(), ocr="never").pages[0].unread == ()
