import random

import pymupdf
import pytest

from tests.documents.making import LEFT
from vera_retriever.documents.typeset.composing import compose
from vera_retriever.documents.typeset.manuscript import Heading, Paragraph, Table

WORDS = " ".join(LEFT).split()


@pytest.mark.parametrize("seed", range(12))
def test_every_word_of_any_table_is_drawn_once_inside_its_cell(seed):
    draw = random.Random(seed)
    width, lengths = draw.choice([2, 5, 12, 45]), draw.choice([[0, 1, 2], [0, 1, 12], [1] * 20 + [700]])
    rows = [
        [" ".join(draw.choices(WORDS, k=draw.choice(lengths))) for _ in range(width)]
        for _ in range(150 // width)
    ]
    blocks = [Heading("Orchard", 1), Table(rows, 0, {}), Paragraph(" ".join(LEFT * 3), depth=1)]
    pdf, pages = compose(blocks, draw.choice([0.5, 1, 3]), read_pictures=False)
    columns, end = [[] for _ in range(width)], -1
    for page, drawn in zip(pages, pymupdf.open(stream=pdf), strict=True):
        words = [
            ((x0 + x1) / 2 / page.width, (y0 + y1) / 2 / page.height, text)
            for x0, y0, x1, y1, text, *_ in drawn.get_text("words")
        ]
        for row in page.rows:
            assert row.box.x0 > 0 and row.box.x1 < 1 and row.box.y0 > 0 and row.box.y1 < 1
            assert end < row.span[0] == row.span[1] - len(row.text)
            end = row.span[1]
            in_row = [word for word in words if row.box.y0 < word[1] < row.box.y1]
            for column, cell in zip(columns, row.cells, strict=False):
                x0, y0, x1, y1 = cell.box
                assert [text for x, y, text in in_row if x0 < x < x1 and y0 < y < y1] == cell.text.split()
                column += cell.text.split()
    assert columns == [" ".join(column).split() for column in zip(*rows, strict=True)]


def test_numbers_line_up_on_the_right_and_words_on_the_left():
    _, (page,) = compose(
        [Table([["Tree", "Kilos"], ["Greengage", "5"], ["Fig", "1,200.50"]], 1, {})], 1, False
    )
    assert len({row.cells[0].box.x0 for row in page.rows}) == 1
    assert len({round(row.cells[1].box.x1, 6) for row in page.rows}) == 1
