"""Tables of words: lists of people, comparisons of plans and specifications."""

import pytest

from vera_retriever import VERAIndex

pytestmark = pytest.mark.model

HANDBOOK = """# Tern Software handbook

## Staff

| Name | Role | Office | Manager | Start date |
|---|---|---|---|---|
| Ada Brook | Chief Executive Officer | Leeds | | 3 March 2015 |
| Ben Cole | Chief Financial Officer | Leeds | Ada Brook | 12 June 2017 |
| Cara Dunn | Head of Sales | Dublin | Ada Brook | 1 May 2019 |
| Dev Eyre | Sales Engineer | Lisbon | Cara Dunn | 9 January 2021 |
| Eli Frost | Accountant | Porto | Gil Hart | 22 August 2022 |

## Plans

| Feature | Free | Team | Team Plus | Enterprise |
|---|---|---|---|---|
| Log retention | 7 days | 30 days | 90 days | 2 years |
| Support channel | Forum | Email | Email and chat | Phone |
| Storage | 5 GB | 100 GB | 1 TB | Unlimited |
| Single sign-on | No | No | Yes | Yes |
| Audit log | Not included | Not included | Not included | Included |

## Server

| Item | Specification |
|---|---|
| Warranty | 3 years on site |
| Battery warranty | 12 months |
| Weight (without battery) | 1.2 kg |
"""


@pytest.fixture(scope="module")
def handbook():
    with VERAIndex(attention=False) as index:
        index.add_text(HANDBOOK, source="tern.md")
        yield index


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("When did Cara Dunn start?", "1 May 2019"),
        ("Who is Cara Dunn's manager?", "Ada Brook"),
        ("Who works in the Lisbon office?", "Dev Eyre"),
        ("What is the log retention on the Team plan?", "30 days"),
        ("What is the log retention on Team Plus?", "90 days"),
        ("How much storage does Enterprise have?", "Unlimited"),
        ("Does the Team plan have single sign-on?", "No."),
        ("Does Team Plus have single sign-on?", "Yes."),
        ("Does Team Plus include an audit log?", "No."),
        ("How long is the warranty?", "3 years on site"),
        ("How long is the battery warranty?", "12 months"),
    ],
)
def test_the_entry_is_where_its_row_and_column_meet(handbook, question, text):
    answer = handbook.ask(question)
    [citation] = answer.citations
    assert answer.text == text and citation.supported and len(citation.boxes) == 1


@pytest.mark.parametrize(
    "question",
    [
        "Who is Ada Brook's manager?",
        "Who is in the Leeds office?",
        "Who does Cara Dunn manage?",
        "What is the log retention?",
        "Who provides the warranty?",
        "What is the office of Cara Dunn's manager?",
        "Who does Dev Eyre manage?",
        "How many names are in Dublin?",
        "When is single sign-on available in Team Plus?",
        "Does Team Plus include single sign-on and an audit log?",
        "What is Gil Hart's role?",
        "Who is Gil Hart's manager?",
        "Who is Dev Eyre's manager's manager?",
        "What is the weight with the battery?",
    ],
)
def test_an_entry_that_is_empty_or_one_of_several_is_not_guessed(handbook, question):
    answer = handbook.ask(question)
    assert answer.verbatim or not answer.found


def test_a_key_that_comes_again_far_down_a_sheet_has_no_one_answer(tmp_path):
    rows = [f"ORD-{n},Firm {n},Shipped" for n in range(100, 900)]
    rows[20], rows[700] = "ORD-77,Petrel,Pending", "ORD-77,Petrel,Returned"
    (tmp_path / "orders.csv").write_text("\n".join(["Order,Customer,Status", *rows]))
    with VERAIndex(attention=False) as index:
        index.add(tmp_path / "orders.csv")
        assert index.ask("What is the status of ORD-77?").verbatim
        assert index.ask("What is the status of ORD-500?").text == "Shipped"
