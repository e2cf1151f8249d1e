import os
import shutil
import stat
from contextlib import suppress
from unittest.mock import Mock

import lancedb
import pytest
from filelock import FileLock

from tests.store.made_up import add, entry, matches, open_store, search, sources, stored_files
from tests.store.test_erasing import MARKER, holders
from vera_retriever import StoreError
from vera_retriever.store import document_id, upkeep


def truncate(file):
    os.truncate(file, file.stat().st_size // 2)


def blank(file):
    file.write_bytes(bytes(file.stat().st_size))


def scramble(file):
    """Keeps the length and the last bytes, so that it shows only when the file is read."""
    data = file.read_bytes()
    file.write_bytes(b"\xff" * (len(data) - 4) + data[-4:])


INDEX_FILES = [
    "key_idx/page_lookup.lance",
    "key_idx/page_data.lance",
    "document_idx/page_data.lance",
    "terms_idx/metadata.lance",
    "terms_idx/*tokens.lance",
    "terms_idx/*invert.lance",
    "terms_idx/*docs.lance",
    "vector_idx/index.idx",
    "vector_idx/auxiliary.idx",
]
HARMS = [(truncate, name) for name in INDEX_FILES] + [
    (harm, name) for harm in (blank, os.unlink, scramble) for name in INDEX_FILES[1::3]
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(upkeep, "VECTOR_INDEX_FROM", 300)
        folder = tmp_path_factory.mktemp("whole")
        filler = "\n".join(f"w{number}" for number in range(300))
        add(open_store(folder), entry("a", f"oak {MARKER}"), entry("b", "oak elm", filler), entry("c", "oak"))
        yield folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "index")


def index_file(folder, name):
    index, pattern = name.split("/")
    indexes = lancedb.connect(folder).open_table("documents").list_indices()
    (uuid,) = (each.index_uuid for each in indexes if each.name == index)
    (file,) = folder.glob(f"documents.lance/_indices/{uuid}/{pattern}")
    return file


def answers(store):
    with store.read() as snapshot:
        pages = snapshot.pages(document_id("b"))
    by_words = [hit for hit in search(store, "oak elm") if hit.lexical]
    return sources(store), pages, by_words, search(store, "oak w7", where={"source": "b"})


@pytest.mark.slow
@pytest.mark.parametrize(("harm", "name"), HARMS)
def test_a_search_past_a_damaged_index_file_is_right_and_a_delete_erases(original, folder, harm, name):
    file = index_file(folder, name)
    with FileLock(folder / "locks/writer"):
        harm(file)
        before, reader, writer = stored_files(folder), open_store(folder), open_store(folder)
        assert answers(reader) == answers(open_store(original))
        assert stored_files(folder) == before
    writer.delete(document_id("a"))
    assert holders(folder) == [] and not any(file.parent.glob("*"))
    assert matches(reader, "oak") == ["oak", "oak elm"]


@pytest.mark.parametrize("harm", [truncate, blank, os.unlink])
def test_opening_derives_a_damaged_index_file_again(original, folder, harm):
    file = index_file(folder, "terms_idx/*invert.lance")
    harm(file)
    store = open_store(folder, create=False)
    assert not any(file.parent.glob("*")) and index_file(folder, "vector_idx/index.idx").exists()
    assert answers(store) == answers(open_store(original))
    mended = stored_files(folder)
    open_store(folder)
    assert stored_files(folder) == mended


@pytest.mark.parametrize("harm", [truncate, scramble])
def test_an_open_index_can_be_added_to_after_damage(folder, harm):
    store = open_store(folder)
    for file in folder.glob("documents.lance/_indices/*/*"):
        harm(file)
    add(store, entry("a", "yew"), entry("d", "yew fir"))
    assert holders(folder) == []
    assert matches(open_store(folder), "yew") == ["yew", "yew fir"]


@pytest.mark.parametrize("pattern", ["_transactions/*", "_versions/*.json"])
def test_the_tables_own_notes_are_not_needed(folder, pattern):
    (file,) = folder.glob(f"documents.lance/{pattern}")
    truncate(file)
    store = open_store(folder)
    store.delete(document_id("a"))
    assert (sources(store), holders(folder)) == (["b", "c"], [])


@pytest.mark.parametrize("pattern", ["data/*", "_versions/*.manifest"])
def test_what_cannot_be_derived_gets_one_line_and_costs_no_copy(folder, pattern):
    (file,) = folder.glob(f"documents.lance/{pattern}")
    truncate(file)
    for action in (sources, lambda store: store.delete(document_id("a"))):
        with pytest.raises(StoreError, match=r"^Cannot \w+ the index [^\n]+$"):
            action(open_store(folder))
    assert len(list(folder.glob("pdfs/*"))) == 3


@pytest.mark.slow
@pytest.mark.parametrize("text", ['{"written": [], "remo', "", "\0\0\0", "[]", '{"removed": [{}]}'])
@pytest.mark.parametrize("then", ["delete again", "delete another", "add"])
def test_an_erasure_is_finished_though_its_journal_is_damaged(tmp_path, monkeypatch, text, then):
    store, secret, forgotten = open_store(tmp_path), entry("a", MARKER), []
    add(store, secret, entry("b", "oak"), entry("c", "elm"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(upkeep, "refresh", Mock(side_effect=KeyboardInterrupt))
        store.delete(secret.record.id)
    (tmp_path / "pending.json").write_text(text)
    store = open_store(tmp_path)
    if then == "add":
        add(store, entry("d", "ash"), forget=forgotten.append)
    else:
        with suppress(StoreError):
            store.delete(document_id("a" if then == "delete again" else "c"), forgotten.append)
    assert holders(tmp_path) == [] and secret.record.digest in forgotten
    assert not (tmp_path / "pending.json").exists()
    with store.read() as snapshot:
        assert snapshot.pdf(document_id("b")) == b"oak"


@pytest.mark.parametrize("harm", [truncate, blank, os.unlink])
def test_a_damaged_copy_is_never_handed_out(folder, harm):
    store, stored = open_store(folder), entry("c", "oak")
    harm(folder / "pdfs" / stored.record.digest)
    with store.read() as snapshot, pytest.raises(StoreError, match=r"copy of c .* add the file again"):
        snapshot.pdf(stored.record.id)
    add(store, stored)
    with store.read() as snapshot:
        assert snapshot.pdf(stored.record.id) == b"oak"


def test_an_index_built_in_place_of_an_open_one_is_followed(tmp_path):
    folder = tmp_path / "index"
    store = open_store(folder)
    add(store, entry("old", "oak"))
    assert (sources(store), matches(store, "oak")) == (["old"], ["oak"])
    shutil.rmtree(folder)
    for action in (sources, lambda store: add(store, entry("lost", "ash")), lambda store: store.delete("x")):
        with pytest.raises(StoreError, match=r"no index at .* any more"):
            action(store)
    assert not folder.exists()
    add(open_store(folder), entry("new", "oak elm"))
    assert (sources(store), matches(store, "oak")) == (["new"], ["oak elm"])
    add(store, entry("more", "ash"))
    assert sources(open_store(folder)) == ["more", "new"]


def test_a_backup_restored_under_an_open_index_is_followed(tmp_path):
    folder, backup = tmp_path / "index", tmp_path / "backup"
    store = open_store(folder)
    add(store, entry("a", "oak"))
    shutil.copytree(folder, backup)
    add(store, entry("b", "elm"))
    add(open_store(backup), entry("c", "elm ash"))
    assert matches(store, "elm") == ["elm"]
    shutil.rmtree(folder)
    shutil.copytree(backup, folder)
    assert (sources(store), matches(store, "elm")) == (["a", "c"], ["elm ash"])


def test_an_index_rebuilt_with_another_embedder_is_refused(tmp_path):
    store = open_store(tmp_path / "index")
    shutil.rmtree(tmp_path / "index")
    type(store)(tmp_path / "index", embedder="other")
    with pytest.raises(StoreError, match="embedder other, not made-up"):
        add(store, entry("a", "oak"))


def test_an_add_whose_folder_goes_meanwhile_does_not_succeed(tmp_path, monkeypatch):
    store = open_store(tmp_path / "index")
    monkeypatch.setattr(upkeep, "is_due", lambda *_, **__: shutil.rmtree(tmp_path / "index"))
    with pytest.raises(StoreError, match="any more"):
        store.write([entry("a", "oak")])


def test_a_readers_leftover_locks_do_not_block_a_new_index(tmp_path):
    (tmp_path / "index/locks/readers").mkdir(parents=True)
    add(open_store(tmp_path / "index"), entry("a", "oak"))
    assert stat.S_IMODE((tmp_path / "index").stat().st_mode) == 0o700
