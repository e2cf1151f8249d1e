"""Documents are read again when they would read better."""

import shutil
from dataclasses import replace

import pymupdf
import pytest

from tests.store.made_up import add, entry, open_store, sources
from vera_retriever import VERAIndex
from vera_retriever.documents import READER_VERSION
from vera_retriever.indexing import entries, upgrading

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


@pytest.fixture
def notice(tmp_path):
    with pymupdf.open() as sign, pymupdf.open() as pdf:
        sign.new_page(width=300, height=150).insert_text((30, 80), "Harbour closed", fontsize=28)
        page = pdf.new_page()
        page.insert_textbox((72, 72, 520, 300), "The notice below was posted at the quay on Monday. " * 12)
        page.insert_image((150, 350, 450, 500), pixmap=sign[0].get_pixmap(dpi=200))
        pdf.save(tmp_path / "notice.pdf")
    return tmp_path / "notice.pdf"


def text_of(index):
    with index.store.read() as snapshot:
        return "".join(page.text for record in snapshot.documents() for page in snapshot.pages(record.id))


def improve_the_reader(monkeypatch):
    for module in (entries, upgrading):
        monkeypatch.setattr(module, "READER_VERSION", READER_VERSION + 1)


@pytest.mark.model
@needs_tesseract
@pytest.mark.parametrize("reopened", [False, True])
def test_pictures_are_read_once_tesseract_is_installed(tmp_path, notice, monkeypatch, reopened):
    index = VERAIndex(tmp_path / "index")
    with monkeypatch.context() as without_tesseract:
        without_tesseract.setenv("PATH", "")
        index.add(notice, metadata={"year": 2024})
    assert "Harbour" not in text_of(index)
    if reopened:
        notice.unlink()
        index = VERAIndex(tmp_path / "index")
    else:
        index.add(notice)
    assert "Harbour closed" in text_of(index)
    assert [(record.metadata, record.awaits_ocr) for record in index.documents()] == [({"year": 2024}, False)]


@pytest.mark.model
@needs_tesseract
def test_a_better_reader_without_tesseract_loses_no_words(tmp_path, notice, monkeypatch):
    VERAIndex(tmp_path / "index").add(notice)
    improve_the_reader(monkeypatch)
    monkeypatch.setenv("PATH", "")
    index = VERAIndex(tmp_path / "index")
    assert "Harbour closed" in text_of(index)
    assert index.documents()[0].reader == READER_VERSION + 1


@pytest.mark.model
def test_a_better_reader_keeps_each_documents_options_and_reads_an_unchanged_file(
    tmp_path, notice, monkeypatch
):
    index = VERAIndex(tmp_path / "index")
    index.add(notice, ocr="never")
    index.add_text("The quay is shut.")
    before = text_of(index)
    improve_the_reader(monkeypatch)
    assert VERAIndex(tmp_path / "index", upgrade=False).documents() == index.documents()
    assert index.add(notice, ocr="never")[0].reader == READER_VERSION + 1
    assert text_of(VERAIndex(tmp_path / "index")) == before
    assert {record.reader for record in index.documents()} == {READER_VERSION + 1}


def test_a_late_rereading_undoes_no_delete_replacement_or_relabelling(tmp_path):
    store, old = open_store(tmp_path), [entry(name, f"old {name}") for name in "abc"]
    add(store, *old)
    store.delete(old[0].record.id)
    add(store, entry("b", "new"))
    store.write([], [replace(old[2].record, source="renamed")])
    add(store, *(replace(each, record=replace(each.record, reader=7), renews=True) for each in old))
    assert sources(store) == ["b", "renamed"]
    with store.read() as snapshot:
        assert [record.reader for record in snapshot.documents()] == [0, 7]
