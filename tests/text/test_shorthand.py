import pytest

from vera_retriever.text.keywords import gist
from vera_retriever.text.shorthand import in_their_words, spelt_out

DEFINED = 'Each Statement of Work ("SOW") is signed by both parties.'


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the headcount?", "What is the headcount (number of employees)?"),
        ("Who is the CFO?", "Who is the CFO (chief financial officer)?"),
        ("Sales in FY2023 and fy 22?", "Sales in 2023 and 2022?"),
        ("Sales in fiscal year 2023?", "Sales in 2023?"),
        (
            "Sales in Q2'23, Q3 FY2021 or Q12020?",
            "Sales in second quarter 2023, third quarter 2021 or first quarter 2020?",
        ),
        ("Were Q4 sales up?", "Were fourth quarter sales up?"),
        ("Which steps does the agenda list?", "Which steps does the agenda list?"),
    ],
)
def test_shorthand_is_spelt_out(question, expected):
    assert in_their_words(question, ["We employ 40 people."]) == expected


@pytest.mark.parametrize("question", ["What was capex?", "Sales in FY2023?", "How loud is the Q3?"])
def test_shorthand_that_the_documents_use_is_left_alone(question):
    assert in_their_words(question, ["Capex rose in FY2023.", "The Q3 is quiet."]) == question


def test_a_year_stays_fiscal_where_the_documents_call_it_so():
    assert in_their_words("Sales in FY23?", ["Sales rose in fiscal 2023."]) == "Sales in fiscal 2023?"


def test_a_defined_abbreviation_is_added_where_the_document_goes_on_to_use_it():
    question = "How long does a statement of work last?"
    assert in_their_words(question, [DEFINED]) == question
    assert in_their_words(question, [DEFINED, "SOWs last a year."]) == "How long does a SOW last?"
    both = [DEFINED, "SOWs last a year.", "No statement of work is free."]
    assert in_their_words(question, both) == question.replace("work", "work (SOW)")


def test_a_defined_abbreviation_is_spelt_out_where_the_document_goes_on_in_full():
    question = "How long does an SOW last?"
    assert in_their_words(question, [DEFINED]) == question
    assert "an Statement of Work last" in in_their_words(
        question, [DEFINED, "A statement of\nwork lasts a year."]
    )


def test_brackets_that_hold_no_initials_define_nothing():
    question = "What does the supplier pay?"
    assert in_their_words(question, ["It is paid by the supplier (USD).", "USD 40 is due."]) == question


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Interest paid in 2023 $ 1,031 (22.5) 7%", "Interest paid 2023"),
        (
            'The "Term" is not renewed, under Form 10-K or ISO9001.',
            "Term not renewed under Form 10-K ISO9001.",
        ),
        ("12 40 7", "12 40 7"),
        ("渡轮中午出发。", "渡轮中午出发。"),
    ],
)
def test_the_gist_keeps_names_years_and_negations(text, expected):
    assert gist(text) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What was COGS?", "What was cost of sales?"),
        ("What was R&D?", "What was R&D?"),
        ("What was the gross margin?", "What was the gross margin?"),
    ],
)
def test_shorthand_is_replaced_only_by_words_that_mean_the_same(question, expected):
    assert spelt_out(question, ["Cost of sales 5", "R&D 2", "Gross profit 9"]) == expected
