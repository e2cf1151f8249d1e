"""A folder of every format answers through the command and both retrievers."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_vera import VERARetriever as LangChainRetriever
from llama_index.retrievers.vera import VERARetriever as LlamaIndexRetriever

from tests.documents.making import encoded, needs_tesseract, picture_of, text_pdf
from tests.documents.test_converted import epub, xps
from tests.formats.making import deck, needs_libreoffice, paragraph, saved, saved_as, word, workbook
from vera_retriever import VERAIndex
from vera_retriever.cli.main import main

THINGS = {
    **{"pdf": "ladder", "png": "barrel", "txt": "kettle", "md": "hammer", "epub": "lantern", "xps": "saddle"},
    **{"docx": "tractor", "doc": "bicycle", "odt": "piano", "rtf": "canoe", "html": "freezer"},
    **{"xlsx": "printer", "xls": "telescope", "ods": "mattress", "csv": "umbrella", "tsv": "violin"},
    **{"pptx": "trailer", "ppt": "camera", "odp": "blanket"},
}
PRICES = {kind: 310 + 7 * n for n, kind in enumerate(THINGS)}
MADE_FROM = {
    "doc": "docx",
    "odt": "docx",
    "rtf": "docx",
    "xls": "xlsx",
    "ods": "xlsx",
    "ppt": "pptx",
    "odp": "pptx",
}


def made(kind):
    fact = f"The {THINGS[kind]} costs {PRICES[kind]} euros."
    rows = [["Item", "Cost"], ["Nails", 4], [THINGS[kind], PRICES[kind]]]
    makers = {
        "pdf": lambda: text_pdf([fact]),
        "png": lambda: encoded(picture_of([fact])),
        "txt": fact.encode,
        "md": fact.encode,
        "epub": lambda: epub(f"<p>{fact}</p>"),
        "xps": lambda: xps([fact]),
        "docx": lambda: word(paragraph(fact)),
        "html": f"<h1>Prices</h1><p>{fact}".encode,
        "xlsx": lambda: saved(workbook(rows)),
        "csv": "\n".join(f"{item},{cost}" for item, cost in rows).encode,
        "tsv": "\n".join(f"{item}\t{cost}" for item, cost in rows).encode,
        "pptx": lambda: saved(deck(("Prices", fact))),
    }
    first = MADE_FROM.get(kind)
    return saved_as(makers[first](), f".{first}", kind) if first else makers[kind]()


@needs_libreoffice
@needs_tesseract
@pytest.mark.model
def test_each_file_answers_its_question(tmp_path, monkeypatch, capsys):
    def vera(*arguments):
        monkeypatch.setattr(sys, "argv", ["vera", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        output, errors = capsys.readouterr()
        assert stop.value.code == 0, errors
        return output

    monkeypatch.chdir(tmp_path)
    (tmp_path / "work").mkdir()
    with ThreadPoolExecutor(2) as pool:
        for kind, data in zip(THINGS, pool.map(made, THINGS), strict=True):
            (tmp_path / "work" / f"file.{kind}").write_bytes(data)
    vera("index", "work.vera", "work")
    with VERAIndex("work.vera", attention=False) as index:
        for kind, thing in THINGS.items():
            question = f"What does the {thing} cost?"
            (printed,) = json.loads(
                vera(
                    "search",
                    question,
                    "--index",
                    "work.vera",
                    "-k",
                    "1",
                    "--json",
                    "--set",
                    "attention=false",
                )
            )
            (document,) = LangChainRetriever(index=index, k=1).invoke(question)
            node = LlamaIndexRetriever(index, similarity_top_k=1).retrieve(question)[0]
            for source, text in (
                (printed["source"], printed["in_context"]),
                (document.metadata["source"], document.page_content),
                (node.metadata["source"], node.text),
            ):
                assert source.endswith(f".{kind}") and str(PRICES[kind]) in text
                if kind in ("xlsx", "xls", "ods"):
                    assert "Sheet: Budget" in text and "Row 3" in text
