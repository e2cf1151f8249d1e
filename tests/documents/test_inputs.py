import gc
import io
import os
import struct
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pymupdf
import pytest

from tests.documents.making import (
    LEFT,
    NOTICE,
    RIGHT,
    encoded,
    new_page,
    picture_of,
    read,
    scan_of,
    text_pdf,
    texts,
    write,
)
from vera_retriever.documents import (
    ReadOptions,
    find_sources,
    gather_sources,
    read_document,
    render_page,
    text_source,
)
from vera_retriever.documents.options import MAX_FILE_BYTES, MAX_PAGES
from vera_retriever.errors import DocumentError, UsageError

PDF = text_pdf(NOTICE)
LOCKED = text_pdf(NOTICE, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sésame", owner_pw="owner")


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def png_claiming(width, height):
    data = encoded(picture_of())
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def pdf_of_blank_pages(count):
    kids = " ".join(f"{number} 0 R" for number in range(3, count + 3))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {count}/Kids[{kids}]>>"]
    objects += ["<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>"] * count
    body = "".join(f"{number} 0 obj {content} endobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF".encode()


def test_paths_bytes_and_open_files_give_the_same_rows(tmp_path):
    path = tmp_path / "Année à Noël.PDF"
    path.write_bytes(PDF)
    upload = io.BytesIO()
    upload.write(PDF)
    with path.open("rb") as binary, path.open() as textual:
        for given in path, str(path), tmp_path, [path, path], PDF, bytearray(PDF), binary, textual, upload:
            (source,) = find_sources(given)
            assert read_document(source, ReadOptions()).pages[0].text.splitlines() == NOTICE


def test_a_folder_gives_its_documents_and_not_its_litter(tmp_path):
    for name in "b.Pdf", "a/c.MD", "a/d.JPEG", ".git/e.txt", "._b.pdf", "~$f.docx", "g.exe":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [s.name for s in find_sources(tmp_path)] == [
        str(tmp_path / n) for n in ("a/c.MD", "a/d.JPEG", "b.Pdf")
    ]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_what_folders_leave_out_is_told_once(tmp_path, caplog):
    touch(tmp_path, "a/a.pdf", "a/deck.key", "a/x.exe", "b/b.pdf", "b/y.EXE", "b/NOTES", "b/named.log")
    touch(tmp_path, "a/.DS_Store", "a/Thumbs.db", "a/~$deck.pptx", "a/.git/HEAD")
    touch(tmp_path, "a/my.vera/vera.json", "a/my.vera/documents.lance/data/0.lance")
    inputs = [tmp_path / "a", tmp_path / "b", tmp_path / "a", tmp_path / "b/named.log"]
    assert find_sources(inputs) == gather_sources(inputs)
    assert caplog.messages == [
        "Skipped 4 unsupported files (2 .exe, 1 .key, 1 without extension). Save as PDF any that you need."
    ]


def test_a_folder_of_nothing_readable_says_what_it_holds(tmp_path):
    touch(tmp_path, "a.pages")
    with pytest.raises(DocumentError, match=r"only 1 unsupported file \(1 \.pages\)"):
        find_sources(tmp_path)


def test_linked_folders_are_followed_but_not_round_or_upwards(tmp_path):
    touch(tmp_path, "root/a.pdf", "shelf/b.pdf", "neighbour/c.pdf")
    links = {"root/linked": "../shelf", "shelf/back": "../root", "root/up": "..", "root/self.pdf": "self.pdf"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    assert [source.name for source in find_sources(tmp_path / "root")] == [
        str(tmp_path / "root" / name) for name in ("a.pdf", "linked/b.pdf", "self.pdf")
    ]


def test_a_folder_that_cannot_be_listed_is_one_failure(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # File modes would not stop root.
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    touch(tmp_path, "locked/a.pdf", "open/b.pdf")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        good, bad = find_sources(tmp_path)
        with pytest.raises(DocumentError, match="locked: Permission denied"):
            find_sources(tmp_path / "locked")
    assert good.name == str(tmp_path / "open/b.pdf")
    with pytest.raises(DocumentError, match=r"locked: Permission denied\.\Z"):
        read_document(bad, ReadOptions())


def test_a_name_is_a_string_or_a_path():
    for make in (lambda name: find_sources(PDF, name)[0]), (lambda name: text_source("Oak.", name)):
        assert make(Path("a.txt")) == make("a.txt")
        for name in 5, b"a.txt", ["a.txt"]:
            with pytest.raises(UsageError, match="source must be a string or a path"):
                make(name)


def test_identity_is_the_path_the_given_name_or_the_content(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pdf").write_bytes(PDF)
    assert [(s.name, s.key) for s in find_sources("a.pdf")] == [("a.pdf", str(tmp_path.resolve() / "a.pdf"))]
    assert find_sources(PDF, "report")[0].key == "report"
    assert len({source.key for source in find_sources([PDF, LOCKED, PDF])}) == 2


@pytest.mark.parametrize("given", ["absent.pdf", "", "Some text\nthat is no path. " * 500])
def test_a_missing_file_is_one_short_line(given):
    with pytest.raises(DocumentError, match=r"\A.{2,80}: no such file or folder\.\Z"):
        find_sources(given)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines", [["Café prices", "A crème brûlée costs €4 – that’s fair."], ["Rent: £5", "Größe"]]
)
def test_text_files_as_people_save_them(encoding, newline, lines):
    assert texts(newline.join(lines).encode(encoding)) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Café \x1b[1;31mprices\x1b(B\x1b[m\nGröße\x1b[K",
        "\x1b]0;title\aCafé \x1b]8;;menu.txt\x1b\\prices\x1b]8;;\x1b\\\nGröße\a",
        "C\bCafé _\bprices\nGröße",
        "Café prices\r\n\fGröße\r\n\x1a",
    ],
)
def test_terminal_codes_are_left_out(text, encoding):
    assert texts(text.encode(encoding)) == ["Café prices", "Größe"]


def test_an_encoding_made_of_escapes_keeps_them():
    assert texts("東京は日本の首都です。".encode("iso2022_jp")) == ["東京は日本の首都です。"]


def test_a_password_opens_the_file_and_is_not_kept():
    document = read(LOCKED, password="sésame")
    assert texts(document.pdf) == NOTICE
    assert document.pdf == read(LOCKED, password="sésame").pdf
    assert "sésame" not in repr(ReadOptions(password="sésame"))


def test_a_file_with_only_an_owner_password_opens():
    document = read(text_pdf(NOTICE, encryption=pymupdf.PDF_ENCRYPT_AES_128, owner_pw="owner"))
    assert document.pages[0].text.splitlines() == NOTICE and b"/Encrypt" not in document.pdf


def test_rubbish_around_a_whole_pdf_is_forgiven():
    assert texts(b"\xef\xbb\xbf\r\n" + PDF + b"\0" * 3000) == NOTICE
    assert texts(PDF + b"<html><object>1 objection</object></html>\n" * 200) == NOTICE


BAD = {
    "empty.pdf": (b"", "empty"),
    "blank.txt": (b" \n\n", "empty"),
    "login.pdf": (b"\n<!DOCTYPE html><html>Sign in</html>", "HTML page, not a PDF"),
    "notes.pdf": (b"Just some words", "not a PDF"),
    "stub.pdf": (PDF[:120], "truncated"),
    "half.pdf": (text_pdf(LEFT, RIGHT, NOTICE)[:-900], "truncated"),
    "update.pdf": (PDF + b"9 0 obj\n<</Length 9000>>\nstream\n" + b"q Q " * 2000, "truncated"),
    "half.png": (encoded(picture_of())[:4000], "truncated"),
    "half.jpg": (encoded(picture_of(), "JPEG")[:9000], "truncated"),
    "locked.pdf": (LOCKED, "needs a password"),
    "program.bin": (bytes(range(256)) * 9, "not supported"),
    "files.zip": (zipped({"a.txt": "words", "b.png": encoded(picture_of())}), "not supported"),
    "broken.epub": (b"PK\3\4 and no more", "damaged"),
    "novel.fb2": (b"<FictionBook><body><p>Words</p></body></FictionBook>", "save it as PDF"),
    "vast.png": (png_claiming(13_300, 13_300), "limit of 175,000,000 pixels"),
    "vaster.png": (png_claiming(90_000, 90_000), "limit of 175,000,000 pixels"),
    "long.pdf": (pdf_of_blank_pages(MAX_PAGES + 1), "limit of 20,000 pages"),
    "long.txt": (b"a\n" * 1_100_000, "limit of 20,000 pages"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_its_name_and_the_cause(name):
    data, cause = BAD[name]
    with pytest.raises(DocumentError, match=rf"\A{name}: .*{cause}.*\Z"):
        read(data, name)


def test_a_wrong_password_is_not_repeated():
    with pytest.raises(DocumentError, match="password is wrong") as raised:
        read(LOCKED, password="hunter2")
    assert "hunter2" not in str(raised.value)


def test_a_vast_image_inside_a_pdf_is_refused_undrawn():
    document, page = scan_of(picture_of())
    for side in "Width", "Height":
        document.xref_set_key(page.get_images()[0][0], side, "60000")
    with pytest.raises(DocumentError, match="60,000 x 60,000 is over the limit"):
        read(document)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "vast.pdf").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(DocumentError, match="limit of 1,000 MB"):
        find_sources(tmp_path)[0].read()


@pytest.mark.parametrize(
    "option", [{"ocr": "yes"}, {"ocr_language": "eng --psm 0"}, {"density": 0}, {"password": 7}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        ReadOptions(**option)


def test_chosen_pages_are_read_and_reported():
    pdf, steps = text_pdf(LEFT, RIGHT, NOTICE), []
    (source,) = find_sources(pdf, "three")
    document = read_document(source, ReadOptions(), lambda *step: steps.append(step), pages=[3, 1])
    assert [(page.number, page.rows[0].text) for page in document.pages] == [(1, LEFT[0]), (3, NOTICE[0])]
    assert document.pdf == pdf and steps[-1] == ("Reading three", 2, 2)
    with pytest.raises(UsageError, match="no page 4"):
        read_document(source, ReadOptions(), pages=[4])


@pytest.mark.slow
def test_reading_again_and_again_keeps_nothing():
    document, page = new_page(600, 800)
    for y in range(40, 760, 4):
        page.draw_line((300, y), (500, y))
    write(page, LEFT * 10)
    data = document.tobytes()
    read(data)
    gc.collect()
    before = sys.getallocatedblocks()
    for _ in range(10):
        read(data)
    gc.collect()
    assert sys.getallocatedblocks() - before < 1000


def test_threads_get_what_one_thread_gets():
    def work(data):
        document = read(data)
        return document, render_page(document.pdf, 1, (200, 200)).tobytes()

    files = [text_pdf(*[LEFT, RIGHT] * 3), "\n".join(LEFT * 30).encode(), PDF] * 6
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, files)) == [work(data) for data in files[:3]] * 6
