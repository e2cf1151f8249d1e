"""Searching many documents that read alike."""

import json
import subprocess
import sys

import langchain_vera
import pytest
from llama_index.retrievers import vera as llama_vera

from vera_retriever import SAMPLE_PDF, ModelError, UsageError, VERAIndex
from vera_retriever.documents import ReadOptions
from vera_retriever.evaluation.datasets import load_set
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.methods import ComparedMethod
from vera_retriever.evaluation.runner import run
from vera_retriever.fitting.adjusting import adjust_ranker
from vera_retriever.progress import silent
from vera_retriever.search import reading
from vera_retriever.settings import Settings

pytestmark = pytest.mark.model

STATES = {
    "Quillon": "Ohio",
    "Tarnwick": "Utah",
    "Marlowe": "Maine",
    "Fenholm": "Idaho",
    "Brightmere": "Texas",
    "Orley": "Iowa",
}


def contract(party, state):
    return (
        f"# Supply Agreement\n\nThis Agreement is made between {party} Labs, Inc. and Harbour Foods LLC.\n\n"
        "## Payment\n\nInvoices are due within thirty days.\n\n"
        f"## Governing Law\n\nThe laws of the State of {state} apply.\n\n"
        f"## Signatures\n\n{party} Labs, Inc. has signed the {party} agreement by its lawful officer."
    )


@pytest.fixture(scope="module")
def contracts():
    with VERAIndex(attention=False) as index:
        for number, (party, state) in enumerate(STATES.items()):
            index.add_text(contract(party, state), source=f"scan-{number}")
        yield index


@pytest.mark.parametrize("party", STATES)
def test_the_clause_comes_from_the_contract_that_is_named(contracts, party):
    assert STATES[party] in contracts.search(f"What law governs the {party} agreement?")[0].text


def test_each_document_gives_its_best_passage(contracts):
    found = contracts.search("Which state's law applies?", k=10, per_document=1)
    assert sorted(evidence.text.split()[-2] for evidence in found) == sorted(STATES.values())
    assert len(contracts.search("Which state's law applies?", k=5, per_document=2)) == 5
    with pytest.raises(UsageError, match="per_document"):
        contracts.search("Which law?", per_document=0)


def test_both_retrievers_take_a_passage_from_each_document(contracts):
    documents = langchain_vera.VERARetriever(index=contracts, k=10, per_document=1).invoke(
        "Which law applies?"
    )
    nodes = llama_vera.VERARetriever(contracts, k=10, per_document=1).retrieve("Which law applies?")
    for found in (documents, nodes):
        assert sorted(each.metadata["source"] for each in found) == [f"scan-{n}" for n in range(6)]


def test_a_question_that_leaves_no_doubt_loads_no_vision_model():
    code = (
        "import sys, vera_retriever as v; index = v.VERAIndex(); index.add(v.SAMPLE_PDF);"
        "print(index.search('What was the effective tax rate in 2024?')[0].text, 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "21.5%" in printed and printed.endswith("False\n")


@pytest.mark.parametrize(("look", "pages_seen"), [("auto", 0), ("always", 3)])
def test_prose_in_doubt_is_read_as_tokens_and_seen_only_on_request(look, pages_seen, monkeypatch):
    monkeypatch.setattr(reading, "SURE_FROM", 2.0)
    with VERAIndex(look=look) as index:
        index.add(SAMPLE_PDF)
        heads, calls = index.models.heads, {"read_texts": [], "read_pages": []}
        for name, log in calls.items():
            real = getattr(heads, name)
            monkeypatch.setattr(
                heads, name, lambda shown, *rest, real=real, log=log: log.extend(shown) or real(shown, *rest)
            )
        [best] = index.search("How big is the workforce?", k=1)
        assert "612" in best.text and calls["read_texts"] and len(calls["read_pages"]) == pages_seen
    assert best.heatmap().tobytes() != best.page_image().tobytes()


def test_what_a_chunk_says_plainly_is_not_read_again(monkeypatch):
    monkeypatch.setattr(reading, "SURE_FROM", 2.0)
    with VERAIndex() as index:
        index.add(SAMPLE_PDF)
        monkeypatch.setattr(index.models.heads, "read_texts", lambda *_: pytest.fail("The heads were asked."))
        assert "21.5%" in index.search("What was the effective tax rate in 2024?")[0].text


@pytest.fixture
def labelled(tmp_path):
    (folder := tmp_path / "set" / "documents").mkdir(parents=True)
    lines = []
    for party, state in STATES.items():
        (folder / f"{party}.txt").write_text(contract(party, state))
        # Nothing but the labels says what this firm's jargon means.
        for question, evidence in (
            ("Which law applies", f"The laws of the State of {state} apply."),
            ("Dunning", "Invoices are due within thirty days."),
        ):
            asked = {
                "question": f"{question}?",
                "collection_question": f"{question} under the {party} agreement?",
            }
            lines.append(json.dumps(asked | {"document": f"{party}.txt", "evidence_texts": [evidence]}))
    (folder.parent / "questions.jsonl").write_text("\n".join(lines))
    return folder.parent


def test_a_whole_set_is_evaluated_in_one_index(labelled, tmp_path):
    methods = [ComparedMethod.parse(spec, {"attention": False}) for spec in ("fused", "bm25:titles=true")]
    results = run(Experiment(tmp_path / "out"), [load_set(f"{labelled}:together=neutral")], methods)
    ours = [result for result in results if result.method == "fused" and int(result.question) % 2]
    assert len(results) == 24 and len(ours) == 6
    assert all(STATES[result.document[:-4]] in result.evidence[:80] for result in ours)


def test_a_fitted_ranker_is_written_and_used(labelled, tmp_path):
    settings = Settings(attention=False)
    fitted = adjust_ranker([load_set(labelled)], settings, ReadOptions(), tmp_path, silent)
    assert fitted.questions == 12 and fitted.right_after >= fitted.right_before >= 6
    fitted.ranker.save(tmp_path / "ranker.json")
    scores = []
    for ranker in (None, tmp_path / "ranker.json"):
        with VERAIndex(attention=False, ranker=ranker) as index:
            index.add_text(contract("Yarby", "Oregon"))
            scores += [next(e.score for e in index.search("Dunning?") if "Invoices" in e.text)]
    assert scores[1] > scores[0]
    with pytest.raises(UsageError, match="needs 10 questions"):
        adjust_ranker([load_set(labelled, limit=3)], settings, ReadOptions(), tmp_path, silent)


@pytest.mark.parametrize("content", ["", "{}", '{"format": 1, "rounds": {}}', '{"format": 9}'])
def test_a_file_that_is_no_ranker_is_refused(content, tmp_path):
    (path := tmp_path / "ranker.json").write_text(content)
    with VERAIndex(attention=False, ranker=path) as index, pytest.raises(ModelError, match="ranker"):
        index.add_text("The ferry is red.")
        index.search("Which colour?")


REPORT = """# Annual report

## Cash flows

| | 2024 | 2023 |
|---|---|---|
| Proceeds from borrowings | 310 | 120 |
| Purchases of property and equipment | 842 | 615 |
| Dividends paid | 95 | 90 |

## Offices

The head office is in Leeds. Its capacity was doubled, and a count of visitors is kept.

## People

We had 4,120 employees at the end of 2024.

## Contracts

Each Statement of Work ("SOW") is signed by both parties.

Payroll is run monthly. An SOW lasts nine months.
"""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What was capex in FY24?", "842"),
        ("What is the headcount?", "4,120"),
        ("How long does a statement of work last?", "nine months"),
    ],
)
def test_shorthand_finds_the_documents_own_words(question, expected):
    with VERAIndex() as index:
        index.add_text(REPORT, source="report.md")
        assert expected in index.search(question)[0].text


def test_passages_that_differ_only_in_a_number_are_told_apart():
    with VERAIndex(attention=False) as index:
        index.add_texts((f"Error {number} stops the pump.", "errors", {}) for number in range(100, 180))
        assert "Error 163 " in index.search("What does error 163 do?")[0].text
