"""A folder kept in step, with the real reader, embedder and store."""

import json
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pymupdf
import pytest

from tests.store.made_up import stored_files
from tests.store.test_ingest import reads, stored_texts, vera, write, write_pdf  # noqa: F401
from vera_retriever import DocumentError, UsageError, VERAIndex
from vera_retriever.indexing import entries

pytestmark = pytest.mark.model
# ruff: noqa: F811 (the imported fixtures)


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("docs/keep.txt"), "Dogs travel free.")
    return VERAIndex(tmp_path / "index", attention=False)


def names(records):
    return [record.source for record in records]


def test_what_has_left_the_folder_is_erased_and_nothing_else(index, caplog):
    old = write(Path("docs/rules/policy_v1.txt"), "Staff get twenty days of leave.")
    others = [write(Path(name), name) for name in ("docs-old/a.txt", "b.txt", "docs/.hidden.txt")]
    index.add(["docs", *others])
    index.add(b"An upload.", source=str(Path("docs/upload.txt").resolve()))
    index.add_text("A note.", source="docs/note.txt")
    before = names(index.documents())
    for path in (old, *others[:2]):
        path.unlink()
    new = write(Path("docs/rules/policy_v2.txt"), "Staff get thirty days of leave.")

    index.add("docs/keep.txt")
    assert caplog.text == ""
    index.add("docs")
    assert "1 document is in the index but no longer in the folder" in caplog.text
    assert names(index.sync("docs").removed) == [str(old)]
    assert set(names(index.documents())) == {*before, str(new)} - {str(old)}
    assert not any(b"twenty" in data for data in stored_files(index.path).values())
    assert not index.sync(Path("docs").resolve())


def test_a_rename_is_followed_without_reading_embedding_or_a_password(index, reads, monkeypatch):
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": "oak"}
    write_pdf(Path("docs/a.pdf"), "The night ferry leaves at 23:40.", **locked)
    index.sync("docs", password="oak", metadata={"year": 2024}, ocr="never")
    (before,) = index.search("When does the ferry leave?", k=1)
    Path("docs/sub").mkdir()
    Path("docs/a.pdf").rename("docs/sub/b.pdf")
    reads.clear()
    monkeypatch.setattr(entries, "_embed", None)
    changes = index.sync("docs")
    ((old, new),) = changes.renamed
    assert (old.source, new.source, new.metadata, new.ocr) == (
        "docs/a.pdf",
        "docs/sub/b.pdf",
        {"year": 2024},
        "never",
    )
    assert (reads, changes.added, changes.removed) == ([], [], [])
    (after,) = index.search("When does the ferry leave?", k=1)
    assert (after.source, after.text, after.boxes) == (new.source, before.text, before.boxes)
    assert after.score == pytest.approx(before.score, abs=0.02) and after.pdf() == before.pdf()
    assert names(index.documents()) == ["docs/keep.txt", "docs/sub/b.pdf"]


def test_identical_files_that_move_keep_their_own_metadata(index):
    for name in "ab":
        index.add(write(Path(f"docs/x/{name}.txt"), "Same."), metadata={"was": name})
    Path("docs/x").rename("docs/y")
    moved = {new.source: new.metadata["was"] for _, new in index.sync("docs").renamed}
    assert moved == {"docs/y/a.txt": "a", "docs/y/b.txt": "b"}


def test_a_folder_that_is_missing_empty_or_unreadable_removes_nothing(index, monkeypatch):
    write(Path("docs/sub/a.txt"), "Oak.")
    before = index.sync("docs").added
    Path("docs").rename("away")
    with pytest.raises(DocumentError, match="no such file or folder"):
        index.sync("docs")
    write(Path("docs/.DS_Store"), "")
    with pytest.raises(DocumentError, match="holds no"):
        index.sync("docs")
    shutil.rmtree("docs")
    Path("away").rename("docs")

    def refusing(list_folder):  # Permissions would not stop root.
        def refuse(path):
            if Path(path).name == "sub":
                raise PermissionError(13, "Permission denied", str(path))
            return list_folder(path)

        return refuse

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing(os.scandir))
        patch.setattr(os, "listdir", refusing(os.listdir))
        with pytest.raises(DocumentError, match="Permission denied") as error:
            index.sync("docs")
    assert error.value.changes.removed == [] and index.documents() == before
    with pytest.raises(UsageError, match="path of a folder"):
        index.sync(b"docs")


@pytest.mark.parametrize("litter", [None, ".DS_Store", "readme.xyz"])
def test_an_emptied_subfolder_keeps_its_documents_until_it_is_removed(index, caplog, reads, litter):
    on_drive = [str(write(Path(f"docs/drive/{name}.txt"), name)) for name in ("a", "deep/b")]
    index.sync("docs")
    Path("docs/drive").rename("unmounted")
    Path("docs/drive").mkdir()
    if litter:
        write(Path("docs/drive", litter), "")
    assert not index.sync("docs")
    assert f"2 documents are kept from {Path('docs/drive').resolve()}" in caplog.text
    shutil.rmtree("docs/drive")
    Path("unmounted").rename("docs/drive")
    reads.clear()
    assert not index.sync("docs") and not reads
    shutil.rmtree("docs/drive")
    assert names(index.sync("docs").removed) == on_drive


def test_a_subfolder_s_only_file_is_followed_when_it_moves_out(index, caplog):
    write(Path("docs/inbox/a.txt"), "Oak.")
    index.sync("docs")
    Path("docs/inbox/a.txt").rename("docs/a.txt")
    assert len(index.sync("docs").renamed) == 1
    assert (names(index.documents()), caplog.text) == (["docs/a.txt", "docs/keep.txt"], "")


def test_links_are_followed_and_one_that_leads_nowhere_removes_nothing(index):
    for name in ("drive/a.txt", "v1.txt", "v2.txt"):
        write(Path(name), name)
    Path("docs/drive").symlink_to("../drive")
    Path("docs/current.txt").symlink_to("../v1.txt")
    index.sync("docs")
    Path("drive").rename("unmounted")
    Path("docs/current.txt").unlink()
    Path("docs/current.txt").symlink_to("../v2.txt")
    index.sync("docs")
    assert stored_texts(index) == ["v2.txt", "drive/a.txt", "Dogs travel free."]
    Path("docs/drive").unlink()
    assert names(index.sync("docs").removed) == ["docs/drive/a.txt"]


def test_reading_options_are_remembered_until_others_are_named(index, reads):
    write_pdf(Path("docs/a.pdf"), "Oak.")
    VERAIndex(index.path, density=2).add("docs", ocr="never", ocr_language="deu")
    assert not index.sync("docs") and len(reads) == 2
    write_pdf(Path("docs/a.pdf"), "Elm.")
    (changed,) = index.sync("docs").updated
    assert (changed.ocr, changed.ocr_language) == ("never", "deu")
    (changed,) = index.add("docs/a.pdf", ocr="auto")
    assert (changed.ocr, changed.ocr_language, len(reads)) == ("auto", "deu", 4)


def test_documents_stored_without_their_path_are_placed_by_their_id(index, tmp_path, monkeypatch, reads):
    typed = [(".", "docs/a.txt"), ("docs", "b.txt"), ("docs/sub", "c.txt"), ("other", "../docs/gone/d.txt")]
    typed += [(".", tmp_path / "docs/e.txt"), ("other", "docs/a.txt"), ("other", "b.txt")]
    for number, (folder, name) in enumerate(typed):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        index.add(write(Path(name), f"Text {number}."))
    index.add(write_pdf(tmp_path / "docs/scan.pdf", "Oak."), ocr="never")
    index.store.write([], [replace(each, path=None, ocr="", density=None) for each in index.documents()])
    monkeypatch.chdir("/")
    (tmp_path / "docs/scan.pdf").rename(tmp_path / "docs/moved.pdf")
    for path in tmp_path.rglob("?.txt"):
        path.unlink()
    (tmp_path / "docs/gone").rmdir()
    write(tmp_path / "docs/sub/new.txt", "Elm.")
    reads.clear()
    changes = index.sync(tmp_path / "docs")
    assert (len(changes.removed), changes.renamed[0][1].ocr, reads) == (5, "never", names(changes.added))
    assert sorted(stored_texts(index)) == ["Dogs travel free.", "Elm.", "Oak.", "Text 5.", "Text 6."]


def test_watching_follows_changes_and_outlasts_failures(index, reads):
    stop = threading.Event()
    deadline = threading.Timer(120, stop.set)
    deadline.start()
    rounds = index.watch("docs", stop=stop)
    try:
        assert names(next(rounds).added) == ["docs/keep.txt"]
        write(Path("docs/bad.pdf"), "Not a PDF.")
        assert "bad.pdf" in str(next(rounds).failures[0])
        Path("docs/keep.txt").rename("docs/kept.txt")
        changes = next(rounds)
        assert (changes.renamed[0][1].source, changes.failures) == ("docs/kept.txt", [])
        Path("docs/kept.txt").unlink()
        assert names(next(rounds).removed) == ["docs/kept.txt"]
        write(Path("docs/sub/a.txt"), "Oak.")
        assert names(next(rounds).added) == ["docs/sub/a.txt"]
        Path("docs/sub/a.txt").unlink()
        write(Path("docs/b.txt"), "Elm.")
        assert next(rounds).removed == []
        Path("docs/sub").rmdir()
        assert names(next(rounds).removed) == ["docs/sub/a.txt"]
    finally:
        deadline.cancel()
        stop.set()
    assert (list(rounds), reads) == ([], ["docs/keep.txt", "docs/bad.pdf", "docs/sub/a.txt", "docs/b.txt"])


def test_the_command_says_what_changed(index, vera):
    write(Path("docs/a.txt"), "Oak.")
    assert vera("index", "index", "docs", "--sync")[1].count("added ") == 2
    assert vera("index", "index", "docs", "--sync")[1] == "Nothing has changed.\n"
    Path("docs/a.txt").unlink()
    write(Path("docs/bad.pdf"), "Not a PDF.")
    status, out, err = vera("index", "index", "docs", "--sync", "--json")
    assert (status, json.loads(out)["removed"][0]["source"], "bad.pdf" in err) == (1, "docs/a.txt", True)
