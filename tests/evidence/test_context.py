import pickle

import numpy as np
import openpyxl
import pytest

from vera_retriever.documents import ReadOptions, find_sources, read_document, text_source
from vera_retriever.evidence.passages import fused_passages
from vera_retriever.pages import Box, Cell, Document, Page, Row
from vera_retriever.search.page_set import PageSet
from vera_retriever.store import DocumentRecord
from vera_retriever.units.pool import Pool
from vera_retriever.units.quoting import held_by


class Shelf:
    def __init__(self, document):
        self.document = document

    def record(self, id_):
        return DocumentRecord(id_, "made", len(self.document.pages), {}, "", title=self.document.title)

    def pages(self, id_, numbers):
        return [self.document.pages[number - 1] for number in numbers]

    def pdf(self, id_):
        return self.document.pdf


def found(document, words, held=None):
    """The evidence when the unit that holds `words` wins. The document is gone afterwards."""
    if isinstance(document, str):
        document = read_document(text_source(document, "text"), ReadOptions())
    shelf = Shelf(document)
    pages, keys = PageSet(shelf), [("d", next(page.number for page in document.pages if words in page.text))]
    pages.fetch(keys, neighbours=True)
    pages.fetch_table_starts(keys)
    pool = Pool.of(keys, pages.fetched)
    if held:
        pages.held = pool = held_by(pool, [held], {keys[0]: [0]})[0]
    [passage] = fused_passages(pool, np.array([0.9 if words in u.text else 0.01 for u in pool.units]), 1)
    evidence = pages.evidence(passage, {})
    shelf.document = None
    return evidence


def page_of(number, *lines, pictures=()):
    """A line is a row's kind and text, or a table row's cells; "*" marks a header and ">" an indent."""
    rows = []
    for n, line in enumerate(lines):
        top = 0.1 + n / 50
        if isinstance(line, tuple):
            rows.append(Row(line[1], Box(0.1, top, 0.9, top + 0.015), n + 100, line[0]))
            continue
        texts = [text.strip() for text in line.lstrip("*>").split(";")]
        cells = [
            Cell(text.rstrip("+"), Box(0.1 + at / 4, top, 0.3 + at / 4, top + 0.015), 1 + text.count("+"))
            for at, text in enumerate(texts)
        ]
        box = Box(0.1 + line.count(">") / 50, top, 0.8, top + 0.015)
        block = rows[-1].block if rows and rows[-1].cells else n
        text = " ".join(cell.text for cell in cells if cell.text)
        rows.append(Row(text, box, block, "table", cells=tuple(cells), is_header=line[0] == "*"))
    return Page(number, str(number), 600, 800, tuple(rows), pictures)


STATEMENT = Document(
    "made",
    b"",
    (
        page_of(
            1,
            ("heading", "Balance Sheets"),
            ("text", "(in millions)"),
            "*; December 31,+;",
            "*; 2023; 2024",
            "Current assets:;;",
            ">Cash; 110; 120",
            ">Inventories;; 24",
            ">>Total current assets; 110; 144",
            "Goodwill; 500; 510",
        ),
        page_of(2, "Ships; 700; 710", "Quays | piers; 300; 310"),
        page_of(3, "Cranes; 800; 810", ("text", "See the notes.")),
    ),
    title="Harbour Lines",
)


def test_a_row_comes_with_its_title_units_headers_and_group():
    evidence = found(STATEMENT, "Inventories")
    assert evidence.in_context.splitlines() == [
        "Document: Harbour Lines",
        "Table: Balance Sheets",
        "Units: in millions",
        "|  | December 31, 2023 | December 31, 2024 |",
        "| --- | --- | --- |",
        "| Current assets |  |  |",
        "| Inventories |  | 24 |",
    ]
    assert evidence.table.rows[0].cells[2].box == STATEMENT.pages[0].rows[6].cells[2].box


def test_a_group_ends_at_its_total():
    assert found(STATEMENT, "Total current").table.rows[0].group == "Current assets"
    assert found(STATEMENT, "Goodwill").table.rows[0].group == ""


def test_a_row_has_the_headers_of_an_earlier_page():
    table = found(STATEMENT, "Cranes").table
    assert (table.units, table.columns[2], table.rows[0].cells[2].page) == (
        "in millions",
        "December 31, 2024",
        3,
    )


def test_a_cell_cannot_add_a_column():
    assert found(STATEMENT, "Quays").in_context.endswith("| Quays \\| piers | 300 | 310 |")


def test_a_row_widens_to_its_whole_table_after_the_search():
    whole = pickle.loads(pickle.dumps(found(STATEMENT, "Cash"))).expand()
    assert [row.cells[1].text for row in whole.table.rows] == ["110", "", "110", "500", "700", "300", "800"]
    assert (whole.page, whole.continuation.continuation.page) == (1, 3)
    assert "See the notes" not in whole.text and whole.expand() == whole


def test_the_sentence_that_leads_in_names_a_table_and_its_units_reach_no_further():
    lead_in = ("text", "Fares rose. Deferred taxes were as follows (in thousands):")
    lines = (
        lead_in,
        "*; 2023; 2024",
        "Fuel; 110; 120",
        ("text", "We carry cars."),
        "*; Cars; Vans",
        "North; 200; 300",
    )
    document = Document("made", b"", (page_of(1, *lines),))
    fuel, north = (found(document, words).table for words in ("Fuel", "North"))
    assert (fuel.title, fuel.units) == ("Deferred taxes were as follows", "in thousands")
    assert (north.title, north.units) == ("", "")


def test_units_that_repeat_as_a_running_header_still_count():
    page = page_of(1, ("margin", "(in millions)"), "*; 2023; 2024", "Fuel; 110; 120")
    assert found(Document("made", b"", (page,)), "Fuel").table.units == "in millions"


def test_captions_over_their_tables_do_not_name_the_table_before():
    first = ("text", "Table 1: Fuel."), "*; 2023; 2024", "Oil; 110; 120"
    second = ("text", "Table 2: Wages."), "*; 2023; 2024", "Crew; 210; 220"
    document = Document("made", b"", (page_of(1, *first, *second),))
    assert [found(document, row).table.title for row in ("Oil", "Crew")] == [
        "Table 1: Fuel",
        "Table 2: Wages",
    ]


def test_a_second_panel_shares_the_title_and_units_of_the_first():
    first = page_of(1, ("text", "Loans were as follows (in millions):"), "*; 2023; Due", "Cars; 110; 120")
    second = page_of(2, "*; 2024; Due", "Vans; 210; 220")
    table = found(Document("made", b"", (first, second)), "Vans").table
    assert (table.title, table.units, table.columns[1]) == ("Loans were as follows", "in millions", "2024")


def test_a_movement_names_the_balance_before_it():
    years = (f"Balance at June 30, {year}; 100; 200" for year in (2022, 2023, 2024))
    rows = (
        "*; Capital; Reserves",
        next(years),
        "Issues; 110; 120",
        next(years),
        "Losses; 210; 220",
        next(years),
    )
    document = Document("made", b"", (page_of(1, *rows),))
    assert found(document, "Losses").table.rows[0].group == "After Balance at June 30, 2023"
    assert found(document, "2024").table.rows[0].group == ""


@pytest.mark.parametrize("name", ["fares.csv", "fares.xlsx"])
def test_a_row_of_a_long_sheet_widens_to_the_whole_sheet(tmp_path, name):
    rows = [["Route", "Adult", "Child"], *([f"Stop{n}x", 100 + n, 5] for n in range(150))]
    (tmp_path / "fares.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "fares.xlsx")
    evidence = found(read_document(find_sources(tmp_path / name)[0], ReadOptions()), "Stop70x")
    assert (evidence.table.columns[1], evidence.table.rows[0].cells[1].text) == ("Adult", "170")
    assert [row.cells[1].text for row in evidence.expand().table.rows] == [str(100 + n) for n in range(150)]


def test_a_wrapped_label_names_only_its_own_row():
    rows = "*; 2023; 2024", "Preferred shares (Note;;", "16); 110; 120", "Reserves; 210; 220"
    document = Document("made", b"", (page_of(1, *rows),))
    assert [found(document, row).table.rows[0].group for row in ("16)", "Reserves")] == [
        "Preferred shares (Note",
        "",
    ]


def test_a_piece_of_a_long_chart_comes_with_its_caption_and_all_its_words():
    labels = [("figure", f"Harbour number {n} of the northern coast {n}0") for n in range(20)]
    page = page_of(1, *labels, ("text", "Figure 3. Calls by harbour."), pictures=(Box(0, 0.09, 1, 0.499),))
    evidence = found(Document("made", b"", (page,)), "number 7 ")
    assert "number 19" not in evidence.text
    assert all(words in evidence.in_context for words in ("Calls by harbour", "number 0 ", "number 19 "))


TERMS = (
    "# Terms of carriage\n\n## Project Heron\n\n"
    "4.1 Refunds. Tickets are refunded within a week. The fee is nine crowns.\n\n"
    "(a) No refund is made for a missed boat.\n\n"
    "4.2 Pets. Dogs ride free on deck."
)


def test_a_sentence_has_its_title_and_section_and_widens_to_its_clause():
    evidence = found(TERMS, "nine crowns")
    assert evidence.in_context == (
        "Document: Terms of carriage\nSection: Project Heron > 4.1 Refunds\nThe fee is nine crowns."
    )
    clause = evidence.expand()
    assert clause.text.split() == TERMS[slice(*clause.span)].split()
    assert clause.text.startswith("4.1 Refunds.") and clause.text.endswith("missed boat.")


def test_a_sentence_outside_a_clause_widens_to_its_paragraph():
    assert (
        found("One is here. Two is here.\n\nThree is here.", "Two").expand().text
        == "One is here. Two is here."
    )


@pytest.mark.parametrize("count", [2, 3])
def test_a_bare_heading_comes_only_to_make_up_the_number(count):
    document = read_document(text_source("## Tax\n\nIt was 21%.\n\nIt may rise.", "text"), ReadOptions())
    pool = Pool.of([("d", 1)], {("d", 1): document.pages[0]})
    passages = fused_passages(pool, np.array([0.3, 0.9, 0.01]), count)
    assert [passage.text for passage in passages] == ["It was 21%.", "It may rise.", "## Tax"][:count]


def test_a_reranked_passage_reveals_nothing_beyond_its_candidate():
    evidence = found(TERMS, "nine crowns", held="The fee is nine crowns.")
    assert (evidence.section, evidence.heading, evidence.expand().text) == ("", "", "The fee is nine crowns.")
    row = found(STATEMENT, "Cash", held="Cash 110 120").expand()
    assert row.in_context.endswith("| Cash | 110 | 120 |")
    assert not any(word in row.in_context for word in ("Balance", "millions", "2024", "Current", "Goodwill"))


def test_rows_under_a_second_header_are_another_table():
    page = page_of(
        1, "*Ferries;2024;2023", "Fares;71;64", "Fuel;12;11", "*Tugs;2022;2021", "Fees;33;31", "Crew;9;8"
    )
    document = Document("made", b"", (page,))
    whole = found(document, "Crew").expand()
    assert whole.table.columns == ("Tugs", "2022", "2021") and "Fees" in whole.text
    assert "Ferries" not in whole.text and "Fuel" in found(document, "Fares").expand().text


def test_a_sum_per_share_stays_in_its_group_and_a_short_name_heads_only_its_own():
    rows = "*; 2023; 2024", "Earnings per share:;;", ">Continuing; 0.41; 1.76", "Net income; 0.42; 1.77"
    rows += "Shares; 5,646; 5,593", "EMEA;;", ">Sales; 110; 120", "Consolidated;;", ">Turnover; 210; 220"
    document = Document("made", b"", (page_of(1, *rows),))
    groups = [found(document, row).table.rows[0].group for row in ("Net income", "5,646", "Turnover")]
    assert groups == ["Earnings per share", "", "Consolidated"]
