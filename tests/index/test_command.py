import json
import os
import shutil
import subprocess
import sys

import pymupdf
import pytest

from vera_retriever import SAMPLE_PDF
from vera_retriever.cli.main import main

TAX = "What was the effective tax rate in 2024?"


@pytest.fixture
def vera(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_PDF, "report.pdf")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vera", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.model
def test_ask_prints_the_answer_the_page_and_the_evidence(vera):
    status, out, err = vera("ask", TAX, "report.pdf")
    assert status == 0
    assert out.startswith("Answer: 21.5")
    assert "report.pdf, page 2" in out and "down from 24.0%" in out
    assert "Reading report.pdf" in err


@pytest.mark.model
def test_search_writes_json_a_page_and_a_highlighted_copy(vera, tmp_path):
    status, out, _ = vera(
        "search", TAX, "report.pdf", "-k", "2", "--json", "--html", "e.html", "--pdf", "e.pdf"
    )
    found = json.loads(out)
    assert (status, len(found), found[0]["page"]) == (0, 2, 2)
    assert list(found[0])[:8] == [
        "text",
        "source",
        "page",
        "boxes",
        "score",
        "title",
        "section",
        "in_context",
    ]
    assert "21.5%" in (tmp_path / "e.html").read_text(encoding="utf-8")
    with pymupdf.open(tmp_path / "e.pdf") as copy:
        page = copy[1]
        assert "21.5%" in page.get_textbox(next(page.annots()).rect)


@pytest.mark.model
def test_a_bad_file_beside_a_good_one_is_reported_after_the_evidence(vera, tmp_path):
    (tmp_path / "empty.pdf").touch()
    status, out, err = vera("search", TAX, ".", "--json")
    assert (status, json.loads(out)[0]["page"]) == (1, 2)
    assert "empty.pdf" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([TAX, "missing.pdf"], "missing.pdf: no such file"),
        (["", "report.pdf"], "question is empty"),
        ([TAX], "either files"),
        ([TAX, "--index", "nowhere"], "nowhere"),
        ([TAX, "report.pdf", "--set", "colour=red"], "Unknown setting 'colour'"),
        ([TAX, "report.pdf", "--model", "intfloat/e5-small-v2"], "supported types"),
        ([TAX, "report.pdf", "--pdf", "report.pdf"], "one of the files to read"),
        ([TAX, ".", "--pdf", "report.pdf"], "one of the files to read"),
    ],
)
def test_mistakes_get_one_line(vera, arguments, message):
    status, out, err = vera("ask", *arguments)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert message in err


def loaded_by(code, *modules):
    report = f"import sys; print([name for name in {modules} if name in sys.modules])"
    return subprocess.check_output([sys.executable, "-c", f"{code}; {report}"], text=True).strip()


def test_the_command_starts_without_its_heavy_libraries():
    assert (
        loaded_by("import vera_retriever.cli.main", "torch", "numpy", "pymupdf", "lancedb", "pydantic")
        == "[]"
    )


@pytest.mark.slow
def test_opening_an_index_loads_no_framework_and_no_torch():
    code = "from vera_retriever import VERAIndex; VERAIndex().documents()"
    assert loaded_by(code, "torch", "langchain_core", "llama_index") == "[]"


@pytest.mark.parametrize("arguments", [("list", "x.vera"), ("index", "x.vera", "report.pdf")])
def test_an_argument_of_the_index_is_not_a_setting(vera, arguments):
    status, _, err = vera(*arguments, "--set", "path=elsewhere")
    assert status == 1 and err.startswith("vera: Unknown setting 'path'")


@pytest.mark.slow
def test_a_terminated_command_leaves_no_temporary_index(tmp_path):
    program = "from vera_retriever.cli.main import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", program, "search", TAX, SAMPLE_PDF],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
    ) as process:
        next(line for line in process.stderr if line.startswith((b"Reading", b"Adding")))
        assert list(tmp_path.glob("vera-*"))
        process.terminate()
    assert not list(tmp_path.glob("vera-*"))
