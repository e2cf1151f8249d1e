"""Type that is set in ways that mislead: numbered, letter-spaced, boxed, downwards, or in pieces."""

import pymupdf
import pytest

from tests.documents.making import (
    LEFT,
    RIGHT,
    assert_boxes_fit_ink,
    new_page,
    read,
    texts,
    write,
    write_table,
)
from vera_retriever.errors import DocumentError

PROSE = [*LEFT, *RIGHT, "The keeper was paid for the summer with", "12 jars of honey and a barrel of cider."]
TIERS = [
    ["冬", "北の町では雪が深くつもり", "道が消える"],
    ["夏になると海辺に人が集まって", "夜まで歌う", "花火が空いっぱいに広がる"],
    ["秋の田には稲が重くたれている", "鳥が来る", "雨"],
]


def with_stream(operators, page):
    page.insert_text((0, 0), " ")
    page.parent.update_stream(page.get_contents()[0], operators.encode())
    return page.parent


@pytest.mark.parametrize(("x", "step", "first"), [(15, 1, 1), (290, 1, 347), (12, 5, 95), (300, 2, 2)])
@pytest.mark.parametrize("rotation", [0, 90])
def test_line_numbers_stay_out_of_the_lines(x, step, first, rotation):
    document, page = new_page(330, 400)
    lines = PROSE + LEFT + RIGHT
    write(page, lines, x=50, pitch=17)
    numbers = range(first, first + len(lines), step)
    write(page, map(str, numbers), x=x, pitch=17 * step, fontsize=7)
    page.set_rotation(rotation)
    assert texts(document) == lines


def test_the_numbers_of_a_pleading_go_on_beside_blank_lines():
    document, page = new_page(400, 700)
    write(page, map(str, range(1, 26)), x=30, pitch=24)
    write(page, ["It is so ordered by this court today.", "", "14 March"], x=70, pitch=24)
    page.insert_text((200, 680), "7")
    assert texts(document) == ["It is so ordered by this court today.", "14 March", "7"]


@pytest.mark.parametrize(
    "cells",
    [("Check the oil in the main engine",), ("check the oil in the main engine", "12.50"), ("Leeds",)],
    ids=["list", "table", "ranking"],
)
def test_the_numbers_of_items_are_kept(cells):
    document, page = new_page()
    rows = [(str(number), *cells) for number in range(1, 13)]
    write_table(page, rows, (30, 70, 330)[: len(rows[0])])
    assert sorted(" ".join(texts(document)).split()) == sorted(" ".join(map(" ".join, rows)).split())


@pytest.mark.parametrize(
    ("drawn", "seen"),
    [
        ("2.5 Tc (Terms of Sale 2024) Tj", "Terms of Sale 2024"),
        ("7 Tc (TABLE OF CONTENTS) Tj", "TABLE OF CONTENTS"),
        ("3 Tc [(BOARD) -700 (OF) -700 (TRUSTEES)] TJ", "BOARD OF TRUSTEES"),
        ("(You must ) Tj 3 Tc (notify) Tj 0 Tc ( the board) Tj", "You must notify the board"),
        ("(W I T N E S S E T H) Tj", "WITNESSETH"),
        ("(G E N E R A L   T E R M S) Tj", "GENERAL TERMS"),
        *((f"({text}) Tj", text) for text in ("A B C D E F", "M T W T F S S", "Y N Y N Y", "y = a x + b e")),
    ],
)
def test_letter_spaced_words_are_whole_and_lone_letters_stay_apart(drawn, seen):
    source = with_stream(f"BT /helv 12 Tf 30 200 Td {drawn} ET", new_page()[1])
    assert texts(source) == [seen]
    assert_boxes_fit_ink(read(source))


BOXES = [
    ["Day ticket", "Good on any", "boat at all.", "Adults only", "No bicycles", "Sold on board"],
    ["Season ticket", "Good from", "spring until", "the autumn.", "Any age", "Sold online"],
    ["Group ticket", "For parties of", "ten or more.", "Book ahead", "Pay later", "Ask the crew"],
    ["Night ticket", "For the last", "boat home.", "Any age", "No dogs", "Cash only"],
]


@pytest.mark.parametrize("across", [2, 4])
def test_text_boxes_side_by_side_are_read_one_by_one(across):
    document, page = new_page(560, 320)
    for index, (heading, *lines) in enumerate(BOXES):
        x, y = 30 + 130 * (index % across), 50 + 130 * (index // across)
        page.insert_text((x, y), heading, fontsize=13)
        write(page, lines, x, y + 16, pitch=14)
    found = texts(document)
    assert sorted(found[start : start + 6] for start in range(0, len(found), 6)) == sorted(BOXES)


def test_a_table_whose_labels_wrap_is_no_pair_of_boxes():
    document, page = new_page()
    rows = [
        ("Item", "Rule"),
        ("Dogs and", "Must be kept"),
        ("other pets", "on a lead."),
        ("Bicycles", "Free"),
    ]
    write_table(page, rows, (40, 200))
    assert texts(document)[0] == "Item Rule" and texts(document)[-1] == "Bicycles Free"


def in_vertical_mode(tiers, size, embedded):
    document, page = new_page(300, 900)
    if embedded:
        face = pymupdf.Font("japan")
        font = page.insert_font("V", fontbuffer=face.buffer)
    else:
        font = page.insert_font("japan")
    document.xref_set_key(font, "Encoding", "/Identity-V" if embedded else "/UniJIS-UTF16-V")

    def codes(column):
        return "".join(f"{face.has_glyph(ord(sign)) if embedded else ord(sign):04x}" for sign in column)

    name = "V" if embedded else "japan"
    columns = (
        f"BT /{name} {size} Tf {250 - 1.6 * size * at} {860 - 17 * size * level} Td <{codes(column)}> Tj ET"
        for level, tier in enumerate(tiers)
        for at, column in enumerate(tier)
    )
    return with_stream("\n".join(columns), page)


@pytest.mark.parametrize(("size", "embedded"), [(9, False), (16, True)])
def test_a_font_in_vertical_mode_keeps_every_character_in_its_box(size, embedded):
    source = in_vertical_mode(TIERS[1:2], size, embedded)
    assert texts(source) == TIERS[1]
    assert_boxes_fit_ink(read(source))


def test_tiers_in_vertical_mode_are_read_from_the_top():
    assert texts(in_vertical_mode(TIERS, 11, False)) == [column for tier in TIERS for column in tier]


def test_tiers_set_glyph_by_glyph_are_read_from_the_top():
    document, page = new_page(300, 700)
    for level, tier in enumerate(TIERS):
        for index, column in enumerate(tier):
            write(page, column, 250 - 21 * index, 40 + 210 * level, pitch=13, fontname="japan", fontsize=13)
    assert texts(document) == [column for tier in TIERS for column in tier]


HEBREW = ["הנמל סגור בשבת ובחג", "הסירות יוצאות בכל בוקר", "הכרטיסים נמכרים ברציף"]


def on_a_hebrew_page(*pieces):
    """The last line is drawn from the right, each piece by itself and from the left."""
    document, page = new_page()
    face = pymupdf.Font(script=5)
    for y, line in enumerate([*([text[::-1]] for text in HEBREW), pieces]):
        x = 380
        for piece in reversed(line):
            measure = pymupdf.TextWriter(page.rect)
            x -= measure.append((0, 0), piece, face, 10)[1].x
            writer = pymupdf.TextWriter(page.rect)
            writer.append((x, 60 + 30 * y), piece, face, 10)
            writer.write_text(page)
    *others, last = texts(document)
    assert others == HEBREW
    return last


@pytest.mark.parametrize(
    ("pieces", "typed"),
    [
        (["31", ".", "12", ".", "2025", " " + "עד יום"[::-1]], "עד יום 31.12.2025"),
        (["בערב"[::-1] + " ", "18", ":", "45", " " + "בשעה"[::-1]], "בשעה 18:45 בערב"),
        (["1", ",", "250", ".", "75", " " * 9, "סך הכול"[::-1]], "סך הכול 1,250.75"),
        (["ISO ", "9001", " " + "לפי תקן"[::-1]], "לפי תקן ISO 9001"),
        (["Ask for a ", "כרטיס"[::-1], " at the gate"], "Ask for a כרטיס at the gate"),
        (["A ticket is called a ", "כרטיס"[::-1], "."], "A ticket is called a כרטיס."),
        (["Harbour Master Handbook ", "ראו"[::-1]], "ראו Harbour Master Handbook"),
    ],
)
def test_a_line_in_pieces_on_a_right_to_left_page_reads_as_typed(pieces, typed):
    assert on_a_hebrew_page(*pieces) == typed


def with_catalog(**entries):
    document, page = new_page()
    write(page, LEFT)
    document.embfile_add("tides.txt", b"High water is at noon.")
    for key, value in entries.items():
        document.xref_set_key(document.pdf_catalog(), key, value)
    return document


def test_a_portfolio_is_refused_and_a_file_with_an_attachment_is_not():
    assert texts(with_catalog()) == LEFT
    with pytest.raises(DocumentError, match=r"^all\.pdf: it is a PDF portfolio.*extract"):
        read(with_catalog(Collection="<</View/T>>"), "all.pdf")


def test_a_dynamic_xfa_form_is_refused_and_a_static_one_is_not():
    form = "<</Fields[]/XFA[(template) 1 0 R]>>"
    assert texts(with_catalog(AcroForm=form)) == LEFT
    with pytest.raises(DocumentError, match=r"^form\.pdf: it is a dynamic XFA form.*print it"):
        read(with_catalog(AcroForm=form, NeedsRendering="true"), "form.pdf")
