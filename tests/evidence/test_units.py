import random

import pytest

from vera_retriever.documents import ReadOptions, read_document, text_source
from vera_retriever.pages import Box, Page, Row
from vera_retriever.units.chunks import page_chunks
from vera_retriever.units.splitting import split_units
from vera_retriever.units.unit import LONGEST, PICTURE


def row(text, y, block=0, kind="text", x=0.1):
    return Row(text, Box(x, y, x + 0.35, y + 0.02), block, kind)


def page(number, *rows, pictures=()):
    return Page(number, str(number), 600, 800, rows, pictures)


def typeset(text):
    return read_document(text_source(text, "text"), ReadOptions()).pages


def texts(*pages):
    return [unit.text for unit in split_units(pages)]


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Dr. Smith paid $3.50 in the U.S. for it.",
            "J. K. Brown did not (see Fig. 2).",
            'He said "No."',
            "Why?",
        ],
        ["Er kam am 3. Mai im 19. Jahrhundert an.", "Das war z. B. früh."],
        ["تفتح المكتبة في الصباح.", "متى تغلق؟", "في المساء."],
    ],
)
def test_sentences_are_whole(sentences):
    assert texts(*typeset(" ".join(sentences))) == sentences


def test_a_footnote_mark_stays_with_its_sentence():
    assert texts(page(1, row("Sales rose.¹² Costs fell.", 0.1))) == ["Sales rose.¹²", "Costs fell."]


def test_chinese_sentences_join_across_rows_without_spaces():
    assert texts(page(1, row("图书馆九点开", 0.1), row("门。每人可借三本书。", 0.12))) == [
        "图书馆九点开门。",
        "每人可借三本书。",
    ]


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("The cross-", "ing is short.", "The crossing is short."),
        ("A state-of-the-", "art ferry.", "A state-of-the-art ferry."),
        ("A long and long-", "lived ferry.", "A long and long-lived ferry."),
        ("We agree on the agree-", "ment.", "We agree on the agreement."),
        ("The anti-", "Viking wall.", "The anti-Viking wall."),
    ],
)
def test_only_hyphens_that_break_a_word_are_dropped(first, second, joined):
    assert texts(page(1, row(first, 0.1), row(second, 0.12))) == [joined]


def test_a_sentence_crosses_a_page_break_past_the_footer_and_header():
    start = "The harbour wall was rebuilt in the spring with stone from"
    [unit] = split_units(
        [
            page(1, row(start, 0.9), row("Page 1", 0.97, 1, "margin")),
            page(2, row("Annual report", 0.02, 0, "margin"), row("the old quarry.", 0.1, 1)),
        ]
    )
    assert unit.text == f"{start} the old quarry."
    assert [part.page for part in unit.parts] == [1, 2]


def test_a_sentence_crosses_a_column_break_past_a_footnote():
    start = "The harbour wall was rebuilt in the spring with stone from"
    rows = row(start, 0.8), row("1 A footnote.", 0.9, 1), row("the old quarry.", 0.1, 2, x=0.55)
    assert texts(page(1, *rows)) == [f"{start} the old quarry.", "1 A footnote."]


def test_pages_that_are_not_neighbours_are_not_joined():
    first, far = page(1, row("x" * 60, 0.9)), page(5, row("goes on here.", 0.1))
    assert len(texts(first, far)) == 2


def test_a_page_of_only_margin_rows_keeps_them():
    assert texts(page(1, row("Thank you", 0.95, kind="margin"))) == ["Thank you"]


def test_a_table_row_knows_its_headers():
    *_, last = split_units(
        typeset("Item | Year | Year\n$ million | 2023 | 2024\nSales | 7.5 | 8.5\nTax | 1.0 | 2.0")
    )
    assert last.in_context == "Item | Year | Year\n$ million | 2023 | 2024\nTax | 1.0 | 2.0"


def test_rows_of_small_numbers_are_not_headers():
    *_, last = split_units(typeset("Name | Days\nAlice | 12\nBob | 45\nCarol | 300"))
    assert last.in_context == "Name | Days\nCarol | 300"


def test_a_table_keeps_its_headers_over_a_page_break():
    first = page(1, row("Item 2023 2024", 0.8, 0, "table"), row("Sales 7.5 8.5", 0.9, 0, "table"))
    *_, last = split_units([first, page(2, row("Tax 1.0 2.0", 0.1, 0, "table"))])
    assert last.in_context == "Item 2023 2024\nTax 1.0 2.0"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\n    "])
def test_wrapped_lines_of_text_make_one_sentence(line_break):
    text = f"After a long debate the council decided that the{line_break}budget would stay. Good."
    first, _ = split_units(typeset(text))
    assert first.text.split() == text[slice(*first.span)].split() == text.split()[:-1]


def test_a_figure_is_one_region_with_its_words_and_caption():
    rows = (
        row("North 40", 0.3, 0, "figure"),
        row("Figure 2. Sales by region.", 0.52, 1),
        row("Other text.", 0.8, 2),
    )
    figure, other = split_units([page(1, *rows, pictures=(Box(0.05, 0.2, 0.9, 0.5),))])
    assert (figure.text, other.text) == ("North 40\nFigure 2. Sales by region.", "Other text.")
    assert figure.parts[0].box == pytest.approx((0.05, 0.2, 0.9, 0.54))


def test_a_slide_is_quoted_whole():
    rows = row("Next steps", 0.1, 0, "heading"), row("• Hire", 0.3, 1), row("• Build", 0.4, 2)
    assert texts(Page(1, "1", 800, 450, rows)) == ["Next steps\n• Hire\n• Build"]


def test_a_picture_without_words_can_be_evidence_but_is_not_searchable_text():
    photograph = page(1, pictures=(Box(0, 0, 1, 1),))
    assert texts(photograph) == [PICTURE]
    assert page_chunks(photograph) == []


@pytest.mark.parametrize("seed", range(8))
def test_units_cover_the_source_exactly_and_every_one_is_in_a_chunk(seed):
    rng = random.Random(seed)
    words = ["Ferry", "tide", "quay,", "3.5", "Über", "end.", "end. The", "end.\n\nThe", "a\nb", "港口"]
    text = " ".join(rng.choices(words, weights=[9, 30, 3, 2, 2, 1, seed, 1, 0.2, 2], k=2500))
    pages = typeset(text)
    units = split_units(pages)
    assert len(pages) > 1
    assert "".join("".join(unit.text.split()) for unit in units) == "".join(text.split())
    for unit in units:
        assert len(unit.text) <= LONGEST
        assert text[slice(*unit.span)].split() == unit.text.split()
    for one in pages:
        chunks = page_chunks(one)
        assert all(any(unit.text in chunk for chunk in chunks) for unit in split_units([one]))
