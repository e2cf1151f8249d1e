"""Which period a column stands for, and which scale a cell has, from a table and the text around it."""

import pytest

from tests.answering.test_tables import table
from vera_retriever import Evidence
from vera_retriever.answering.calendars import Calendar
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.lookup import look_up
from vera_retriever.answering.spots import spots_of
from vera_retriever.evidence.tables import Table, TableRow


def passage(text, found=None):
    return Evidence(text, "a.pdf", 1, "1", [], 0.9, {}, "d", 1, None, table=found)


def looked_up(question, header, row, text="", units="", group=""):
    rows = tuple(TableRow(each.cells, group=group) for each in table(row))
    found = Table(title="", units=units, columns=tuple(header.split("|")), rows=rows)
    spots = spots_of([passage(found.to_markdown(), found)], {"d": Calendar("", text)})
    return getattr(look_up(question, spots, "", 0.6), "text", None)


JANUARY = "|Year ended January 31, 2025|Year ended January 31, 2024"
WEEKS = "|Year ended January 2, 2021|Year ended December 28, 2019"
MARCH, JUNE, DECEMBER = (
    f"|Three Months Ended {day}, 2024|Three Months Ended {day}, 2023"
    for day in ("March 31", "June 30", "December 28")
)
FIRST_QUARTERS = "The first quarter of fiscal 2025 beat the first quarter of fiscal 2024."


@pytest.mark.parametrize(
    ("header", "text", "period", "expected"),
    [
        (JANUARY, "Fiscal 2025 beat fiscal 2024, for fiscal 2024 had charges.", "fiscal 2024", "100"),
        (JANUARY, "Sales rose in fiscal 2024. " * 4 + "Fiscal 2025 may be flat.", "fiscal 2024", "200"),
        (WEEKS, "Sales rose in fiscal 2020. " * 3, "2020", "200"),
        (WEEKS, "Sales rose in fiscal 2020. " * 3, "2019", "100"),
        (MARCH, "First quarter results. For fiscal 2025 we plan more.", "Q1 FY2024", "200"),
        (JUNE, "In the first quarter of 2024, we sold a plant.", "the first quarter of 2024", None),
        (JUNE, "For the third quarter we expect more.", "the third quarter of 2024", None),
        (JUNE, "The second quarter was good.", "the second quarter of 2023", "100"),
        (DECEMBER, "The first quarter was good.", "Q1 2024", None),
        (DECEMBER, FIRST_QUARTERS, "Q1 2024", None),
        ("|6 months|24 months", "", "the plan", None),
    ],
)
def test_a_column_is_named_only_on_good_grounds(header, text, period, expected):
    assert looked_up(f"What was revenue in {period}?", header, "Revenue|200|100", text) == expected


EXCEPT = "in millions, except per share data"


@pytest.mark.parametrize(
    ("label", "cell", "units", "group", "scale"),
    [
        ("Revenue", "$ 450", EXCEPT, "", " million"),
        ("Stores", "450", EXCEPT, "", ""),
        ("Closing stock price", "$ 450", EXCEPT, "", ""),
        ("Revenue", "$ 450", "shares in thousands, dollars in millions, except per share data", "", ""),
        ("Borrowings", "450", "in millions", "$1.5 billion credit facility", " million"),
        ("Subscribers", "450", "in millions", "Connections ('000)", " thousand"),
    ],
)
def test_a_cell_is_scaled_only_if_the_units_cover_it(label, cell, units, group, scale):
    question = f"What was the {label.lower()} in 2024?"
    assert looked_up(question, "|2024|2023", f"{label}|{cell}|9", "", units, group) == cell + scale


@pytest.mark.parametrize(
    ("question", "row"),
    [
        ("What was revenue in 2024?", "Revenue attributable to the acquired business|40|4"),
        ("What was net income in 2024?", "Net income attributable to participating securities|40|4"),
    ],
)
def test_a_part_does_not_answer_for_the_whole(question, row):
    assert looked_up(question, "|2024|2023", row) is None


def test_a_sum_does_not_answer_for_its_percentage():
    assert looked_up("What was gross profit % in 2024?", "|2024|2024", "Gross profit|$ 400|40%") != "$ 400"


COMPARED = "Sales were $10 million compared to $8 million in 2023."


@pytest.mark.parametrize(
    ("evidence", "claim", "supported"),
    [
        (COMPARED, "Sales were $10 million in 2023.", False),
        (COMPARED, "Sales were $10 million, up from $8 million in 2023.", True),
        (
            "Sales were $10 million compared to a plan of $9 million for 2024.",
            "2024 sales were $10 million.",
            True,
        ),
        (
            "Sales were $10 million compared to $8 million in the first quarter of 2024.",
            "Sales were $10 million in the second quarter of 2024.",
            True,
        ),
    ],
)
def test_a_value_is_not_for_the_date_that_it_is_compared_with(evidence, claim, supported):
    assert Checker("What were sales?", [passage(evidence)], {}).cite(claim).supported == supported
