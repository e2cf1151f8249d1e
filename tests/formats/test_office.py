"""What goes through LibreOffice, and what no kind of file may do."""

import io
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import docx
import psutil
import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.comments import Comment
from pptx.util import Inches

from tests.documents.making import encoded, picture_of, read
from tests.documents.test_converted import epub
from tests.formats.making import (
    OFFICE,
    deck,
    lines,
    needs_libreoffice,
    paragraph,
    rezipped,
    saved,
    saved_as,
    word,
    workbook,
)
from vera_retriever.errors import DocumentError

SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [
        *((n, n) for n in ("office", "text", "table")),
        ("draw", "drawing"),
        ("m", "manifest"),
        ("svg", "svg-compatible"),
    ]
)


def opendocument(kind, body, secrets=""):
    media = f"application/vnd.oasis.opendocument.{kind}"
    entries = "".join(
        f'<m:file-entry m:full-path="{path}" m:media-type="{its}">{secrets}</m:file-entry>'
        for path, its in (("/", media), ("content.xml", "text/xml"))
    )
    files = {
        "mimetype": media,
        "META-INF/manifest.xml": f"<m:manifest {SPACES}>{entries}</m:manifest>",
        "content.xml": f'<office:document-content {SPACES} xmlns:xlink="http://www.w3.org/1999/xlink" '
        'xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2">'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
    }
    return rezipped(b"PK\5\6" + bytes(18), files)


def slides():
    presentation = deck(("Harvest", "Plums rose"), ("Secret", "Secret"), ("Staff", "Six pickers"))
    first, hidden, _ = presentation.slides
    hidden._element.set("show", "0")
    first.notes_slide.notes_text_frame.text = "Secret"
    for left, is_hidden in (1, "1"), (30, "0"):
        box = first.shapes.add_textbox(Inches(left), Inches(5), Inches(3), Inches(1))
        box.text = "Secret"
        box._element.nvSpPr.cNvPr.set("hidden", is_hidden)
    return saved(presentation)


@needs_libreoffice
@pytest.mark.slow
def test_slides_are_drawn_side_by_side_without_what_is_hidden():
    def pages(target):
        data = slides() if target == "pptx" else saved_as(slides(), ".pptx", target)
        return [page.text.replace("• ", "").splitlines() for page in read(data).pages]

    with ThreadPoolExecutor(3) as pool:
        assert (
            list(pool.map(pages, ["pptx", "ppt", "odp"]))
            == [[["Harvest", "Plums rose"], ["Staff", "Six pickers"]]] * 3
        )


@needs_libreoffice
@pytest.mark.slow
@pytest.mark.parametrize("target", ["xls", "ods"])
def test_other_workbooks_read_as_the_new_kind_does(target):
    book = workbook(
        [["Item", "Secret", "Cost", "Paid"], ["Ink", 0, 0.25, 45356], ["Secret"], [None, 0, 0.5, True]]
    )
    sheet = book.active
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    sheet["C2"].number_format, sheet["D2"].number_format = "0%", "d mmm yyyy"
    sheet["D4"].number_format = '"TRUE";"TRUE";"FALSE"'
    sheet["A1"].comment = Comment("Secret", "A")
    sheet.merge_cells("A2:A4")
    book.create_sheet("Secret").append(["Secret"])
    book["Secret"].sheet_state = "hidden"
    assert lines(saved_as(saved(book), ".xlsx", target)) == [
        *("## Sheet: Budget", "| Item | Cost | Paid |  |"),
        *("| Ink | 25% | 5 Mar 2024 | Row 2 |", "| Ink | 0.5 | TRUE | Row 4 |"),
    ]


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.requestline)

    requests = []
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


def linking(kind, url, path):
    """A file that shows one word, and links to a server and to another file."""
    picture = (
        f'<draw:frame svg:width="3cm" svg:height="3cm"><draw:image xlink:href="{url}/a.png"/></draw:frame>'
    )
    if kind == "html":
        return f"Shown<link rel=stylesheet href={url}/a.css><img src={url}/a.png><iframe src={path}>".encode()
    if kind == "rtf":
        fields = f'INCLUDEPICTURE "{url}/a.png" \\\\d', f'INCLUDETEXT "{path}"'
        return (
            "{\\rtf1 Shown" + "".join(f"{{\\field{{\\*\\fldinst {f}}}{{\\fldrslt}}}}" for f in fields) + "}"
        ).encode()
    if kind == "odt":
        sections = "".join(
            f'<text:section text:name="{n}"><text:section-source xlink:href="{link}"/>'
            "<text:p/></text:section>"
            for n, link in enumerate([f"{url}/a.txt", path])
        )
        hidden = '<text:section text:name="h" text:display="none"><text:p>Secret</text:p></text:section>'
        hidden += '<text:p>Secret<text:hidden-paragraph text:condition="1" text:is-hidden="true"/></text:p>'
        frame = picture.replace("draw:image", "draw:floating-frame")
        return opendocument("text", f"<text:p>Shown{picture}{frame}</text:p>{sections}{hidden}")
    if kind == "ods":
        formula = f'of:=RAND()&amp;WEBSERVICE("{url}/a")'
        cell = f"<table:table-cell table:formula='{formula}' office:value-type='string'>"
        source = (
            f'<table:table-source xlink:href="{url}/a.csv" table:filter-name="Text - txt - csv (StarCalc)"/>'
        )
        row = f"<table:table-row>{cell}<text:p>Shown</text:p></table:table-cell></table:table-row>"
        return opendocument(
            "spreadsheet",
            f'<table:table table:name="A">{source}<table:shapes>{picture}</table:shapes>{row}</table:table>',
        )
    image = io.BytesIO(encoded(picture_of()))
    if kind == "docx":
        document = docx.Document()
        document.add_paragraph("Shown").add_run().add_picture(image)
        part, links = "word/document.xml", "word/_rels/document.xml.rels"
    else:
        document = deck(("Shown", ""))
        document.slides[0].shapes.add_picture(image, 0, Inches(4))
        part, links = "ppt/slides/slide1.xml", "ppt/slides/_rels/slide1.xml.rels"
    target = f'Target="{url}/a.png" TargetMode="External"'
    link = f'<Relationship Id="x" Type="{OFFICE}/relationships/image" {target}/>'
    changes = {
        part: lambda xml: re.sub('r:embed="[^"]*"', 'r:link="x"', xml),
        links: lambda xml: xml.replace("</Rel", link + "</Rel"),
    }
    return rezipped(saved(document), changes)


@needs_libreoffice
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["html", "docx", "pptx", "rtf", "odt", "ods"])
def test_nothing_is_fetched_or_recalculated(kind, server, tmp_path):
    url, requests = server
    (tmp_path / "other.txt").write_text("Secret")
    text = " ".join(lines(linking(kind, url, (tmp_path / "other.txt").as_uri()), f"a.{kind}"))
    assert requests == []
    assert "Shown" in text and "Secret" not in text


def test_libreoffice_is_named_when_it_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("vera_retriever.documents.formats.libreoffice._ELSEWHERE", ())
    with pytest.raises(DocumentError, match=r"a.pptx: it needs LibreOffice.*install it with: \w+"):
        read(slides(), "a.pptx")


@needs_libreoffice
@pytest.mark.slow
def test_libreoffice_is_stopped_at_the_time_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("vera_retriever.documents.formats.libreoffice.TIME_LIMIT", 0.2)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(DocumentError, match="took over the limit"):
        read(slides())
    ours = [p for p in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(p.info["cmdline"] or ())]
    assert psutil.wait_procs(ours, timeout=0.3)[1] == [] and not any(tmp_path.iterdir())


def encrypted(data):
    OOXMLFile(io.BytesIO(data)).encrypt("sesame", output := io.BytesIO())
    return output.getvalue()


LETTER = word(paragraph("Dear Ann."))
BOOK = saved(workbook([["A", 1]]))
BAD = {
    "half.docx": (LETTER[:9000], "truncated or damaged"),
    "half.xlsx": (BOOK[:2000], "truncated or damaged"),
    "half.pptx": (slides()[:9000], "truncated or damaged"),
    "half.rtf": (b"{\\rtf1 Dear", "truncated or damaged"),
    "half.doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(900), "truncated or damaged"),
    "broken.docx": (rezipped(LETTER, {"word/document.xml": "<w:document"}), "damaged"),
    "broken.xlsx": (rezipped(BOOK, {"xl/worksheets/sheet1.xml": lambda xml: xml[:-30]}), "damaged"),
    "blank.docx": (word(), "nothing in it"),
    "blank.html": (b"<script>write()</script>", "nothing in it"),
    "login.xlsx": (b"<!DOCTYPE html><p>Sign in", "HTML page, not a .xlsx file"),
    "notes.docx": (b"Just words", "not a .docx file"),
    "locked.odt": (opendocument("text", "", "<m:encryption-data/>"), "protected by a password"),
    "locked.docx": (encrypted(LETTER), "protected by a password"),
    "open.csv": (b'a,b\n1,"x\n2,y\n3,z\n', "quotation mark"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_its_name_and_the_cause(name):
    data, cause = BAD[name]
    with pytest.raises(DocumentError, match=rf"\A{name}: .*{cause}.*\Z"):
        read(data, name)


@pytest.mark.parametrize(
    "data", [LETTER, BOOK, slides(), epub("<p>A</p>"), opendocument("text", "")], ids=range(5)
)
@pytest.mark.parametrize(("name", "size"), [("big.xml", 300_000_000), ("big.png", 2_100_000_000)])
def test_an_archive_that_unpacks_too_far_is_refused_unopened(data, name, size):
    with zipfile.ZipFile(output := io.BytesIO(data), "a") as archive:
        archive.writestr(name, "")
        archive.getinfo(name).file_size = size
    with pytest.raises(DocumentError, match="unpacks to more than the limit"):
        read(output.getvalue())


def test_a_sparse_sheet_past_the_limit_is_refused():
    book = workbook([[f"Column {n}" for n in range(2000)], *([n, n] for n in range(2000))])
    with pytest.raises(DocumentError, match="limit of 3,000,000 cells"):
        read(saved(book))
