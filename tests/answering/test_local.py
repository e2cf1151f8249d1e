import pytest
from PIL import Image, ImageDraw

from tests.answering.conftest import ACCOUNTS
from vera_retriever import VERAIndex
from vera_retriever.answering.answer import NOT_FOUND
from vera_retriever.evidence.marks import CUT_OFF

pytestmark = pytest.mark.model


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What was the net profit in 2023?", "95.3 million"),
        ("How large was the operating profit of Harbour Works in 2022?", "140.0 million"),
        ("What was revenue in 2023 and 2024?", "1,000.0 million in 2023 and 1,250.0 million in 2024"),
        ("What was the change in revenue from 2023 to 2024?", "250 million"),
        ("By what percentage did revenue grow from 2023 to 2024?", "25%"),
        ("What was the average revenue from 2022 to 2024?", "1,050 million"),
        ("In which year was net profit lowest?", "2022"),
        ("What was the rent in 2023?", "$35,000"),
        ("In which year was revenue less than $0.95 billion?", "2022"),
        ("Did revenue increase or decrease from 2023 to 2024?", "Increase"),
        ("Were other items a gain or a loss in 2024?", "Loss"),
        ("What did dredging cost in 2023?", "$870"),
        ("How much notice ends the lease?", "ninety (90) days' written notice"),
        (
            "Why did delays rise?",
            "due to a strike by pilots and a broken lock gate, partly offset by better weather",
        ),
        ("Who manages the dock?", "Ingrid Solheim"),
        ("Can either party end the lease with written notice?", "Yes."),
        ("Is the tenant allowed to sublet the dock?", "No."),
    ],
)
def test_a_short_answer_is_right_and_cited(accounts, question, text):
    answer = accounts.ask(question)
    assert (answer.text, answer.found, answer.verbatim) == (text, True, False)
    [citation] = answer.to_dict()["citations"]
    assert citation["supported"] and citation["boxes"] and citation["passage"]


@pytest.mark.parametrize(
    "question", ["What was the net profit?", "What was the budgeted net profit in 2023?"]
)
def test_the_passage_stands_in_where_no_one_cell_answers(accounts, question):
    answer = accounts.ask(question)
    assert answer.verbatim and answer.text == answer.evidence[0].text and "95.3" in answer.text


@pytest.mark.parametrize(
    "question",
    [
        "Who is the chief executive?",
        "What was Walmart's net profit in 2023?",
        "What was the net profit in 2019?",
    ],
)
def test_an_absent_subject_company_or_year_is_declined(report, question):
    answer = report.ask(question)
    assert not answer.found and answer.text.startswith(NOT_FOUND)
    assert len(answer.evidence) == 4 and answer.citations == []


def test_a_year_that_the_document_has_but_the_table_lacks_is_declined(report):
    assert not report.ask("What was the net profit in 1968?").found


def test_one_companys_figure_does_not_answer_for_another():
    with VERAIndex(attention=False) as index:
        index.add_text(ACCOUNTS, source="a.md")
        index.add_text("# Zenith\n\nThe year's net profit came to 7 million in 2023.", source="b.md")
        assert index.ask("What was Zenith's net profit in 2023?").text == "7 million"


def test_a_follow_up_keeps_its_subject(accounts):
    answer = accounts.ask("And in 2022?", history=[("What was the net profit in 2023?", "95.3 million")])
    assert (answer.question, answer.text) == ("What was the net profit in 2022?", "88.1 million")


def test_a_summary_quotes_every_section(accounts):
    answer = accounts.ask("Summarise the document.")
    assert answer.verbatim and "Revenue" in answer.text and "written notice" in answer.text


def test_a_written_answer_that_is_cut_off_says_so(accounts):
    short = VERAIndex(accounts.path, attention=False, reader=None, max_answer_tokens=2)
    answer = short.ask("Who manages the dock?")
    assert answer.truncated and answer.text.endswith(CUT_OFF)


def test_a_stream_that_is_closed_first_does_no_work(accounts, monkeypatch):
    monkeypatch.setattr(accounts.models.reader, "read", lambda *_: pytest.fail("the reader ran"))
    stream = accounts.ask_stream("Who manages the dock?")
    stream.close()
    assert stream.finish().truncated


def test_half_an_answer_is_not_given(accounts):
    text = accounts.ask("What was the rent in 2024 and 2023?").text
    assert "40,000" in text and "35,000" in text


def test_what_only_a_picture_shows_is_read_from_it_and_marked_as_unchecked(tmp_path):
    picture = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(picture).ellipse((150, 50, 450, 350), fill="red")
    picture.save(tmp_path / "sign.png")
    with VERAIndex(attention=False, max_answer_tokens=16) as index:
        index.add(tmp_path / "sign.png")
        answer = index.ask("What colour is the circle?")
    [citation] = answer.citations
    assert answer.found and "red" in citation.text.lower()
    assert not citation.supported and answer.text.endswith("[read from a picture, not checked]")
