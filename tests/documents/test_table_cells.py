"""Which cell is under which name: columns, headers, wrapped and merged cells."""

import random
from collections import Counter

import pymupdf
import pytest

from tests.documents.making import LEFT, RIGHT, new_page, read, texts, write, write_table
from tests.documents.test_tables import rule
from vera_retriever.documents.layout.rows import lay_out
from vera_retriever.documents.phrases import Phrase


def table(document):
    """The header's rows and the body's, as the texts of their cells."""
    rows = [row for row in read(document).pages[0].rows if row.kind == "table"]
    assert len({row.block for row in rows}) == 1
    return tuple(
        [tuple(cell.text for cell in row.cells) for row in rows if row.is_header == wanted]
        for wanted in (True, False)
    )


def put(page, text, x, y, align=0.0, size=9, **style):
    """`align` is 0.5 to centre the text on `x`, and 1 to end it there."""
    width = pymupdf.get_text_length(text, style.get("fontname", "helv"), size)
    page.insert_text((x - align * width, y), text, fontsize=size, **style)


def put_rows(page, rows, ends, y, pitch=14):
    for index, (label, *values) in enumerate(rows):
        put(page, label, 30, y + index * pitch)
        for value, x in zip(values, ends, strict=True):
            put(page, value, x, y + index * pitch, align=1)


def test_a_statement_keeps_signs_with_their_numbers_and_group_labels_as_rows():
    document, page = new_page(480)
    put(page, "Year ended December 31", 350, 40, align=0.5)
    rows = [("", "2024", "2023"), ("Income:", "", ""), ("Fares", "1,310", "(775"), ("Fuel", "(62", "18")]
    put_rows(page, rows, (340, 430), 54)
    for text, x, y in ("$", 280, 82), ("$", 346, 82), (")", 432, 82), (")", 342, 96):
        put(page, text, x, y)
    head, body = table(document)
    assert head == [("", "Year ended December 31", ""), ("", "2024", "2023")]
    assert [[cell.replace(" ", "") for cell in row] for row in body] == [
        ["Income:", "", ""],
        ["Fares", "$1,310", "$(775)"],
        ["Fuel", "(62)", "18"],
    ]
    assert [cell.columns for cell in read(document).pages[0].rows[0].cells] == [1, 2, 1]


@pytest.mark.parametrize(
    "rows",
    [
        [("Plan", "Tier 1", "Tier 2"), ("Seats", "5", "50"), ("Price", "$9", "$49")],
        [("Plan", "Tier 1", "Tier 2"), ("Support", "Mail", "Phone"), ("Seats", "5", "50")],
        [("Plan", "Tier 1", "Tier 2"), ("Support", "Mail", "Phone"), ("Backup", "Weekly", "Daily")],
        [("Mill", "Sacks", "Bales"), ("North", "2010", "1950"), ("South", "2150", "1800")],
    ],
)
def test_the_first_row_alone_names_the_columns(rows):
    document, page = new_page()
    write_table(page, rows, (40, 180, 290))
    assert table(document) == (rows[:1], rows[1:])


@pytest.mark.parametrize(
    "rows",
    [[("Hay", "10", "12"), ("Oats", "3", "4")], [("Tenant:", "Ada Birch", ""), ("Rent:", "450", "")]],
    ids=["from the page before", "form"],
)
def test_a_table_may_have_no_header(rows):
    document, page = new_page()
    write_table(page, rows, (40, 180, 290))
    assert table(document)[0] == []


@pytest.mark.parametrize("shift", [-30, 28])
def test_a_name_beside_its_numbers_goes_with_the_nearer_column(shift):
    document, page = new_page(520)
    ends, rows = (
        (260, 360, 460),
        [("", "2022", "2023", "2024"), ("Hay", "4", "7", "9"), ("Oats", "1", "8", "3")],
    )
    put_rows(page, rows[:1], [end + shift for end in ends], 40)
    put_rows(page, rows[1:], ends, 54)
    assert table(document) == (rows[:1], rows[1:])


def test_a_statement_goes_on_past_many_labels():
    document, page = new_page(520)
    labels = ["Commitments", "Equity", "Owners of the mill:", "Ordinary shares:", "Authorised"]
    rows = [
        ("", "2023", "2024"),
        ("Debt", "40", "70"),
        *((label, "", "") for label in labels),
        ("Issued", "1", "8"),
    ]
    put_rows(page, rows, (360, 460), 40)
    assert table(document) == (rows[:1], rows[1:])


@pytest.mark.parametrize("ruling", ["none", "underlines", "grid"])
def test_a_header_of_two_levels_with_names_of_two_lines(ruling):
    document, page = new_page(520)
    ends = 180, 260, 340, 420, 500
    put(page, "Inbound", 285, 40, align=0.5)
    put(page, "Outbound", 445, 40, align=0.5)
    names = [("", "Berths", "Laden", "Empty", "Laden", "Empty"), ("Port", "in use", *["(tonnes)"] * 4)]
    body = [("Leith", "4", "1,200", "310", "980", "75"), ("Wick", "2", "640", "55", "410", "120")]
    put_rows(page, names, ends, 56, pitch=10)
    put_rows(page, body, ends, 84)
    for left, right in {"underlines": [(200, 342), (360, 502)], "grid": [(185, 505)]}.get(ruling, []):
        page.draw_line((left, 45), (right, 45), width=0.5)
    if ruling == "grid":
        rule(page, (25, 105, 185, 345, 505), (28, 72, 88, 103), "lines")
        for x in 265, 425:
            page.draw_line((x, 45), (x, 103), width=0.5)
    head = [
        ("Port", "Berths in use", "Inbound", "", "Outbound", ""),
        ("", "", *["Laden (tonnes)", "Empty (tonnes)"] * 2),
    ]
    assert table(document) == (head, body)
    assert [cell.columns for cell in read(document).pages[0].rows[0].cells] == [1, 1, 2, 1, 2, 1]


@pytest.mark.parametrize(("turn", "is_ruled"), [(90, True), (90, False), (270, True), (45, False)])
def test_turned_names_head_their_columns(turn, is_ruled):
    document, page = new_page()
    names, body = ("Hive", "Frames", "Brood", "Stores"), [("Oak", "9", "4", "3"), ("Ash", "8", "5", "2")]
    put(page, names[0], 40, 95)
    for name, x in zip(names[1:], (150, 200, 250), strict=True):
        foot = pymupdf.Point(x, 60) if turn == 270 else pymupdf.Point(x + 7, 95)
        page.insert_text(foot, name, fontsize=9, morph=(foot, pymupdf.Matrix(turn)))
    write_table(page, body, (40, 150, 200, 250), y=114)
    if is_ruled:
        rule(page, (34, 135, 185, 235, 285), (50, 101, 119, 136), "lines")
    assert table(document) == ([names], body)


@pytest.mark.parametrize(("y", "has_walls"), [(80, True), (88, True), (88, False)])
def test_a_label_merged_over_rows_is_in_each(y, has_walls):
    document, page = new_page()
    rows = [("Deck", "Seats"), ("Upper", "120"), ("Lower", "200"), ("Upper", "80"), ("Lower", "95")]
    write_table(page, rows, (160, 280), y=64)
    for text, at in ("Ferry", 64), ("Skua", y), ("Tern", y + 32):
        write(page, [text], y=at)
    rule(page, (34, 150, 270, 340), (51, 68, 100, 132), "lines" if has_walls else "floors")
    for at in 84, 116:
        page.draw_line((150, at), (340, at), width=0.5)
    labels = "Ferry", "Skua", "Skua", "Tern", "Tern"
    whole = [(label, *row) for label, row in zip(labels, rows, strict=True)]
    assert table(document) == (whole[:1], whole[1:])
    assert texts(document) == [" ".join(row) for row in whole]


def test_labels_with_no_rules_between_them_are_not_merged():
    document, page = new_page()
    rows = [("Cost", "Spent", "Left"), ("Rent", "10", "2"), ("Fuel", "30", "4"), ("Wages", "50", "6")]
    write_table(page, rows, (40, 160, 280))
    rule(page, (150, 270, 340), (48, 64, 80, 96, 112), "lines")
    rule(page, (34, 150), (48, 64, 112), "lines")
    assert table(document) == (rows[:1], rows[1:])


@pytest.mark.parametrize("style", ["lines", "cells", "floors"])
def test_a_wrapped_cell_beside_centred_ones_is_one_row(style):
    document, page = new_page(500)
    rows = [("Boat", "Owner", "Berth", "Fee"), ("SKUA", "", "EAST", "$40"), ("TERN", "", "WEST", "$75")]
    rows.append(("GULL", "", "EAST", "$20"))
    for row, y in zip(rows, (60, 78, 108, 138), strict=True):
        write_table(page, [row], (40, 110, 300, 400), y=y)
    write(page, ["NORTH COAST", "PILOTS AND", "TUG MASTERS"], 110, 96, pitch=12)
    rule(page, (34, 104, 294, 394, 460), (47, 65, 83, 125, 143), style)
    rows[2] = "TERN", "NORTH COAST PILOTS AND TUG MASTERS", "WEST", "$75"
    assert table(document) == (rows[:1], rows[1:])


@pytest.mark.parametrize("is_boxed", [True, False])
def test_money_in_does_not_read_as_money_out(is_boxed):
    document, page = new_page(620)
    rows = [
        ("Date", "Details", "Paid out", "Paid in", "Balance"),
        ("03/06/2024", "HARBOUR STORES AND CHANDLERY", "42.10", "", "957.90"),
        ("04/06/2024", "HARBOUR STORES AND CHANDLERY", "18.00", "", ""),
        ("", "WAGES FROM THE FERRY COMPANY", "", "800.00", "1,739.90"),
        ("09/06/2024", "HARBOUR STORES AND CHANDLERY", "7.25", "", "1,732.65"),
        ("11/06/2024", "HARBOUR STORES AND CHANDLERY", "", "7.25", "1,739.90"),
    ]
    write_table(page, rows, (30, 110, 370, 450, 530))
    if is_boxed:
        rule(page, (25, 105, 365, 445, 525, 600), (46, 65), "lines")
    assert table(document) == (rows[:1], rows[1:])
    assert texts(document)[3] == "WAGES FROM THE FERRY COMPANY – 800.00 1,739.90"


def test_a_sparse_table_keeps_its_values_in_their_columns():
    document, page = new_page(460)
    rows = [
        ("Pen", "Lambs", "Ewes", "Rams"),
        ("Top", "14", "", ""),
        ("", "", "31", "2"),
        ("Low", "", "", "1"),
    ]
    put_rows(page, rows, (200, 300, 400), 50, pitch=20)
    assert table(document) == (rows[:1], rows[1:])
    assert texts(document)[1:] == ["Top 14", "– 31 2", "Low – – 1"]


def test_a_decimal_point_stored_with_a_space_after_it():
    document, page = new_page()
    write(page, ["See part 2. 14 boats sank."])
    point = b"/Span<</ActualText<FEFF002E0020>>> BDC (.) Tj EMC"
    stream = page.get_contents()[0]
    drawn = b" BT /helv 14 Tf 40 200 Td (Depth 12) Tj %s (75 m) Tj ET" % point
    document.update_stream(stream, document.xref_stream(stream) + drawn)
    assert texts(document) == ["See part 2. 14 boats sank.", "Depth 12.75 m"]


def test_numbers_set_close_are_parted_but_thousands_are_not():
    document, page = new_page()
    lines = [
        "Mill     Sacks  Bales   Value",
        "North    1,040  1,120   1 200",
        "South   11,360 11,440  12 500",
    ]
    write(page, lines, fontname="cour")
    assert table(document)[1] == [
        ("North", "1,040", "1,120", "1 200"),
        ("South", "11,360", "11,440", "12 500"),
    ]


def test_dots_lead_from_a_label_to_a_cell_of_its_own():
    document, page = new_page(480)
    lines = [
        "Crop                     2023    2024",
        "Winter hay ............ 1,040   1,120",
        "Oats .................... 360     440",
    ]
    write(page, lines, fontname="cour")
    assert table(document)[1] == [("Winter hay", "1,040", "1,120"), ("Oats", "360", "440")]


def test_rules_drawn_with_a_scaled_pen_are_rules():
    document, page = new_page()
    rows = [("Place", "Keeper"), ("North", "Ada Birch"), ("Lodge", ""), ("South", "Tom Reed"), ("Gate", "")]
    write_table(page, rows, (40, 200))
    lines = b" ".join(b"360 %d m 3000 %d l S" % (3000 - 10 * y, 3000 - 10 * y) for y in (48, 64, 96, 128))
    stream = page.get_contents()[0]
    document.update_stream(stream, document.xref_stream(stream) + b" q .1 0 0 .1 0 0 cm 5 w %s Q" % lines)
    assert table(document) == (rows[:1], [("North Lodge", "Ada Birch"), ("South Gate", "Tom Reed")])


def test_typewritten_prose_filled_out_with_spaces_is_no_table():
    lines = [
        "The  Tenant    agrees   to   notify  the  Owner",
        "of any    Damage   to   the   Hall,  the  Yard,",
        "Stables,    Barn   or   Mill   Race,   and   to",
        "repair   it   within   Thirty   Days   thereof.",
    ]
    document, page = new_page()
    write(page, lines, fontname="cour")
    rows = read(document).pages[0].rows
    assert [(row.kind, row.text) for row in rows] == [("text", " ".join(line.split())) for line in lines]


@pytest.mark.parametrize("word", ["", "Section "])
def test_numbered_clauses_are_no_table(word):
    document, page = new_page()
    write_table(
        page, [(f"{word}17.3", LEFT[0]), ("", LEFT[1]), (f"{word}17.4", RIGHT[0]), ("", RIGHT[1])], (40, 130)
    )
    assert {row.kind for row in read(document).pages[0].rows} == {"text"}


def test_columns_of_prose_in_a_frame_are_no_table():
    document, page = new_page(560)
    write(page, LEFT)
    write(page, RIGHT, x=300)
    rule(page, (30, 280, 540), (40, 130), "lines")
    assert texts(document) == LEFT + RIGHT


def test_a_right_to_left_table_starts_at_the_right():
    document, page = new_page()
    rows = [("פריט", "כמות", "מחיר"), ("תפוח", "", "12"), ("אגס", "7", "30")]
    for y, row in zip((40, 60, 80), rows, strict=True):
        for x, cell in zip((300, 180, 60), row, strict=True):
            page.insert_htmlbox((x, y, x + 80, y + 20), cell)
    assert table(document) == (rows[:1], rows[1:])


def test_cells_have_their_own_boxes():
    document, page = new_page(400, 200)
    write_table(page, [("Crop", "2023", "2024"), ("Hay", "", "12"), ("Oats", "3", "4")], (40, 200, 300))
    row = read(document).pages[0].rows[1]
    assert [round(cell.box.x0 * 400) for cell in row.cells] == [40, 200, 300]
    assert all(cell.box.y0 == pytest.approx(row.box.y0) for cell in row.cells)


@pytest.mark.parametrize("seed", range(4))
def test_any_page_gives_even_tables_and_loses_no_word(seed):
    chance = random.Random(seed)
    words = [
        "Total",
        "of the mill",
        "2024",
        "1,200",
        "(3)",
        "$",
        "%",
        "–",
        "1.5 2.5",
        "(in tonnes)",
        "Net Sales:",
    ]
    for _ in range(150):
        phrases, xs = [], sorted(chance.sample(range(20, 500, 35), chance.randint(2, 7)))
        ys = range(40, chance.randint(60, 220), chance.choice((10, 14)))
        for y, x in ((y, x + chance.choice((0, 0, 9))) for y in ys for x in xs if chance.random() < 0.7):
            text = chance.choice(words)
            right = x + 4.5 * len(text)
            phrases.append(Phrase(text, (x, y - 7, right, y + 2), x, right, y, 9, bold=chance.random() < 0.2))
        rules = [(chance.choice(xs[:2]) - 3, y + 3, 560, y + 3) for y in ys if chance.random() < 0.5]
        rules += [(x - 3, 30, x - 3, ys[-1] + 3) for x in xs if seed % 2]
        written = Counter("".join(phrase.text for phrase in phrases).replace(" ", ""))
        rows = lay_out(phrases, 600, 300, [], rules)
        assert not written - Counter("".join(row.text for row in rows))
        assert len({(row.block, len(row.cells)) for row in rows}) == len({row.block for row in rows})
        for row in (row for row in rows if row.cells):
            assert (
                " ".join(cell.text for cell in row.cells).replace("–", "").split()
                == row.text.replace("–", "").split()
            )
            for index, cell in enumerate(row.cells):
                assert [other.text for other in row.cells[index + 1 : index + cell.columns]] == [""] * (
                    cell.columns - 1
                )
