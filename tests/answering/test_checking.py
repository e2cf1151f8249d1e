import pymupdf
import pytest

from vera_retriever import SAMPLE_PDF, UsageError, VERAIndex
from vera_retriever.answering.amounts import amounts_in, values_in
from vera_retriever.answering.claims import split_claims, whole_claims
from vera_retriever.answering.dates import dates_in

PROFIT, NOTICE = "What was the net profit in 2023?", "How much notice ends the lease?"
COSTS = "What did wages and fuel cost?"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,234.5 and 1.234,5 and 1\u202f234,5", [1234.5] * 3),
        ("12,6 or $.0001 or 1,00,000", [12.6, 0.0001, 100_000]),
        ("ninety (90), twenty-five, one hundred and twenty", [90, 90, 25, 120]),
        ("٢٥ m² in Q4, on March 31, 2021 and 5 May 2020", [25]),
    ],
)
def test_numbers_are_read_however_they_are_written(text, values):
    assert [amount.value for amount in values_in(text)] == values


def test_a_letter_is_a_scale_only_for_money():
    assert [amount.scale for amount in amounts_in("$5m, 5m, 5 billion")] == [6, 0, 9]


def test_dates_keep_their_months():
    found = dates_in("March 31, 2021 and 2020; you may pay $2019 in FY18, or in 1998/99")
    assert [date[:2] for date in found] == [(2021, 3), (2020, 3), (2018, None), (1998, None), (1999, None)]


@pytest.mark.parametrize("size", [1, 2, 5, 200])
def test_a_stream_is_cut_where_its_whole_text_is(size):
    text = "It was 12.6 million. [1] Dr. Lund agreed [2][3].\n\n1. Rent rose. [1, 2] It is 5."
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(whole_claims(pieces)) == split_claims(text)
    assert len(split_claims(text)) == 4


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "claim", "supported"),
    [
        (PROFIT, "95.3", True),
        (PROFIT, "Net profit was $95.3 million in 2023.", True),
        (PROFIT, "It was about $95 million.", True),
        (PROFIT, "Net profit was 95.3 in 2023, against 120.6 in 2024.", True),
        (PROFIT, "Net profit was 95.3, up from 88.1.", True),
        (PROFIT, "Revenue was $1.25 billion in 2024.", True),
        (PROFIT, "120.6", False),
        (PROFIT, "150.2", False),
        (PROFIT, "95.8", False),
        (PROFIT, "95.3 billion", False),
        (PROFIT, "-95.3", False),
        (PROFIT, "Net profit was 120.6 in 2023 and 95.3 in 2024.", False),
        (PROFIT, "Walmart's net profit was 95.3.", False),
        ("What was Walmart's net profit in 2023?", "95.3", False),
        ("How did revenue change from 2023 to 2024?", "It rose by 250 million, or 25%.", True),
        ("How did revenue change from 2023 to 2024?", "It rose by 27%.", False),
        ("How did revenue change from 2023 to 2024?", "It rose by 100 million.", False),
        ("What was the average net profit in 2022, 2023 and 2024?", "101.33", True),
        (NOTICE, "90 days.", True),
        (NOTICE, 'It takes "ninety (90) days\' written notice".', True),
        (NOTICE, "60 days.", False),
        (NOTICE, "Sixty days.", False),
        (NOTICE, "90 months.", False),
        (NOTICE, 'It takes "a registered letter".', False),
        ("What was the rent in 2023?", "$35,000", True),
        ("What was the rent in 2023?", "$40,000", False),
        (COSTS, "Wages were $7 million and fuel cost $3 million.", True),
        (COSTS, "Fuel cost $3 million, and wages were $7 million.", True),
        (COSTS, "Wages were $3 million and fuel cost $7 million.", False),
        ("What did fuel cost?", "$7 million", False),
        ("What did the cranes lift?", "400 containers were lifted by 11 cranes.", True),
        ("What did the cranes lift?", "400 cranes lifted 11 containers.", False),
        ("How did the fleet grow?", "It grew to 19 from 14.", True),
        ("How did the fleet grow?", "It grew from 19 to 14.", False),
        ("How much were the fines?", "$600", True),
        ("How much were the fines?", "$2,500", False),
        ("May the tenant sublet?", "The tenant may not sublet the dock.", True),
        ("May the tenant sublet?", "The tenant may sublet the dock.", False),
        ("Who manages the dock?", "Ingrid Solheim", True),
        ("Who manages the dock?", "The dock is managed by Peter Plower.", False),
    ],
)
def test_a_claim_needs_its_numbers_names_and_quotations_in_their_places(accounts, question, claim, supported):
    [citation] = accounts.cite(question, claim)
    assert (citation.text, citation.supported) == (claim, supported), citation.reason
    assert supported or citation.reason


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "claim", "page"),
    [("What was the tax rate in 2024?", "21.5%", 2), ("How many passengers were carried?", "3.4 million", 1)],
)
def test_the_box_is_around_the_cell_or_the_words(report, question, claim, page):
    [citation] = report.cite(question, claim)
    [(x0, y0, x1, y1)] = citation.boxes
    with pymupdf.open(SAMPLE_PDF) as pdf:
        sheet = pdf[page - 1]
        width, height = sheet.rect.br
        boxed = sheet.get_textbox(
            (x0 * width, (2 * y0 + y1) / 3 * height, x1 * width, (y0 + 2 * y1) / 3 * height)
        )
    assert citation.evidence.page == page and claim in boxed and len(boxed) < len(claim) + 8


@pytest.mark.model
def test_a_sentence_beside_the_question_is_searched_for_itself(report):
    text = "Sources:\nThe tax rate was 21.5%. Eleven vessels carried 3.4 million passengers."
    citations = report.cite("What was the tax rate in 2024?", text)
    assert [(c.supported, c.evidence.page) for c in citations] == [(True, 2), (True, 1)]
    assert [(c.supported, c.evidence) for c in report.cite("Rate?", "5%", where={"a": 1})] == [(False, None)]


@pytest.mark.parametrize("text", [None, "a" * 20_001, "It is. " * 201], ids=["none", "long", "many"])
def test_what_cannot_be_cited_is_refused_at_once(text):
    with VERAIndex() as index, pytest.raises(UsageError, match="cite"):
        index.cite("Why?", text)
