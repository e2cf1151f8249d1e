import numpy as np
import pytest

from vera_retriever.pages import Box, Document, Page, Row
from vera_retriever.ranking.naming import read_names
from vera_retriever.ranking.profiles import Profiles, profile_of
from vera_retriever.store import DocumentRecord


def record(name, *lines, source="scan.pdf", metadata=None):
    rows = tuple(Row(line, Box(0, 0, 1, 0.1), n, "text" if n else "heading") for n, line in enumerate(lines))
    profile = profile_of(Document(source, b"", (Page(1, "1", 600, 800, rows),)))
    return DocumentRecord(name, source, 1, metadata or {}, "", profile=profile)


def filing(year):
    lines = (
        "Annual Report",
        "Good Value Stores, Inc.",
        f"For the year ended March {year}",
        "We sell, and our stores grew.",
    )
    return record(str(year), *lines)


RECORDS = [
    record(
        "supply",
        "SUPPLY AGREEMENT",
        "Made between Quillon Labs, Inc. and Tarn Foods LLC for the supply of salt.",
    ),
    record(
        "lease", "LEASE AGREEMENT", "Made between Quillon Labs, Inc. and Marlowe Estates for a lease of land."
    ),
    record("named", "SERVICE AGREEMENT", "The parties agree.", source="deals/BRIGHTWATERINC_2020.pdf"),
    record("labelled", "LOAN AGREEMENT", "The parties agree.", metadata={"lender": "Fenwick"}),
    filing(2022),
    filing(2023),
]


def named(question, allowed=None):
    mask = np.array([allowed is None or each.id in allowed for each in RECORDS])
    naming = read_names(question, Profiles(RECORDS), mask)
    return {
        each.id for each, ok in zip(RECORDS, mask, strict=True) if ok and naming.of(each.id) < 1
    }, naming.subject


@pytest.mark.parametrize(
    ("question", "documents", "subject"),
    [
        (
            "Who pays tax under the agreement between Quillon Labs and Tarn Foods?",
            {"supply"},
            "Who pays tax?",
        ),
        ("Who pays tax under the Marlowe contract?", {"lease"}, "Who pays tax?"),
        ("who pays tax under the marlowe contract", {"lease"}, "who pays tax"),
        ("Who pays tax in our deal with Quillon Labs, Inc.?", {"supply", "lease"}, "Who pays tax?"),
        ("Who pays tax under the Brightwater agreement?", {"named"}, "Who pays tax?"),
        ("Who pays tax under the Fenwick agreement?", {"labelled"}, "Who pays tax?"),
        ("What was Good Value's revenue in 2023?", {"2023"}, "What was its revenue in 2023?"),
        ("What must Tarn Foods pay?", {"supply"}, "What must Tarn Foods pay?"),
        ("May a party assign the Marlowe contract?", {"lease"}, "May a party assign it?"),
        ("Who is Good Value?", {"2022", "2023"}, "Who is Good Value?"),
        (
            "Do Marlowe and Fenwick charge interest?",
            {"lease", "labelled"},
            "Do Marlowe and Fenwick charge interest?",
        ),
    ],
)
def test_names_choose_documents_and_leave_the_question_only_if_they_say_where(question, documents, subject):
    assert named(question) == (documents, subject)


@pytest.mark.parametrize(
    "question", ["Who pays for repairs?", "WHO PAYS FOR THE REPAIRS OF A ROOF?", "?", "谁付款？"]
)
def test_a_question_without_names_favours_no_document(question):
    assert named(question) == ({each.id for each in RECORDS}, question)


def test_a_documents_own_kind_is_left_out_and_another_kind_is_a_subject():
    assert named("What is the rent in the lease?", {"lease"})[1] == "What is the rent?"
    assert named("What is the rent in the lease?", {"2023"})[1] == "What is the rent in the lease?"
    assert named("What is the contract price?", {"supply"})[1] == "What is the contract price?"


def test_a_document_that_is_filtered_out_is_not_named():
    assert named("Who pays under the Marlowe contract?", {"supply", "named"})[0] == {"supply", "named"}


@pytest.mark.parametrize(
    ("directions", "kept"),
    [
        ("Round to two decimals.", False),
        ("Please write down the answer as a list. Be brief.", False),
        ("If none was paid, then say so.", False),
        ("If it was late, explain the penalty.", True),
        ("Look in the cash flow statement.", True),
        ("Answers from last year count too.", True),
    ],
)
def test_directions_on_the_form_of_the_answer_are_not_searched_for(directions, kept):
    question = f"What was paid in tax? {directions}"
    subject = read_names(question, Profiles(RECORDS), np.ones(len(RECORDS), dtype=bool)).subject
    assert subject == (question if kept else "What was paid in tax?")
