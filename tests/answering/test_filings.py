"""Figures of a filing: which column a fiscal year or a quarter means, and in what units it is."""

import pytest

from vera_retriever import VERAIndex
from vera_retriever.answering.spots import Spot
from vera_retriever.answering.suiting import can_answer

pytestmark = pytest.mark.model

RETAILER = """# Juniper Stores: results for the fourth quarter of fiscal 2024

Fiscal 2024 was a good year, and the fourth quarter ended it well.

## Statement of income

(In thousands, except per share data)

| | 13 Weeks Ended February 1, 2025 | 13 Weeks Ended February 3, 2024 \
| 52 Weeks Ended February 1, 2025 | 52 Weeks Ended February 3, 2024 |
|---|---|---|---|---|
| Net sales | 3,210 | 2,950 | 10,480 | 9,730 |
| Juniper Finance interest expense | 4 | 3 | 15 | 12 |
| Interest and debt expense | 61 | 55 | 240 | 221 |
| Net income attributable to Juniper Stores Inc. | 410 | 365 | 1,270 | 1,110 |
| Net income attributable to noncontrolling interests | 7 | 6 | 22 | 19 |
| Diluted earnings per share | 1.05 | 0.92 | 3.26 | 2.80 |
"""
QUARTERLY = """# Marlin Tools: report for the second quarter of fiscal 2026

The second quarter of fiscal 2026 was quiet.

## Statement of earnings

(In millions)

| | Three Months Ended August 2, 2025 | Three Months Ended August 3, 2024 \
| Six Months Ended August 2, 2025 | Six Months Ended August 3, 2024 |
|---|---|---|---|---|
| Revenue | 958 | 1,032 | 1,905 | 2,097 |
| Gross profit | 222 | 228 | 437 | 464 |
"""
PROSE = """# Osprey Aircraft

## Notes

The effective tax rate was (3.1)% for the second quarter of 2024.

We forecast engine revenues of approximately $13.5 billion in 2024.

During 2024, we paid $10.8 billion in dividends.

Service sales rose to $10.2 billion compared to $8.6 billion in 2023.

During the fourth quarter of 2024, we repurchased 722,457 shares.

As of December 31, 2024 and 2023, the workforce was approximately 156,000 and 142,000.

## The 420 programme

At December 31, 2024, we had 27 aircraft of the 420 type in inventory.

## The 880 programme

During 2024, we delivered 31 aircraft to customers.

22.10 Insurance. Customer specifically agrees to maintain insurance coverage for any finished products.

## Northern division

Parts revenues of $175 million in the year compared to $315 million before.

## Southern division

Parts revenues of $640 million in the year compared to $590 million before.
"""


@pytest.fixture(scope="module")
def ask():
    with VERAIndex(attention=False) as index:
        texts = {"retailer": RETAILER, "quarterly": QUARTERLY, "prose": PROSE}
        for name, text in texts.items():
            index.add_text(text, source=f"{name}.md")
        yield lambda name, question: index.ask(question, where={"source": f"{name}.md"})


@pytest.mark.parametrize(
    ("name", "question", "text"),
    [
        ("retailer", "What were net sales in fiscal 2024?", "10,480 thousand"),
        ("retailer", "What were net sales in FY23?", "9,730 thousand"),
        ("retailer", "What were net sales in Q4 2024?", "3,210 thousand"),
        ("retailer", "What were net sales for the 52 weeks ended February 3, 2024?", "9,730 thousand"),
        ("retailer", "What was net income in fiscal 2024?", "1,270 thousand"),
        ("retailer", "What were diluted earnings per share in fiscal 2024?", "3.26"),
        ("quarterly", "What was revenue in the second quarter of fiscal 2026?", "958 million"),
        ("quarterly", "What was revenue in the second quarter of fiscal 2025?", "1,032 million"),
        ("quarterly", "What was revenue in the six months ended August 2, 2025?", "1,905 million"),
        ("prose", "What was the effective tax rate in Q2 2024?", "(3.1)%"),
    ],
)
def test_the_figure_is_that_of_the_period_and_has_its_units(ask, name, question, text):
    assert ask(name, question).text == text


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("quarterly", "What was revenue in the first quarter of fiscal 2026?"),
        ("prose", "What was the effective tax rate in Q3 2024?"),
        ("retailer", "What was Juniper's interest expense in fiscal 2024?"),
        ("prose", "What were engine revenues in 2024?"),
        ("prose", "What was the dividend per share in 2024?"),
        ("prose", "How many shares were repurchased in 2024?"),
        ("prose", "How many 420 aircraft were delivered in 2024?"),
        ("prose", "What were parts revenues?"),
        ("prose", "How much insurance is required?"),
        ("prose", "Is the aircraft waterproof?"),
        ("prose", "How do I repurchase shares?"),
    ],
)
def test_a_number_for_something_else_is_not_given(ask, name, question):
    answer = ask(name, question)
    assert answer.verbatim or not answer.found


@pytest.mark.parametrize(
    ("question", "right"),
    [
        ("What were service sales in 2023?", "$8.6 billion"),
        ("How large is the workforce?", "156,000"),
    ],
)
def test_of_two_likely_numbers_the_other_is_not_given(ask, question, right):
    answer = ask("prose", question)
    assert answer.text == right or (answer.verbatim and right in answer.text)


@pytest.mark.parametrize(
    ("question", "words", "answers"),
    [
        ("Who is the auditor?", "We", False),
        ("What is the term of the agreement?", "term", False),
        ("Who are the parties?", "The parties", False),
        ("Who insures the Customer Materials?", "Customer", True),
    ],
)
def test_a_pronoun_or_an_echo_of_the_question_is_no_answer(question, words, answers):
    assert can_answer(question, words, Spot(f"{words} so.", None, 0, frozenset())) == answers
