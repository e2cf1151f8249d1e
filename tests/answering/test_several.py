"""Questions and conversations over an index of several firms' reports."""

import pytest

from vera_retriever import VERAIndex

pytestmark = pytest.mark.model

REPORT = """# {name} annual report

## Income statement

| In millions | 2024 | 2023 |
|---|---|---|
| Total operating revenues | {revenue} | {revenue_before} |
| Research expense, net | 41 | 37 |

## Segment results

### Island Routes

| In millions | 2024 | 2023 |
|---|---|---|
| Fuel costs | 19 | 17 |

## Other matters

The company is governed by the laws of {law}. {more}
"""
FIRMS = {
    "PETREL_2024.md": ("Petrel", 910, 850, "Norway", "Our main competitor is Gannet."),
    "BlueTern_2024.md": ("Blue Tern", 365, 340, "Ireland", "Tickets can be refunded within 14 days."),
}
PETREL = [("What was Petrel's total revenue in 2024?", "910 million")]


@pytest.fixture(scope="module")
def firms():
    with VERAIndex(attention=False) as index:
        for source, (name, revenue, before, law, more) in FIRMS.items():
            text = REPORT.format(name=name, revenue=revenue, revenue_before=before, law=law, more=more)
            index.add_text(text, source=source)
        yield index


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("And Blue Tern?", "365 million"),
        ("and blue tern?", "365 million"),
        ("What about the year before?", "850 million"),
        ("No, I meant 2023", "850 million"),
        ("What was its research expense?", "41 million"),
        ("What was total revenue in 2023?", "850 million"),
        ("Within how many days can tickets be refunded?", "14"),
    ],
)
def test_a_conversation_stays_with_its_firm_until_it_turns_to_another(firms, question, text):
    answer = firms.ask(question, history=[*PETREL, ("Thanks!", "")])
    assert answer.text.startswith(text) and not answer.verbatim


def test_each_named_firm_gets_its_own_answer(firms):
    answer = firms.ask("What was the total revenue of Blue Tern and Petrel in 2024?")
    assert answer.text == "Blue Tern: 365 million\n\nPetrel: 910 million"
    assert [citation.evidence.source for citation in answer.citations] == [
        "BlueTern_2024.md",
        "PETREL_2024.md",
    ]
    assert all(map(answer.rank_of, answer.citations))


def test_where_no_firm_is_named_answers_that_differ_say_whose_they_are(firms):
    parts = firms.ask("What was total revenue in 2024?").text.split("\n\n")
    assert sorted(parts) == ["BlueTern_2024.md: 365 million", "PETREL_2024.md: 910 million"]
    assert firms.ask("What was research expense in 2024?").text == "41 million"


def test_files_that_are_called_by_common_words_take_no_question_for_themselves():
    texts = {
        "sales.md": "Sales by region: the north leads.",
        "marketing.md": "The spring campaign runs on radio.",
        "handbook.md": "Sales staff earn a commission of 6%.\n\n"
        "The Sales and Marketing teams meet every Monday.\n\nThe finance director must sign all contracts.",
    }
    expected = {
        "What commission do sales staff earn?": "6%",
        "When do the Sales and Marketing teams meet?": "Monday",
        "Who must sign all contracts?": "finance director",
    }
    with VERAIndex(attention=False) as index:
        for source, text in texts.items():
            index.add_text(text, source=source)
        for question, words in expected.items():
            answer = index.ask(question)
            assert words in answer.text and not answer.verbatim


def test_a_question_about_all_gets_a_passage_from_each(firms):
    answer = firms.ask("Are all the companies governed by the laws of Norway?")
    assert answer.verbatim and "Norway" in answer.text and "Ireland" in answer.text


@pytest.mark.parametrize(
    "question", ["What was Gannet's total revenue in 2024?", "What were Petrel's fuel costs in 2024?"]
)
def test_neither_a_rival_nor_the_whole_firm_gets_anothers_figure(firms, question):
    answer = firms.ask(question)
    assert answer.verbatim or not answer.found
