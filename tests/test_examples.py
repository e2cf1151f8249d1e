"""The examples, run in this process so that they share its model and encoded pages."""

import runpy
from pathlib import Path

import pymupdf
import pytest

from vera_retriever import SAMPLE_PDF

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.model
@pytest.mark.parametrize(
    "name", ["langchain_chain", "langchain_agent", "llama_index_query_engine", "rerank_vector_store"]
)
def test_example_finds_the_tax_rate(name, capsys):
    runpy.run_path(EXAMPLES / f"{name}.py", run_name="__main__")
    assert "21.5" in capsys.readouterr().out.splitlines()[0]


@pytest.mark.slow
def test_the_bundled_sample_is_what_its_script_draws(tmp_path):
    runpy.run_path(EXAMPLES / "make_sample.py")["make_sample"](tmp_path / "sample.pdf")
    drawn, bundled = (
        [page.get_pixmap().samples for page in pymupdf.open(path)]
        for path in (tmp_path / "sample.pdf", SAMPLE_PDF)
    )
    assert len(drawn) == 3 and drawn == bundled
