import io
import re

import docx
import pytest
from docx.shared import Inches
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.documents.making import NOTICE, encoded, needs_tesseract, picture_of, read, with_pictures
from tests.formats.making import (
    CHANGE,
    NAMESPACES,
    OFFICE,
    grid,
    lines,
    needs_libreoffice,
    paragraph,
    rezipped,
    run,
    saved,
    saved_as,
    with_part,
    word,
)
from vera_retriever import VERAIndex

DELETED = f"<w:del {CHANGE}><w:r><w:delText>Secret </w:delText></w:r></w:del>"
BOX = (
    "<w:pict><v:rect style='position:absolute;margin-top:30pt;width:200pt;height:40pt'><v:textbox>"
    f"<w:txbxContent>{paragraph('In a box.')}</w:txbxContent></v:textbox></v:rect></w:pict>"
)


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def lease():
    document = docx.Document()
    document.styles.add_style("Aside", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.add_heading("Rent", 1)
    data = word(
        paragraph(
            "Rent is ",
            DELETED,
            f"<w:ins {CHANGE}>{run('900')}</w:ins>",
            " a month.",
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
        ),
        paragraph(
            run("Secret", "<w:vanish/>"),
            run("Secret", '<w:rStyle w:val="Aside"/>'),
            "Pets are allowed.",
            '<w:r><w:commentReference w:id="0"/></w:r>',
        ),
        paragraph(run("Secret", '<w:color w:val="FFFFFF"/>'), "Keys are returned.", f"<w:r>{BOX}</w:r>"),
        document=document,
    )
    separators = "".join(
        f'<w:footnote w:id="{n}" w:type="{kind}"><w:p/></w:footnote>'
        for n, kind in enumerate(["separator", "continuationSeparator"])
    )
    data = with_part(
        data, "footnotes", f'{separators}<w:footnote w:id="2">{paragraph("Water included.")}</w:footnote>'
    )
    return with_part(data, "comments", f'<w:comment w:id="0" w:author="A">{paragraph("Secret")}</w:comment>')


LEASE = [
    "# Rent",
    "Rent is 900 a month.¹",
    "¹ Water included.",
    "Pets are allowed.",
    "Keys are returned.",
    "In a box.",
]


def test_all_that_is_shown_is_read_and_nothing_else():
    assert lines(lease()) == LEASE


@needs_libreoffice
@pytest.mark.slow
@pytest.mark.parametrize("target", ["doc", "odt", "rtf"])
def test_and_so_in_the_other_formats(target):
    assert lines(saved_as(lease(), ".docx", target), f"lease.{target}") == LEASE


def test_headings_have_levels_under_the_title():
    document = docx.Document()
    for text, level in ("Lease", 0), ("Money", 1), ("Rent", 2):
        document.add_heading(text, level)
    document.add_paragraph().add_run("Late payment").bold = True
    document.add_paragraph("Pay on time", "List Bullet")
    assert lines(saved(document)) == ["# Lease", "## Money", "### Rent", "#### Late payment", "• Pay on time"]
    assert read(saved(document)).title == "Lease"


def test_clauses_have_the_numbers_that_word_shows():
    levels = [
        ("upperRoman", "Article %1", ""),
        ("decimal", "%1.%2", "<w:isLgl/>"),
        ("lowerLetter", "(%3)", ""),
    ]
    scheme = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>{more}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text, more) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for n, more in ((1, ""), (2, restart))
    )

    def clause(level, name=1, content="x", mark=""):
        return paragraph(
            content, properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{name}"/></w:numPr>{mark}'
        )

    gone = clause(1, content=DELETED, mark=f"<w:rPr><w:del {CHANGE}/></w:rPr>")
    data = word(*map(clause, (0, 1, 2, 2)), gone, *map(clause, (1, 2, 0, 1)), clause(0, 2))
    scheme = f'<w:abstractNum w:abstractNumId="0">{scheme}</w:abstractNum>'
    numbering = f"<w:numbering {NAMESPACES}>{scheme}{lists}</w:numbering>"
    labels = ["Article I", "1.1", "(a)", "(b)", "1.2", "(a)", "Article II", "2.1", "Article IX"]
    assert lines(rezipped(data, {"word/numbering.xml": numbering})) == [f"{label} x" for label in labels]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["See ", field("REF clause", "4.2"), "."], "See 4.2."),
        (["10", run("3", '<w:vertAlign w:val="superscript"/>'), run(" old", "<w:strike/>")], "10³ ~~old~~"),
        ([f"<w:sdt><w:sdtContent><w:hyperlink>{run('Ann')}</w:hyperlink></w:sdtContent></w:sdt>"], "Ann"),
        (
            [
                f"<w:moveFrom {CHANGE}>{run('Secret')}</w:moveFrom>",
                f"<w:moveTo {CHANGE}>{run('Moved')}</w:moveTo>",
            ],
            "Moved",
        ),
        (
            [
                '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>',
                "5 ",
                run("m", '<w:rFonts w:ascii="Symbol"/>'),
                "g",
            ],
            "≥5 μg",
        ),
        ([run("On black", '<w:color w:val="FFFFFF"/><w:shd w:val="clear" w:fill="000000"/>')], "On black"),
        (
            [
                f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>"
                f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>"
            ],
            "In a box.",
        ),
        (
            [
                "<m:oMath><m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num>"
                "<m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>"
            ],
            "(a+b)/2",
        ),
    ],
)
def test_what_runs_hold(runs, text):
    assert lines(word(paragraph(*runs))) == [text]


def test_a_header_is_read_once_without_its_page_number():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft of 3 May"
    document.sections[0].first_page_header.paragraphs[0].text = "Secret"
    data = rezipped(
        word(paragraph("Body."), document=document),
        {"word/header1.xml": lambda xml: xml.replace("</w:p>", field("PAGE", "7") + "</w:p>")},
    )
    assert lines(data) == ["Draft of 3 May", "Body."]


def test_merged_cells_and_a_deleted_row():
    document = docx.Document()
    rows = [
        ["Farm", "Kilos", ""],
        ["", "2023", "2024"],
        ["North", "10", ""],
        ["", "30", "40"],
        ["Secret", "1", "2"],
    ]
    table = document.add_table(5, 3)
    for first, last in ((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0)):
        table.cell(*first).merge(table.cell(*last))
    for r, row in enumerate(rows):
        for c, text in enumerate(row):
            if text:
                table.cell(r, c).text = text
    table.rows[4]._tr.get_or_add_trPr().append(docx.oxml.parse_xml(f"<w:del {NAMESPACES} {CHANGE}/>"))
    assert grid(saved(document)) == (rows[:2], [["North", "10", ""], ["North", "30", "40"]])
    assert [cell.columns for cell in read(saved(document)).pages[0].rows[0].cells] == [1, 2, 1]


def with_picture():
    document = docx.Document()
    document.add_paragraph("Before.")
    document.add_picture(io.BytesIO(encoded(picture_of())), width=Inches(4))._inline.docPr.set(
        "descr", "A notice"
    )
    document.add_paragraph("After.")
    return saved(document)


@needs_tesseract
@pytest.mark.slow
def test_a_pictures_words_are_read_in_their_place():
    assert with_pictures(read(with_picture())).pages[0].text.splitlines() == ["Before.", *NOTICE, "After."]
    assert not read(with_picture(), ocr="never").pages[0].unread


@needs_tesseract
@pytest.mark.model
def test_turning_ocr_on_reads_the_file_again():
    data = with_picture()
    with VERAIndex(attention=False) as index:
        for ocr in "never", "auto":
            index.add(data, ocr=ocr)
            assert ("quay" in index.search("When does the quay close?")[0].text) == (ocr == "auto")


def test_a_picture_that_cannot_be_drawn_is_told_of(caplog):
    data = rezipped(with_picture(), {"word/media/image1.png": b"\1\0\0\0 EMF"})
    assert lines(data, "a.docx") == ["Before.", "[Picture: A notice]", "After."]
    assert re.match(r"a.docx: pictures .* were not read \(1\)", caplog.messages[0])


def test_a_chart_gives_its_numbers():
    chart = CategoryChartData(number_format="0%")
    chart.categories = ["North", "South"]
    chart.add_series("Share", (0.25, 0.75))
    link = f'<Relationship Id="c" Type="{OFFICE}/relationships/chart" Target="chart.xml"/>'
    changes = {
        "word/chart.xml": chart.xml_bytes(XL_CHART_TYPE.PIE),
        "word/_rels/document.xml.rels": lambda xml: xml.replace("</Rel", link + "</Rel"),
    }
    data = word(paragraph('<w:r><w:drawing><chart xmlns="c" r:id="c"/></w:drawing></w:r>'))
    assert grid(rezipped(data, changes)) == ([["", "Share"]], [["North", "25%"], ["South", "75%"]])


def test_an_entity_reads_no_other_file(tmp_path):
    (tmp_path / "other").write_text("Secret")
    declaration = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]><w:document'
    data = word(paragraph("Shown.@@"))
    change = {"word/document.xml": lambda xml: xml.replace("<w:document", declaration).replace("@@", "&e;")}
    assert lines(rezipped(data, change)) == ["Shown."]
