import datetime
import gc
import json
import shutil
import stat
import weakref
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.store.made_up import add, entry, matches, open_store, search, sources
from vera_retriever import StoreError, UsageError
from vera_retriever.pages import Box, Cell, Page, Row
from vera_retriever.store import DocumentRecord, Store, clean_metadata, document_id
from vera_retriever.store.encoding import decode_page
from vera_retriever.store.layout import decode_record

PICTURE = (Box(0.1, 0.2, 0.8, 0.9),)


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def test_a_page_reads_back_exactly(tmp_path):
    rows = (
        Row('Größe\x00 "东京" 🙂', Box(0.1, 1 / 3, 0.7, 0.9), 2, "table", (0, 9)),
        Row("x", Box(0, 0, 1, 1)),
        Row(
            "y",
            Box(0, 0, 1, 1),
            cells=(Cell("y", Box(0, 0, 1, 1), 2), Cell("", Box(1, 0, 1, 1))),
            is_header=True,
        ),
    )
    stored = Page(1, "iv", 595.276, 841.89, rows, PICTURE, PICTURE)
    add(open_store(tmp_path), replace(entry("a", "text"), pages=[stored]))
    with open_store(tmp_path).read() as snapshot:
        assert snapshot.pages(document_id("a")) == [stored]
        assert snapshot.pdf(document_id("a")) == b"text"


def test_fields_that_were_not_stored_take_their_defaults():
    page = decode_page(zlib.compress(b'[1,"i",10,20,[["oak",[0,0,1,1]]]]'))
    assert page == Page(1, "i", 10, 20, (Row("oak", Box(0, 0, 1, 1)),))
    record = decode_record(b'{"id":"x","source":"a","pages":1,"metadata":{},"digest":"d"}')
    assert record == DocumentRecord("x", "a", 1, {}, "d")


def test_pages_come_in_the_order_asked_for(tmp_path):
    store = open_store(tmp_path)
    add(store, entry("a", "one", "two", "three"))
    with store.read() as snapshot:
        assert [page.text for page in snapshot.pages(document_id("a"), [3, 1])] == ["three", "one"]
        with pytest.raises(StoreError, match="a has no page 4"):
            snapshot.pages(document_id("a"), [4])


def test_a_shorter_edition_leaves_none_of_the_old_pages(tmp_path):
    store = open_store(tmp_path)
    add(store, entry("a", "oak\nelm", "ash"), entry("b", "fir"))
    add(store, entry("a", "yew"))
    assert sorted(hit.text for hit in search(store, "oak elm ash")) == ["fir", "yew"]


def test_a_copied_folder_is_a_whole_index(tmp_path):
    add(open_store(tmp_path / "here"), entry("a", "oak"))
    shutil.copytree(tmp_path / "here", tmp_path / "thére 100% #1?")
    shutil.rmtree(tmp_path / "here")
    copy = open_store(tmp_path / "thére 100% #1?", create=False)
    add(copy, entry("b", "elm"))
    assert matches(copy, "oak") == ["oak"]
    with copy.read() as snapshot:
        assert snapshot.pdf(document_id("a")) == b"oak"
    assert [file.name for file in tmp_path.iterdir()] == ["thére 100% #1?"]


@pytest.mark.parametrize("exists", [False, True])
def test_only_the_owner_can_enter_an_index(tmp_path, exists):
    if exists:
        (tmp_path / "index").mkdir(mode=0o755)
    open_store(tmp_path / "index")
    assert stat.S_IMODE((tmp_path / "index").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("thesis.pdf", "", "is not an index"),
        ("vera.json", "[]", "is not an index"),
        ("vera.json", json.dumps({"format": 3}), "format 3 .* upgrade"),
        ("vera.json", json.dumps({"format": 1, "embedder": "other"}), "embedder other, not made-up"),
    ],
)
def test_a_foreign_folder_is_refused_untouched(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    tmp_path.chmod(0o755)
    before = contents(tmp_path), tmp_path.stat().st_mode
    with pytest.raises(StoreError, match=message):
        open_store(tmp_path)
    assert (contents(tmp_path), tmp_path.stat().st_mode) == before


def test_opening_to_read_creates_nothing(tmp_path):
    for path in (tmp_path / "typo", tmp_path):
        with pytest.raises(StoreError, match="There is no index at"):
            open_store(path, create=False)
    assert not contents(tmp_path)


def test_a_file_or_a_web_address_is_not_an_index(tmp_path):
    (tmp_path / "report.pdf").touch()
    with pytest.raises(StoreError, match="is a file"):
        open_store(tmp_path / "report.pdf")
    with pytest.raises(UsageError, match="not ftp://"):
        open_store("ftp://127.0.0.1/index")


def test_an_index_names_its_own_embedder(tmp_path):
    open_store(tmp_path)
    assert Store(tmp_path, embedder=None).embedder == "made-up"


@pytest.mark.parametrize("lost", ["data", "_versions", ""])
def test_an_index_whose_table_is_damaged_is_not_taken_for_empty(tmp_path, lost):
    add(open_store(tmp_path), entry("a", "oak"))
    shutil.rmtree(tmp_path / "documents.lance" / lost)
    with pytest.raises(StoreError, match="Cannot read the index"):
        sources(open_store(tmp_path))


def test_pages_with_pictures_and_hardly_any_words_are_listed(tmp_path):
    store, slides = open_store(tmp_path), entry("a", "Sales\nby year", "Costs", pictures=PICTURE)
    add(store, slides, entry("b", "prose " * 30, pictures=PICTURE), entry("c", ""))
    with store.read() as snapshot:
        assert snapshot.textless_pages(9) == [(slides.record.id, 1), (slides.record.id, 2)]


def test_late_changes_to_a_replaced_or_deleted_document_are_dropped(tmp_path):
    store, old, gone = open_store(tmp_path), entry("a", "old"), entry("b", "gone")
    add(store, old, gone)
    add(store, entry("a", "new"))
    store.delete(gone.record.id)
    for record in (old.record, gone.record):
        store.write([], [replace(record, source="late")])
    assert [hit.text for hit in search(store, "late")] == ["new"]
    assert sources(store) == ["a"]


def test_metadata_becomes_plain_json():
    given = {
        "day": datetime.date(2024, 5, 1),
        "n": np.int64(3),
        "at": Path("a"),
        "gap": float("nan"),
        "t": (1,),
    }
    assert clean_metadata(given) == {"day": "2024-05-01", "n": 3, "at": "a", "gap": None, "t": [1]}


@pytest.mark.parametrize("metadata", ["year=2024", {"a": object()}, {"a": "x" * 1_000_001}])
def test_bad_metadata_is_refused(metadata):
    with pytest.raises(UsageError, match="Metadata"):
        clean_metadata(metadata)


def test_a_superseded_version_is_freed_without_the_garbage_collector(tmp_path):
    store = open_store(tmp_path)
    add(store, entry("a", "oak", metadata={"year": 2024}))
    gc.disable()
    try:
        with store.read({"year": 2024}) as snapshot:
            assert snapshot.derived(len) == 1
            version = weakref.ref(snapshot._version)
        del snapshot
        add(store, entry("b", "elm"))
        assert sources(store) == ["a", "b"] and version() is None
    finally:
        gc.enable()
