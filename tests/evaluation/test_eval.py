import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from tests.evaluation.tiny_retrievers import save_retriever
from vera_retriever import SAMPLE_PDF, VERAIndex
from vera_retriever.documents import ReadOptions, read_document, text_source
from vera_retriever.errors import ModelError, UsageError
from vera_retriever.evaluation.chunking import page_passages, sentence_pairs
from vera_retriever.evaluation.datasets import load_set
from vera_retriever.evaluation.methods import NAMES
from vera_retriever.evaluation.overlap import as_one_text


def methods(*specs):
    return [word for spec in specs for word in ("-m", spec)]


def by_method(report):
    return {result["method"].partition(":retriever")[0]: result for result in report["results"]}


@pytest.mark.model
def test_every_method_runs_and_ours_give_what_the_index_gives(vera, questions, calibrated, tiny, tmp_path):
    colpali, siglip = (save_retriever(kind, tmp_path / kind) for kind in ("colpali", "siglip"))
    options = {"colpali": colpali, "colpali-rows": colpali, "visual": siglip}
    specs = [f"{name}:retriever={options[name]}" if name in options else name for name in NAMES]
    specs += ["fused:attention=false", "fused:evidence=false", "fused:checked=true"]
    report = vera(
        "eval", questions, "--limit", 1, "--answers", "--set", "top_patches=2", *methods(*specs), *tiny
    )
    results = by_method(report)
    assert len(results) == len(specs)

    [question] = load_set(questions, limit=1).questions
    settings = {"resolution": 256, "dtype": "float32", "max_answer_tokens": 4, "top_patches": 2}
    with VERAIndex(model=calibrated[0], heads=calibrated[1]["profile"], **settings) as index:
        index.add_text(question.document.content, source=question.document.name)
        for method in ("paper", "fused"):
            found = index.search(question.text, k=20, method=method)
            assert results[method]["evidence"] == as_one_text([evidence.text for evidence in found], 1000)
        answer = index.ask(question.text)
        assert results["fused:checked=true"]["answer"] == (answer.text if answer.found else "")

    measures = {name: result["measures"] for name, result in results.items()}
    assert measures["random"]["text_returned"] == pytest.approx(measures["paper"]["text_returned"], abs=0.002)
    assert measures["fused"]["tokens"] - measures["fused"]["extra_tokens"] == measures["none"]["tokens"]
    assert measures["fused:evidence=false"]["tokens"] == measures["none"]["tokens"]
    assert results["fused:evidence=false"]["answer"] == results["none"]["answer"]


@pytest.mark.model
def test_a_larger_run_reuses_the_smaller_and_redo_does_not(vera, questions, tmp_path):
    def seconds(*options):
        report = vera("eval", questions, "-m", "bm25", "--out", tmp_path, *options)
        return {result["question"]: result["measures"]["search_seconds"] for result in report["results"]}

    first, second = seconds("--limit", 3), seconds()
    assert first.items() < second.items()
    assert seconds() == second != seconds("--redo", "bm25")

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["sets"]["towns"]["overall"]["bm25"]["missed"] == {
        "value": 0,
        "low": 0,
        "high": 0,
        "questions": 8,
    }
    assert r"| late \<b>\|$ (4) |" in (tmp_path / "report.md").read_text()
    assert (tmp_path / "report-1.png").stat().st_size


@pytest.mark.model
def test_an_edited_document_is_searched_again(vera, questions, tmp_path):
    folder = shutil.copytree(questions, tmp_path / "set")
    command = "eval", folder, "-m", "bm25", "--out", tmp_path
    vera(*command)
    for document in (folder / "documents").iterdir():
        document.write_text("Nothing is left.")
    assert {result["evidence"] for result in vera(*command)["results"]} == {"Nothing is left."}


@pytest.mark.model
def test_other_heads_are_not_served_stored_results(vera, questions, tiny):
    command = "eval", questions, "-m", "paper:top_patches=2", *tiny, "--set"
    first, second = (vera(*command, f"heads={heads}")["results"] for heads in ("[[0,0]]", "[[3,1]]"))
    assert [result["evidence"] for result in first] != [result["evidence"] for result in second]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "best"], "Unknown method"),
        (["-m", "paper:top_head=3"], "Unknown setting"),
        (["-m", "none:mask=all"], "Option 'mask'"),
        (["-m", "none"], "Add --answers"),
        (["--redo", "fussed"], "--redo"),
        (["--name", "../up"], "--name"),
    ],
)
def test_bad_options_are_named(vera, questions, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        vera("eval", questions, "--out", tmp_path, *options)


@pytest.mark.model
def test_a_missing_profile_stops_the_run_before_any_method(vera, questions, calibrated, tmp_path):
    with pytest.raises(ModelError, match="vera calibrate"):
        vera("eval", questions, *methods("bm25", "paper"), "--model", calibrated[0], "--out", tmp_path)
    assert not (tmp_path / "records.jsonl").read_text()


def test_a_label_past_the_last_page_is_refused(vera, tmp_path):
    (tmp_path / "documents").mkdir()
    shutil.copy(SAMPLE_PDF, tmp_path / "documents" / "a.pdf")
    (tmp_path / "questions.jsonl").write_text(
        '{"document": "a.pdf", "question": "Tax?", "evidence_pages": [4]}'
    )
    with pytest.raises(UsageError, match=r"page 4, but a\.pdf has 3"):
        vera("eval", tmp_path, "-m", "bm25", "--out", tmp_path)


def test_the_peers_chunks():
    text = (
        "Ferries\n\nDr. Lee came first. Two is next. Three is last.\n\n"
        + "A filler sentence goes here. " * 50
    )
    pages = read_document(text_source(text, "text"), ReadOptions()).pages
    pairs = [as_one_text([chunk.text]) for chunk in sentence_pairs(pages)]
    assert pairs[:2] == ["Ferries Dr. Lee came first. Two is next.", "Three is last."]
    pieces = [chunk.text for chunk in page_passages(pages)]
    assert as_one_text(pieces) == as_one_text(pairs) == as_one_text([text])
    assert all(570 < len(piece) <= 600 for piece in pieces[:-1])


@pytest.mark.model
def test_the_colpali_example(tmp_path, monkeypatch):
    shutil.copy(SAMPLE_PDF, tmp_path / "report.pdf")
    (tmp_path / "mine.csv").write_text("file,question,pages\nreport.pdf,What was the effective tax rate?,2\n")
    retriever = save_retriever("colqwen2", tmp_path / "colqwen2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", "mine.csv", "--retriever", retriever])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/compare_with_colpali.py"), run_name="__main__")
    results = by_method(json.loads(Path("vera-results/colpali.json").read_text()))
    assert list(results) == ["fused", "reranked", "colpali", "colpali-rows"]
    assert [results[name]["measures"]["wrong_page"] for name in ("fused", "reranked")] == [0, 0]
