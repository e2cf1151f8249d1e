import os
import random
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from benchmarks import kills
from tests.store.made_up import add, embed, entry, matches, open_store, search, sources
from vera_retriever import StoreError
from vera_retriever.store import document_id


@pytest.mark.slow
def test_kills_leave_no_torn_or_lost_document(tmp_path):
    assert kills.run(tmp_path, 8).total() == 8


def test_an_open_reader_sees_new_documents_while_an_open_view_stays(tmp_path):
    reader, writer = open_store(tmp_path), open_store(tmp_path)
    assert sources(reader) == []
    add(writer, entry("a", "oak"))
    with reader.read() as snapshot:
        for name in "bc":
            add(writer, entry(name, "elm"))
        assert [hit.text for hit in snapshot.search("elm", embed("elm"), 5)] == ["oak"]
    assert sources(reader) == ["a", "b", "c"]


def edition(number):
    return entry("changing", *[f"oak edition{number}"] * (1 + number % 3), metadata={"edition": number})


def churn(uri, rounds, options):
    store = open_store(uri, **options)
    for number in range(1, rounds):
        add(store, edition(number), entry(f"passing{number}", "oak elm"))
        store.delete(document_id(f"passing{number}"))


def search_beside_a_writer(uri, elsewhere, rounds, threads=8, **options):
    store = open_store(uri, **options)
    add(store, edition(0), *(entry(f"s{n}", f"oak {'elm ' * n}", metadata={"still": True}) for n in range(9)))

    def still():
        """BM25 itself moves with the rest of the index; the order and the cosines must not."""
        return [(hit.text, hit.dense) for hit in search(store, "oak", where={"still": True})]

    def read():
        seen = set()
        while not writer.done():
            assert still() == alone
            with store.read(where={"source": "changing"}) as snapshot:
                (record,) = snapshot.documents()
                whole = edition(record.metadata["edition"])
                assert (snapshot.pages(record.id), snapshot.pdf(record.id)) == (whole.pages, whole.pdf)
                hits = snapshot.search("oak", embed("oak"), 9)
                assert [hit.text for hit in hits] == [page.text for page in whole.pages]
            seen.add(record.metadata["edition"])
        return seen

    alone = still()
    writer = elsewhere.submit(churn, uri, rounds, options)
    with ThreadPoolExecutor(threads) as pool:
        readers = [pool.submit(read) for _ in range(threads)]
    writer.result()
    assert len(set().union(*(reader.result() for reader in readers))) > 1


@pytest.mark.slow
def test_eight_threads_beside_a_writing_process_get_what_one_does(tmp_path, elsewhere):
    search_beside_a_writer(tmp_path, elsewhere, rounds=3)


def add_own_and_common(uri, name, rounds, options):
    store = open_store(uri, **options)
    for number in range(rounds):
        add(store, entry(f"{name}{number}", "own"), entry("common", f"common {name}{number}"))


def race_writers(uri, elsewhere, rounds, **options):
    with ThreadPoolExecutor(2) as threads:
        pools = zip("abcd", [elsewhere, elsewhere, threads, threads], strict=True)
        for writer in [pool.submit(add_own_and_common, uri, name, rounds, options) for name, pool in pools]:
            writer.result()
    store = open_store(uri, **options)
    assert sources(store) == sorted(
        ["common", *(f"{name}{number}" for name in "abcd" for number in range(rounds))]
    )
    assert len(matches(store, "common")) == 1


@pytest.mark.slow
def test_writers_in_threads_and_processes_create_and_share_an_index(tmp_path, elsewhere):
    race_writers(tmp_path / "new", elsewhere, rounds=3)


def large_entry():
    chance = random.Random(0)
    return entry("a", *(chance.randbytes(100).hex() for _ in range(200)))


def add_with_little_room(folder, room):
    """Writes past `room` bytes fail, as on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        add(open_store(folder), large_entry())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("room", "fails_at"), [(0, "journal"), (5_000, "pdf"), (45_000, "table")])
def test_a_failed_write_keeps_the_old_document(tmp_path, elsewhere, room, fails_at):
    store = open_store(tmp_path)
    add(store, entry("a", "old"))
    with pytest.raises(StoreError, match="Cannot change the index"):
        elsewhere.submit(add_with_little_room, tmp_path, room).result()
    assert [hit.text for hit in search(store, "old")] == ["old"]
    add(store, large_entry())
    with store.read() as snapshot:
        assert snapshot.pages(document_id("a")) == large_entry().pages
    assert len(list(tmp_path.glob("pdfs/*"))) == len(list(tmp_path.glob("documents.lance/data/*"))) == 1


def test_an_index_without_write_access_can_be_searched(tmp_path):
    if os.geteuid() == 0:
        pytest.skip("root can write anywhere")
    store, stored = open_store(tmp_path), entry("a", "oak")
    add(store, stored)
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o500)
    assert matches(open_store(tmp_path), "oak elm") == ["oak"]
    with pytest.raises(StoreError, match="Cannot change"):
        store.delete(stored.record.id)


def test_an_interrupted_compaction_is_finished_by_the_next_add(tmp_path, monkeypatch):
    store, change = kills.Store(tmp_path, embedder="made-up"), {"file0": "first", "file1": "second"}
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("vera_retriever.store.upkeep.drop_versions", Mock(side_effect=KeyboardInterrupt))
        kills.apply(store, change)
    assert (tmp_path / "pending.json").exists()
    kills.apply(store, change)
    kills.check_nothing_is_left(tmp_path, change)
