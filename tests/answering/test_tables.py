"""Questions that a table answers by the names of its rows and columns."""

from dataclasses import replace

import pytest

from vera_retriever import Evidence, VERAIndex
from vera_retriever.answering.calendars import Calendar
from vera_retriever.answering.lookup import look_up
from vera_retriever.answering.spots import spots_of
from vera_retriever.answering.totals import totals_of
from vera_retriever.evidence.tables import Table, TableCell, TableRow
from vera_retriever.pages import Box

FARM = """# Orchard

## Costs

Amounts in thousands:

| | 2024 | 2023 | 2022 |
|---|---|---|---|
| Picking, including overtime | 410 | 380 | 300 |
| Packing | 220 | 200 | 190 |
| Research and development | 70 | 60 | 50 |
| Running costs | 700 | 640 | 540 |
| Purchases of property, plant and equipment | 95 | 81 | 77 |
| Number of trees | 2024 | 2023 | 2022 |
| Planted | 5,100 | 4,800 | 4,400 |

Freight increased by $12 thousand in 2024.

## Harvest

| Fruit | North | South | Total |
|---|---|---|---|
| Apples | 130 | 45 | 175 |
| Pears | 60 | 92 | 152 |
| Total | 190 | 137 | 327 |

Plums lost 4% of their trees and cherries 9%. The buyers are Corvo, Lindqvist and Okafor.
"""


@pytest.fixture(scope="module")
def farm():
    with VERAIndex(attention=False) as index:
        index.add_text(FARM, source="orchard.md")
        yield index


def table(*rows):
    return [TableRow(tuple(TableCell(t, Box(0, 0, 1, 1), 1) for t in row.split("|"))) for row in rows]


def test_totals_are_found_by_adding_up():
    rows = table("a|100|90|11%", "b|(30)|10|9%", "Net|70|100|4%", "Heading|||", "c|5|—|1%", "All|75|100|2%")
    assert totals_of(rows) == {0: 2, 1: 2, 2: 5, 4: 5}
    assert totals_of(table("a|1|2", "b|2|1", "c|3|3")) == {}


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What was capex in FY24?", "95 thousand"),
        ("How much was spent on R&D in 2023?", "60 thousand"),
        ("What were the running costs of packing in 2022?", "190 thousand"),
        ("How much was paid for picking in 2023?", "380 thousand"),
        ("How many were planted in 2023?", "4,800"),
        ("What were apples and pears in the South?", "45 (Apples) and 92 (Pears)"),
        ("What is the difference between apples and pears in the North?", "70"),
        ("Which fruit had the largest harvest in the South?", "Pears"),
        ("In which years was packing above 195 thousand?", "2024 and 2023"),
        ("For which years is packing given?", "2024, 2023 and 2022"),
        (
            "What are the components of running costs?",
            "Picking, including overtime; Packing and Research and development",
        ),
    ],
)
def test_a_table_answers_without_the_reader(farm, monkeypatch, question, text):
    monkeypatch.setattr("vera_retriever.answering.local.extract", lambda *_: None)
    answer = farm.ask(question)
    assert answer.text == text and answer.citations[0].boxes


@pytest.mark.model
@pytest.mark.parametrize(
    "question",
    [
        "What was the EBITDA in 2024?",
        "How much was freight in 2024?",
        "In which years were there running costs?",
        "Which trees had the biggest loss?",
    ],
)
def test_what_must_be_worked_out_is_not_guessed(farm, question):
    answer = farm.ask(question)
    assert answer.verbatim or not answer.found, answer.text


@pytest.mark.model
def test_shorthand_is_checked_against_the_cell_that_it_means(farm):
    verdicts = [farm.cite("What was R&D in FY24?", claim)[0].supported for claim in ("70", "220")]
    assert verdicts == [True, False]


ACCOUNTS = (
    "|2024|2023", "Products|600|500", "Services|400|350", "Revenue|1,000|850", "Cost of sales|(620)|(500)",
    "Gross profit|380|350", "Profit, before tax|180|170", "Income taxes|(40)|(38)",
    "Operating margin|20%|18%",
    "Net income attributable to common shareholders per diluted share|3.10|2.90",
)  # fmt: skip
FUNDS = "Fund|Assets|Fee", "Alpha|$900 million|$5", "Beta|$1.2 billion|€9"
REGIONS = "Region|Sales|Staff", "North|120|40", "South|180|70", "East|300|110", "West|90|30"


def looked_up(question, header, *rows):
    found = Table("", "", tuple(header.split("|")), tuple(table(*rows)))
    passage = Evidence(found.to_markdown(), "a.pdf", 1, "1", [], 0.9, {}, "d", 1, None, table=found)
    return getattr(look_up(question, spots_of([passage], {"d": Calendar("", "")}), "", 0.6), "text", None)


@pytest.mark.parametrize(
    ("rows", "question", "text"),
    [
        (
            ACCOUNTS,
            "What were total revenue and operating margin in 2024?",
            "1,000 (Revenue) and 20% (Operating margin)",
        ),
        (ACCOUNTS, "What was the total of products and services in 2023?", "850"),
        (ACCOUNTS, "What is the sum of revenue and operating margin in 2024?", None),
        (ACCOUNTS, "What was net income attributable to common shareholders in 2024?", None),
        (ACCOUNTS, "What was the profit in 2024?", None),
        (ACCOUNTS, "How much income taxes were paid in 2024?", None),
        (ACCOUNTS, "In which years did revenue exceed 900?", "2024"),
        (ACCOUNTS, "In which years did revenue not exceed 900?", None),
        (ACCOUNTS, "Which items are not included in revenue?", None),
        (FUNDS, "Which fund has the largest assets?", None),
        (FUNDS, "What are the combined assets of Alpha and Beta?", None),
        (FUNDS, "What is the combined fee of Alpha and Beta?", None),
        (REGIONS, "Which region had the highest sales?", None),
        (REGIONS, "Which region had the lowest sales?", "West"),
        (REGIONS, "Which region had the second lowest sales?", None),
        ((*REGIONS[:3], "Group|298|110"), "Which region had the highest sales?", "South"),
    ],
)
def test_a_number_that_only_resembles_the_answer_is_not_given(rows, question, text):
    assert looked_up(question, *rows) == text


def test_a_table_within_a_clause_is_not_checked_as_prose():
    opening = "The assets of the plans are set out below."
    clause = f"{opening}\nAssets 2024 2023\nHome plans $ 169 $ (176)\nThey rose by 4% in 2024."
    whole = Evidence(clause, "a.pdf", 1, "1", [], 0.9, {}, "d", 1, None)
    passage = replace(whole, text=opening, widen=lambda: whole)
    assert [spot.text for spot in spots_of([passage], {"d": Calendar("", "")})] == [
        opening,
        "They rose by 4% in 2024.",
    ]
