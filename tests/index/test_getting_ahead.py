"""Work that is begun early, on a core that would be idle, changes no result."""

import threading

import pymupdf
import pytest

from vera_retriever import Settings, VERAIndex
from vera_retriever.indexing import entries
from vera_retriever.model import loading
from vera_retriever.model.text import load_ahead, load_cross_encoder, load_embedder
from vera_retriever.units.chunks import page_chunks

pytestmark = pytest.mark.model


def test_a_long_pdfs_first_pages_are_embedded_while_the_rest_are_read(tmp_path, monkeypatch):
    with pymupdf.open() as document:
        for number in range(30):
            document.new_page().insert_text((72, 300), f"Pier {chr(97 + number % 26) * 3}{number} is closed.")
        document.save(tmp_path / "piers.pdf")
    batches, embed = [], entries._embed
    monkeypatch.setattr(
        entries, "_embed", lambda texts, models: batches.append(texts) or embed(texts, models)
    )
    with VERAIndex(attention=False) as index:
        [record] = index.add(tmp_path / "piers.pdf")
        with index.store.read() as snapshot:
            chunks = [text for page in snapshot.pages(record.id) for text in page_chunks(page)]
        assert list(filter(None, batches)) == [chunks[:12], chunks[12:]]
        assert [index.search(f"Is pier {name} closed?")[0].page for name in ("ccc2", "uuu20")] == [3, 21]


def loaded_ahead(monkeypatch, *settings):
    monkeypatch.setattr(loading, "_loaded", loaded := {})
    before = set(threading.enumerate())
    load_ahead(*settings)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    return list(loaded.values())


def test_only_models_that_are_here_and_quick_to_load_are_loaded_ahead(monkeypatch):
    embedder, cross_encoder = Settings().embedder, Settings().cross_encoder
    load_embedder(embedder), load_cross_encoder(cross_encoder)
    both = loaded_ahead(monkeypatch, embedder, cross_encoder, "cpu", "auto")
    assert both == [load_embedder(embedder, "cpu"), load_cross_encoder(cross_encoder, "cpu")]
    assert len(loaded_ahead(monkeypatch, "absent/model", cross_encoder, "cpu", "auto")) == 1
    assert not loaded_ahead(monkeypatch, embedder, cross_encoder, "cpu", "float32")
