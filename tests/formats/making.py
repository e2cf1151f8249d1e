"""Office files whose right reading is plain to see."""

import io
import shutil
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml

from tests.documents.making import read
from vera_retriever.documents.formats.libreoffice import convert

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:v="urn:schemas-microsoft-com:vml" '
    f'xmlns:r="{OFFICE}/relationships" xmlns:m="{OFFICE}/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
CHANGE = 'w:id="9" w:author="A" w:date="2024-01-01T00:00:00Z"'
FILTERS = {
    ".docx": "MS Word 2007 XML",
    ".xlsx": "Calc MS Excel 2007 XML",
    ".pptx": "Impress MS PowerPoint 2007 XML",
}


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def saved_as(data, suffix, target):
    return convert(data, suffix, FILTERS[suffix], target)


def rezipped(data, changes):
    """With files added, or changed by a function of their text."""
    old, output = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    files = {name: old.read(name) for name in old.namelist()}
    for name, change in changes.items():
        files[name] = change(files[name].decode()) if callable(change) else change
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in files.items():
            new.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return output.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, properties=""):
    content = "".join(item if item.startswith("<") else run(item) for item in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def word(*body, document=None):
    document = document or docx.Document()
    for node in parse_xml(f"<w:body {NAMESPACES}>{''.join(body)}</w:body>"):
        document.element.body[-1].addprevious(node)
    return saved(document)


def with_part(data, kind, content):
    """A Word file with its footnotes or comments."""
    link = f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{kind}.xml"/>'
    media = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
    override = f'<Override PartName="/word/{kind}.xml" ContentType="{media}"/>'
    changes = {
        f"word/{kind}.xml": f"<w:{kind} {NAMESPACES}>{content}</w:{kind}>",
        "word/_rels/document.xml.rels": lambda xml: xml.replace("</Rel", link + "</Rel"),
        "[Content_Types].xml": lambda xml: xml.replace("</Types", override + "</Types"),
    }
    return rezipped(data, changes)


def workbook(rows, name="Budget"):
    book = openpyxl.Workbook()
    book.active.title = name
    for row in rows:
        book.active.append(row)
    return book


def deck(*slides):
    presentation = pptx.Presentation()
    for title, words in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, words
    return presentation


def rows_of(data, name=None, **options):
    return [row for page in read(data, name, **options).pages for row in page.rows]


def lines(data, name=None):
    return [row.text for row in rows_of(data, name)]


def grid(data, name=None):
    """The headers and the body of the tables."""
    rows = [row for row in rows_of(data, name) if row.cells]
    return tuple(
        [[c.text for c in row.cells] for row in rows if row.is_header is wanted] for wanted in (True, False)
    )
