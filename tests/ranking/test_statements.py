"""A filing's main statements, among the segments and notes that repeat their lines."""

from dataclasses import replace

import pytest

from tests.documents.making import new_page, write, write_table
from vera_retriever import VERAIndex
from vera_retriever.documents import ReadOptions, find_sources, read_document
from vera_retriever.ranking.profiles import statements_of
from vera_retriever.search.statements import lines_asked_for
from vera_retriever.text.statements import statement_headed, statements_pointed_at, without_pointers

STATEMENTS = {
    "Consolidated Statements of Earnings": "Sales of tickets, Sales of services, Total revenues, "
    "Cost of sales, Research and development, Operating profit, Interest expense, Other income, Net loss",
    "Consolidated Statements of Financial Position": "Cash and cash equivalents, Inventories, "
    "Total current assets, Goodwill, Property and equipment, Total assets, Trade accounts payable, "
    "Total current liabilities, Equity",
    "Consolidated Statements of Cash Flows": "Net loss, Depreciation, Inventories, Taxes paid, "
    "Net cash provided by operating activities, Additions to property and equipment, Dividends paid, "
    "Net increase in cash",
}
NOTES = [
    "Freight revenues in 2024 increased by 12 million compared with 2023.",
    "Revenues of the Island Routes in 2024 were 77 million.",
    "Most of the inventory at the end of 2024 is fuel.",
    "Inventories are valued at the lower of cost and market.",
]


@pytest.fixture(scope="module")
def filing(tmp_path_factory):
    document, page = new_page(height=600)
    write(page, ["Consolidated Balance Sheets"], y=40, fontsize=14)
    write_table(page, [(f"Note {name}", str(n + 5)) for n, name in enumerate("ABCDEFGHIJ")], [40, 300], y=80)
    write(document.new_page(width=420, height=600), NOTES, pitch=40)
    for number, (title, lines) in enumerate(STATEMENTS.items(), 1):
        page = document.new_page(width=420, height=600)
        write(page, [title], y=40, fontsize=14)
        rows = [(name, f"{number},{n}11", f"{number},{n}05") for n, name in enumerate(lines.split(", "))]
        write_table(page, [("", "2024", "2023"), *rows], [40, 290, 350], y=80)
    document.save(path := tmp_path_factory.mktemp("filing") / "annual.pdf")
    return path


@pytest.fixture(scope="module")
def document(filing):
    return read_document(find_sources(filing)[0], ReadOptions(ocr="never"))


def test_a_list_of_contents_is_no_statement(document):
    assert statements_of(document) == {"income": [3], "balance": [4], "cash": [5]}


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("CONDENSED CONSOLIDATED BALANCE SHEETS (Unaudited)", "balance"),
        ("Group income statement", "income"),
        ("Statements of Operations and Comprehensive Loss", "income"),
        ("Consolidated Statement of Cash Flows - continued", "cash"),
        ("Consolidated Statements of Comprehensive Income", None),
        ("Off-Balance Sheet Arrangements", None),
        ("Balance sheet risk", None),
    ],
)
def test_a_statement_is_known_by_its_title(heading, kind):
    assert statement_headed(heading) == kind


@pytest.mark.parametrize(
    ("question", "kinds", "rest"),
    [
        ("What is goodwill, according to the balance sheet?", ["balance"], "What is goodwill?"),
        (
            "What was paid? Look at Acme's cash flow statement and the P&L.",
            ["income", "cash"],
            "What was paid?",
        ),
        ("What happened at the balance sheet date?", [], "What happened at the balance sheet date?"),
        ("What is included in the balance sheet?", [], "What is included in the balance sheet?"),
        ("Is it high? Using the P&L, find the margin.", ["income"], "Is it high? find the margin."),
        ("Is the balance sheet strong?", [], "Is the balance sheet strong?"),
        ("What is in the off-balance sheet trust?", [], "What is in the off-balance sheet trust?"),
    ],
)
def test_a_pointer_at_a_statement_is_not_part_of_the_subject(question, kinds, rest):
    assert (statements_pointed_at(question), without_pointers(question)) == (kinds, rest)


@pytest.mark.parametrize(
    ("question", "pointed_at", "expected"),
    [
        ("What was its turnover in 2024?", [], ["Total revenues 1,211 1,205"]),
        ("What was net income in 2023?", [], ["Net loss 1,811 1,805"]),
        ("How much inventory did it hold?", [], ["Inventories 2,111 2,105"]),
        ("How much inventory was there?", ["cash"], ["Inventories 3,211 3,205"]),
        ("What were accounts payable?", [], ["Trade accounts payable 2,611 2,605"]),
        ("What was the operating cash flow?", [], ["Net cash provided by operating activities 3,411 3,405"]),
        ("What did R&D come to?", ["income"], ["Research and development 1,411 1,405"]),
        ("What was capex?", [], ["Additions to property and equipment 3,511 3,505"]),
        ("What was Freight capex?", [], []),
        ("What was the revenue of Harbour Services in 2024?", [], []),
        ("What was freight revenue in 2024?", [], []),
        ("What was revenue in 2019?", [], []),
        ("What was revenue in the third quarter of 2024?", [], []),
        ("Why did revenue rise in 2024?", [], []),
        ("What is goodwill?", [], []),
        ("How much cash did it hold in 2024?", [], ["Cash and cash equivalents 2,011 2,005"]),
        ("What was the increase in cash in 2024?", [], ["Net increase in cash 3,711 3,705"]),
        ("How much interest did it earn in 2024?", [], []),
        ("What was the financial income in 2024?", [], []),
        ("What was revenue (Europe) in 2024?", [], []),
        ("What was revenue in 2019?", ["income"], []),
    ],
)
def test_a_line_is_meant_only_if_the_question_asks_for_nothing_else(document, question, pointed_at, expected):
    pages = {kind: [document.pages[n - 1] for n in its] for kind, its in statements_of(document).items()}
    assert [text for _, text in lines_asked_for(question, NOTES, pointed_at, pages)] == expected


def retitled(page, number, *titles):
    return replace(
        page, number=number, rows=(*(replace(page.rows[0], text=t) for t in titles), *page.rows[1:])
    )


def test_the_groups_own_statement_goes_before_a_parents_or_a_forecast(document):
    titles = ["Parent Company", "Income Statement"], ["Income Statement (Pro Forma)"], ["Income Statement"]
    pages = [retitled(document.pages[2], n, *each) for n, each in enumerate(titles, 1)]
    assert statements_of(replace(document, pages=pages)) == {"income": [3]}
    pages.append(retitled(document.pages[2], 4, "Group Income Statement"))
    assert statements_of(replace(document, pages=pages)) == {"income": [4]}


def test_one_quarters_statement_does_not_answer_for_another(document):
    pages = {"income": [retitled(document.pages[2], 1, "Three months and six months ended June 30")]}
    found = [lines_asked_for(f"What was revenue in Q{n} 2024?", NOTES, [], pages) for n in (1, 2, 3)]
    assert list(map(bool, found)) == [False, True, False]


@pytest.mark.model
def test_the_whole_firms_figure_comes_before_a_segments(filing):
    expected = {
        "What was the revenue in FY2024?": "Total revenues 1,211",
        "How much inventory was held at the end of 2024?": "Inventories 2,111",
        "What were the revenues of the Island Routes in 2024?": "77 million",
        "How are inventories valued?": "lower of cost",
    }
    with VERAIndex(attention=False) as index:
        index.add(filing)
        for question, words in expected.items():
            assert words in index.search(question)[0].text
