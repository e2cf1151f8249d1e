"""Adding through `VERAIndex` and the command line, with the real reader and embedder."""

import json
import shutil
import sys
from pathlib import Path

import pymupdf
import pytest

from tests.model.tiny import save_tiny
from vera_retriever import SAMPLE_PDF, DocumentError, VERAIndex
from vera_retriever.cli.main import main
from vera_retriever.indexing import adding
from vera_retriever.store import Store

pytestmark = pytest.mark.model


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that get read."""
    names, read = [], adding.read_document

    def counting(source, *arguments, **options):
        names.append(source.name)
        return read(source, *arguments, **options)

    monkeypatch.setattr(adding, "read_document", counting)
    return names


@pytest.fixture
def vera(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder; returns its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vera", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_pdf(path, text, **saving):
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 72), text)
        pdf.save(path, **saving)
    return path


def stored_texts(index):
    with Store(index.path, embedder=None).read() as snapshot:
        return [page.text for record in snapshot.documents() for page in snapshot.pages(record.id)]


def test_an_unchanged_file_is_neither_read_nor_written(tmp_path, reads):
    index, file = VERAIndex(tmp_path / "index"), write(tmp_path / "a.txt", "Oak.")
    first = index.add(file, metadata={"year": 2024})
    files = sorted((tmp_path / "index").rglob("*.manifest"))
    assert index.add(file) == index.add(file, metadata={"year": 2024}) == first
    assert (len(reads), sorted((tmp_path / "index").rglob("*.manifest"))) == (1, files)


def test_new_metadata_replaces_the_old_without_reading(tmp_path, reads):
    index, file = VERAIndex(), write(tmp_path / "a.txt", "Oak.")
    for metadata in ({"year": 2024}, {"final": 1}, {"final": True}, {}):
        index.add(file, metadata=metadata)
        assert [repr(record.metadata) for record in index.documents()] == [repr(metadata)]
    assert (len(reads), stored_texts(index)) == (1, ["Oak."])


def test_a_changed_file_keeps_its_id_and_metadata(tmp_path):
    index = VERAIndex()
    (old,) = index.add(write(tmp_path / "a.txt", "Oak."), metadata={"year": 2024})
    (new,) = index.add(write(tmp_path / "a.txt", "Elm."))
    assert (new.id, new.metadata, stored_texts(index)) == (old.id, {"year": 2024}, ["Elm."])


def test_a_file_that_has_gone_bad_keeps_its_last_good_copy(tmp_path):
    index = VERAIndex()
    index.add(write_pdf(tmp_path / "a.pdf", "Oak."))
    with pytest.raises(DocumentError, match="empty"):
        index.add(write(tmp_path / "a.pdf", ""))
    assert stored_texts(index) == ["Oak."]


def test_only_options_that_shape_a_file_have_it_read_again(tmp_path, reads):
    files = [write(tmp_path / "a.txt", "Oak."), write_pdf(tmp_path / "b.pdf", "Elm.")]
    VERAIndex(tmp_path / "index").add(files)
    denser = VERAIndex(tmp_path / "index", density=2)
    denser.add(files)
    denser.add(files, ocr="never")
    assert reads == [str(file) for file in files * 2]


def test_one_name_in_two_folders_stays_two_and_two_spellings_stay_one(tmp_path, monkeypatch):
    index = VERAIndex()
    for folder, text in (("north", "Oak."), ("south", "Elm.")):
        monkeypatch.chdir(write(tmp_path / folder / "a.txt", text).parent)
        index.add("a.txt")
    index.add("../north/a.txt")
    assert [record.source for record in index.documents()] == ["../north/a.txt", "a.txt"]
    assert stored_texts(index) == ["Oak.", "Elm."]


def test_a_renamed_source_is_still_read_by_its_extension(tmp_path):
    index = VERAIndex()
    (record,) = index.add(write(tmp_path / "a.md", "It opens %PDF-1.7."), source=Path("Notes"))
    assert (record.source, stored_texts(index)) == ("Notes", ["It opens %PDF-1.7."])
    assert index.documents() == [record]


def test_a_protected_pdf_is_kept_without_its_password_or_its_file(tmp_path):
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": "zqxjk-word", "owner_pw": "zqxjk-word"}
    index, file = VERAIndex(tmp_path / "index"), write_pdf(tmp_path / "a.pdf", "Oak.", **locked)
    (record,) = index.add(file, password="zqxjk-word")
    file.unlink()
    with Store(index.path, embedder=None).read() as snapshot:
        assert pymupdf.open(stream=snapshot.pdf(record.id))[0].get_text().strip() == "Oak."
    assert not any(b"zqxjk" in file.read_bytes() for file in index.path.rglob("*") if file.is_file())


def test_many_small_texts_share_commits_and_keep_their_own_vectors(monkeypatch):
    from vera_retriever.model.text import load_embedder

    index, commits, commit = VERAIndex(), [], Store.write
    monkeypatch.setattr(Store, "write", lambda *arguments: commits.append(commit(*arguments)))
    monkeypatch.setattr(adding, "COMMIT_SECONDS", float("inf"))
    texts = [f"Note N{number}." for number in range(40)]
    records = index.add_texts((text, "notes", {"text": text}) for text in texts)
    assert ([record.metadata["text"] for record in records], len(commits)) == (texts, 1)
    vector = load_embedder(index.settings.embedder).embed_passages([texts[35]])[0]
    with Store(index.path, embedder=None).read() as snapshot:
        (hit,) = snapshot.search("", vector, 1)
    assert (hit.text, hit.document_id) == (texts[35], records[35].id)


def test_the_commands_keep_an_index(vera, tmp_path):
    write(tmp_path / "a.txt", "Oak.")
    shutil.copy(SAMPLE_PDF, tmp_path / "b.pdf")
    # The index lies inside the folder being added, and must not take in its own files the second time.
    for _ in range(2):
        status, out, _ = vera("index", "my.vera", ".", "--metadata", "year=2024", "--json")
    text, pdf = json.loads(out)
    assert (status, pdf) == (0, {"id": pdf["id"], "source": "b.pdf", "pages": 3, "metadata": {"year": 2024}})
    assert json.loads(vera("list", "my.vera", "--json")[1]) == [text, pdf]
    assert (
        vera("list", "my.vera", "--where", "source=b.pdf")[1]
        == f'{pdf["id"]}     3 pages  b.pdf  {{"year": 2024}}\n'
    )
    assert json.loads(vera("delete", "my.vera", pdf["id"], "--json")[1]) == [pdf]
    assert json.loads(vera("list", "my.vera", "--json")[1]) == [text]
    assert vera("delete", "my.vera", pdf["id"]) == (
        1,
        "",
        f"vera: There is no document '{pdf['id']}' in my.vera.\n",
    )


def test_good_files_are_added_and_bad_ones_reported(vera, tmp_path):
    for name, text in {
        "a.pdf": "",
        "b.txt": "Oak.",
        "c.pdf": "<html>Sign in</html>",
        "d.txt": "Elm.",
    }.items():
        write(tmp_path / "in" / name, text)
    status, out, errors = vera("index", "my.vera", "in", "--json")
    assert (status, [record["source"] for record in json.loads(out)]) == (1, ["in/b.txt", "in/d.txt"])
    assert json.loads(vera("list", "my.vera", "--json")[1]) == json.loads(out)
    empty, html = [line for line in errors.splitlines() if line.startswith("vera: ")]
    assert empty.startswith("vera: in/a.pdf: ") and "empty" in empty
    assert html.startswith("vera: in/c.pdf: ") and "HTML" in html


@pytest.mark.parametrize(
    "arguments",
    [
        ("list", "typo"),
        ("delete", "typo", "0123"),
        ("index", "new", "missing.pdf"),
        ("index", "new", SAMPLE_PDF, "--ocr", "sometimes"),
        ("index", "new", SAMPLE_PDF, "--metadata", "year"),
        ("index", "new", SAMPLE_PDF, "--set", "colour=red"),
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[-1]}",
)
def test_a_mistaken_command_says_so_and_makes_nothing(vera, tmp_path, arguments):
    status, out, errors = vera(*arguments)
    assert (status, out, len(errors.splitlines()), list(tmp_path.iterdir())) == (1, "", 1, [])


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("VERA_CACHE", str(tmp_path / "cache"))
    return {"model": save_tiny("qwen3_vl", tmp_path / "model"), "heads": [(1, 0)], "resolution": 128}


def test_pages_are_encoded_by_warming_and_forgotten_with_their_document(tmp_path, tiny):
    def cached():
        return len(list(tmp_path.glob("cache/features/*/*")))

    index = VERAIndex(**tiny)
    (sample,) = index.add(SAMPLE_PDF)
    assert cached() == 0 and "model" not in vars(index.models.encoder)
    index.add(write(tmp_path / "a.txt", "Oak."), warm=True)
    assert cached() == 1
    index.warm()
    assert cached() == 4
    index.add(write(tmp_path / "a.txt", "Elm."))
    assert cached() == 3
    index.delete(sample.id)
    assert cached() == 0


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_adding_stores_the_words_in_pictures():
    with pymupdf.open() as sign, pymupdf.open() as pdf:
        sign.new_page(width=300, height=150).insert_text((30, 80), "Harbour closed", fontsize=28)
        page = pdf.new_page()
        page.insert_textbox((72, 72, 520, 300), "The notice below was posted at the quay on Monday. " * 12)
        page.insert_image((150, 350, 450, 500), pixmap=sign[0].get_pixmap(dpi=200))
        pdf.new_page().insert_text((72, 72), "The tide tables are sold at the kiosk.")
        index = VERAIndex()
        index.add(pdf.tobytes())
    assert "Harbour closed" in stored_texts(index)[0]
    with Store(index.path, embedder=None).read() as snapshot:
        for page, question in enumerate(["Is the harbour closed?", "Who sells tide tables?"], 1):
            assert snapshot.search("", index.models.embedder.embed_query(question), 1)[0].page == page


def test_a_missing_path_does_not_stop_the_others(tmp_path, caplog):
    write(tmp_path / "in" / "a.txt", "Oak.")
    write(tmp_path / "in" / "deck.key", "Elm.")
    index = VERAIndex()
    with pytest.raises(DocumentError, match=r"absent\.pdf: no such file") as raised:
        index.add([tmp_path / "absent.pdf", tmp_path / "in"])
    assert (len(raised.value.added), len(raised.value.failures), stored_texts(index)) == (1, 1, ["Oak."])
    assert caplog.text.count("1 .key") == 1
