"""Whole sentences such as a chat model writes: the words and numbers may all be there, and the sense not."""

import pytest

from vera_retriever import VERAIndex
from vera_retriever.answering.directions import goes_against_its_numbers
from vera_retriever.answering.sense import contradiction

pytestmark = pytest.mark.model

TEXT = """# Skua Lines: Form 10-K

## Results

(In millions)

| | 2024 | 2023 | Change |
|---|---|---|---|
| Revenue | 4,620 | 5,170 | (10.6)% |
| Freight volume | 1,320 | 1,100 | 20.0% |
| Net income (loss) | (505) | (429) | |

Passenger fares increased 18% because of higher fuel surcharges.
As of December 31, 2024 and 2023, our workforce was 15,600 and 14,200.

## Charter

4.2 Tern pays Petrel a monthly fee. Tern shall not sublet the vessel to third parties.
Deliveries begin not earlier than six months after the Start Date. The charter was signed on June 1, 2021.
Tern shall not assign the charter without the written consent of Petrel. Petrel uses outside contractors.
"""
REVENUE, FARES, CHARTER = "How did revenue change?", "Why did passenger fares change?", "What must Tern do?"


@pytest.fixture(scope="module")
def skua():
    with VERAIndex(attention=False) as index:
        index.add_text(TEXT, source="skua.md")
        yield index


@pytest.mark.parametrize(
    ("question", "true", "false"),
    [
        (REVENUE, "Revenue fell 10.6% in 2024.", "Revenue rose 10.6% in 2024."),
        (REVENUE, "Revenue fell by 550 million.", "Revenue rose by 550 million."),
        (REVENUE, "Revenue fell to 4,620 from 5,170.", "Revenue grew to 4,620 from 5,170."),
        ("How did freight volume change?", "Freight volume was up 20%.", "Freight volume was down 20%."),
        ("What was net income in 2024?", "The net loss was 505 million.", "Net income was 505 million."),
        (FARES, "Passenger fares were up 18%.", "Passenger fares saw an 18% decrease."),
        (FARES, "It was due to higher fuel surcharges.", "It was due to lower fuel surcharges."),
        ("How large is the workforce?", "In 2024 it was 15,600.", "In 2024 it was 14,200."),
        ("When do deliveries begin?", "No earlier than six months in.", "No later than six months in."),
        ("When was the charter signed?", "It was signed on June 1, 2021.", "It was signed on July 1, 2021."),
        (
            "May Tern sublet?",
            "Tern cannot sublet the vessel.",
            "Under the charter, Tern can sublet the vessel.",
        ),
        ("May Tern assign?", "Tern may assign the charter with consent.", "Tern may assign the charter."),
        (
            "Who uses contractors?",
            "Petrel utilizes outside contractors.",
            "It does not use outside contractors.",
        ),
        ("Who pays the fee?", "Petrel is paid a monthly fee by Tern.", "Petrel pays Tern a monthly fee."),
        ("Who pays the fee?", "Per Section 4.2, Tern pays a fee.", "Per Section 9.7, Tern pays a fee."),
    ],
)
def test_a_true_sentence_passes_and_its_twin_is_marked(skua, question, true, false):
    [passed], [marked] = skua.cite(question, true), skua.cite(question, false)
    assert passed.supported, passed.reason
    assert not marked.supported and marked.reason


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("Zenith merged with Acme.", "Acme merged with Zenith."),
        ("Sales in Asia were lower than Europe sales.", "Sales in Europe were higher than Asia sales."),
        ("Tern must pay the monthly fee.", "If Tern does not pay the monthly fee, interest accrues."),
        ("Charge the battery only above zero.", "Do not charge the battery in frost."),
        ("Tern may assign the charter with consent.", "Tern shall not assign the charter without consent."),
    ],
)
def test_the_same_thing_put_another_way_is_no_contradiction(claim, evidence):
    assert contradiction(claim, [evidence]) is None


def test_only_a_word_about_the_numbers_can_go_against_them():
    assert goes_against_its_numbers("Sales fell from $136 million to $178 million.")
    assert not goes_against_its_numbers("Despite lower prices, sales went from $136 million to $178 million.")


def test_the_reader_marks_a_denial_in_other_words(skua):
    question, claim = "May Tern sublet?", "Tern is welcome to rent out the vessel to third parties."
    assert not skua.cite(question, claim)[0].supported
    assert VERAIndex(skua.path, attention=False, reader=None).cite(question, claim)[0].supported


def test_a_source_and_a_courtesy_claim_nothing(skua):
    text = "According to the 10-K, revenue was $4.6 billion in 2024.\n(Source: 10-K, p. 23)\n"
    text += "Let me know if that helps!"
    assert [citation.supported for citation in skua.cite("What was revenue?", text)] == [True]
