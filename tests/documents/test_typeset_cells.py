import random
from dataclasses import replace

import pymupdf
import pytest

from tests.documents.making import LEFT
from vera_retriever.documents import ReadOptions, read_again, read_document, text_source

YIELDS = [["Tree", "2023", "2024"], ["Plum", "", "1,200"], ["Pear", "(35)", ""]]


def typeset(text, density=1.0):
    return read_document(text_source(text, "notes"), ReadOptions(density=density))


def table_rows(document):
    return [row for page in document.pages for row in page.rows if row.kind == "table"]


def grid(text):
    return [(row.is_header, [cell.text for cell in row.cells]) for row in table_rows(typeset(text))]


@pytest.mark.parametrize(("start", "mark", "end"), [("| ", " | ", " |"), ("", "|", ""), ("", "\t", "")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pipes_and_tabs_part_cells(start, mark, end, newline):
    text = newline.join(start + mark.join(row) + end for row in YIELDS)
    assert grid(text) == list(zip([True, False, False], YIELDS, strict=True))


def test_a_markdown_rule_ends_the_header_and_holds_nothing():
    assert grid("| Size | 10 |\n|:--|--:|\n| a \\| b | 3 |\n| - | - |") == [
        (True, ["Size", "10"]),
        (True, ["", ""]),
        (False, ["a | b", "3"]),
        (False, ["-", "-"]),
    ]


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("Plum | 12\nPear | 30", 0),
        ("Name | Value\nOwner | Ann\nPrice | 12", 1),
        ("| | Year ended | |\n| | 2023 | 2024 |\n| Fruit | | |\n| Plum | 12 | 30 |", 2),
        ("Tree | Kilos | \nKind | North | South\nPlum | 12 | 30", 2),
    ],
)
def test_headers_without_a_rule(text, headers):
    assert sum(is_header for is_header, _ in grid(text)) == headers


def test_a_header_keeps_its_empty_corner():
    assert grid("\t2023\t2024\nPlum\t12\t30")[0] == (True, ["", "2023", "2024"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_table_has_one_header_over_all_its_pages(newline):
    document = typeset(newline.join(["Tree | Owner", *["Plum | Ann"] * 120]))
    assert len(document.pages) == 3
    assert [row.is_header for row in table_rows(document)] == [True] + [False] * 120


@pytest.mark.parametrize("seed", range(6))
def test_a_cells_box_is_around_its_words(seed):
    draw = random.Random(seed)
    cells = [[" ".join(draw.sample(LEFT, draw.randint(1, 3))) for _ in range(3)] for _ in range(3)]
    cells = [[*row, f"mark{n}"] for n, row in enumerate(cells)]
    mark = draw.choice([" | ", "\t"])
    document = typeset("\n".join(mark.join(row) for row in cells), draw.choice([0.5, 1, 3]))
    page = pymupdf.open(stream=document.pdf)[0]
    for row, written in zip(table_rows(document), cells, strict=True):
        assert [cell.text for cell in row.cells] == written
        (found,) = page.search_for(written[-1])
        x0, y0, x1, y1 = (edge * page.rect.width for edge in row.cells[-1].box)
        assert (x0, x1) == pytest.approx((found.x0, found.x1), abs=1)
        assert y0 < (found.y0 + found.y1) / 2 < y1 < y0 + 1.2 * found.height


def test_stored_text_gains_its_cells_when_read_again():
    document = typeset("\n".join(" | ".join(row) for row in YIELDS), density=2)
    (page,) = document.pages
    bare = replace(page, rows=tuple(replace(row, cells=(), is_header=False) for row in page.rows))
    assert read_again(replace(document, pages=(bare,)), ReadOptions()) == document
