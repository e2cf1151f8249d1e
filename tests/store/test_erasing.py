import random
import threading
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.store.made_up import add, entry, matches, open_store, sources
from vera_retriever import StoreError
from vera_retriever.store import document_id, upkeep

MARKER = "zqxjkmarker"


def holders(folder):
    return [file for file in folder.rglob("*") if file.is_file() and MARKER.encode() in file.read_bytes()]


def size(folder, pattern):
    return sum(file.stat().st_size for file in folder.glob(f"documents.lance/{pattern}"))


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("together", [False, True])
def test_the_bytes_leave_the_disk(tmp_path, replacing, together):
    store, secret, other = open_store(tmp_path), entry("a", MARKER, metadata={"m": MARKER}), entry("b", "oak")
    for batch in [[secret, other]] if together else [[secret], [other]]:
        add(store, *batch)
    assert {file.parent.name for file in holders(tmp_path)} >= {"data", "pdfs"}
    forgotten = []
    if replacing:
        add(store, entry("a", "public"), forget=forgotten.append)
    else:
        assert store.delete(secret.record.id, forgotten.append) == secret.record
    assert holders(tmp_path) == []
    assert forgotten == [secret.record.digest]
    assert matches(store, f"{MARKER} oak") == ["oak"]


@pytest.mark.slow
@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("lines", [7_000, 9_000], ids=["sharing a file", "in a file of its own"])
def test_words_and_vectors_leave_the_search_indexes(tmp_path, monkeypatch, lines, replacing):
    """The indexes encode what they hold, so no search for bytes would find it. Their size shows it."""
    monkeypatch.setattr(upkeep, "VECTOR_INDEX_FROM", 300)
    chance, store = random.Random(0), open_store(tmp_path)
    secret = entry("a", "\n".join(chance.randbytes(8).hex() for _ in range(lines)))
    store.write([secret])
    add(store, entry("b", "\n".join(f"oak {number % 50}" for number in range(400))))
    parts = "_indices/*/*tokens*", "_indices/*/auxiliary*", "data/*"
    before = [size(tmp_path, part) for part in parts]
    if replacing:
        add(store, entry("a", "public"))
    else:
        store.delete(secret.record.id)
    for part, was in zip(parts, before, strict=True):
        assert 0 < size(tmp_path, part) < was / 4


@pytest.mark.parametrize("labels", [{}, {"m": "public"}, {"other": 1}], ids=str)
@pytest.mark.parametrize("others", [0, 300], ids=["in a small index", "with no upkeep due"])
def test_cleared_or_replaced_metadata_leaves_the_disk(tmp_path, labels, others):
    store, stored, forgotten = open_store(tmp_path), entry("a", "oak", metadata={"m": MARKER}), []
    add(store, stored, *(entry(str(number), "elm") for number in range(others)))
    for metadata in ({"m": MARKER, "more": 1}, labels):
        assert holders(tmp_path)
        store.write([], [replace(stored.record, metadata=metadata)])
        store.finish(forgotten.append)
    assert (holders(tmp_path), forgotten) == ([], [])
    with store.read() as snapshot:
        assert snapshot.record(stored.record.id).metadata == labels
        assert snapshot.pdf(stored.record.id) == b"oak"


def test_a_shared_pdf_stays_until_its_last_document_goes(tmp_path):
    store, forgotten = open_store(tmp_path), []
    add(store, entry("a", "twin"), entry("b", "twin"))
    store.delete(document_id("a"), forgotten.append)
    with store.read() as snapshot:
        assert (snapshot.pdf(document_id("b")), forgotten) == (b"twin", [])
    store.delete(document_id("b"), forgotten.append)
    assert (list(tmp_path.glob("pdfs/*")), forgotten) == ([], [entry("b", "twin").record.digest])


def test_one_unknown_id_stops_the_whole_delete(tmp_path):
    store = open_store(tmp_path)
    add(store, entry("a", "oak"))
    with pytest.raises(StoreError, match="no document"):
        store.delete_many([document_id("a"), "' OR true --"])
    assert sources(store) == ["a"]


def test_an_interrupted_delete_can_be_repeated(tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    store = open_store(tmp_path)
    add(store, entry("a", MARKER), entry("b", "oak"))
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(upkeep, "refresh", interrupt)
        store.delete(document_id("a"))
    assert sources(store) == ["b"] and holders(tmp_path)
    assert store.delete(document_id("a")).source == "a"
    assert holders(tmp_path) == []


def test_a_question_under_way_keeps_its_view_and_the_delete_waits(tmp_path):
    store = open_store(tmp_path)
    add(store, entry("a", MARKER), entry("b", "oak"))
    deleting = threading.Thread(target=open_store(tmp_path).delete, args=[document_id("a")])
    with store.read() as snapshot:
        deleting.start()
        while deleting.is_alive() and "a" in sources(store):
            deleting.join(0.02)
        deleting.join(0.7)
        assert deleting.is_alive()
        assert snapshot.pages(document_id("a"))[0].text == MARKER
        assert snapshot.pdf(document_id("a")) == MARKER.encode()
    deleting.join()
    assert holders(tmp_path) == []
