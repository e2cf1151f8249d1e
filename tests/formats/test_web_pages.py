import base64

import pytest

from tests.documents.making import encoded, picture_of, read
from tests.formats.making import grid, lines


def shown(html):
    return lines(html.encode(), "page.html")


def test_headings_lists_and_lines():
    html = """<title>Orchard</title><h1>Our <i>orchard</i></h1><p>Plums &amp;
    pears<br>and qu<b>in</b>ce<sup>2</sup><div><b>Picking</b></div>
    <ol start=3><li><p>Climb<ul><li>slowly</ul><li>Pick</ol>
    <pre>a\n  b</pre><input type=checkbox checked> Ripe <s>9</s><input type=hidden value=Secret>"""
    assert shown(html) == [
        *(
            "# Our orchard",
            "Plums & pears",
            "and quince²",
            "## Picking",
            "3. Climb",
            "• slowly",
            "4. Pick",
            "a",
            "b",
            "☑ Ripe ~~9~~",
        ),
    ]
    assert read(html.encode(), "page.html").title == "Orchard"


STYLE = """<style>.a, #b > i {display:none} .c {display:none} p.c.d {display:block}
.e {display:none !important}
@media print {.f {display:none}} .g {display:none} @media (min-width:768px) {.g {display:block}}
p::before, p:unknown {display:none} .dark {background:#003}</style>"""


@pytest.mark.parametrize(
    "html",
    [
        *(f"<{tag}>Secret</{tag}>" for tag in ("script", "template", "noscript", "del", "dialog", "iframe")),
        *(f"<p {how}>Secret</p>" for how in ("hidden", "class=a", "class=c", "class=e style=display:block")),
        *(
            f'<div style="{css}"><b>Secret</b></div>'
            for css in (
                *(
                    "DISPLAY : None",
                    "visibility:hidden",
                    "opacity:0",
                    "font-size:0",
                    "color:#FFF",
                    "color:transparent",
                ),
                *("position:absolute;left:-9999px", "height:0;overflow:hidden", "color:red;background:#f00"),
            )
        ),
        "<!-- Secret -->",
        "<p id=b><i>Secret</i></p>",
        "<font color=white>Secret</font>",
        "<table><tr hidden><td>Secret<td>1<tr><td class=a>Secret</table>",
    ],
)
def test_what_a_browser_hides_is_left_out(html):
    assert shown(f"{STYLE}<p>Shown.</p>{html}") == ["Shown."]


@pytest.mark.parametrize(
    "html",
    [
        *(f'<p class="{names}">Shown.' for names in ("c d", "f", "g")),
        '<div class=dark><p style="color:white">Shown.',
        '<link rel=stylesheet href=a.css><p style="color:white">Shown.',
        '<div style="font-size:0"><p style="font-size:12px">Shown.',
        "<font>" * 3000 + "Shown.",
    ],
    ids=range(7),
)
def test_and_what_it_shows_is_kept(html):
    assert shown(STYLE + html) == ["Shown."]


def test_a_filings_table_loses_its_spacers_and_keeps_its_signs():
    html = """<table><tr><td><td colspan=7>Year ended<tr><td><td colspan=3>2024<td><td colspan=3>2023
    <tr><td>Interest<td>$<td>31<td><td><td>$<td>(22<td>)
    <tr><td>Tax<td><td>5<td>%<td><td colspan=2>7<td></table>"""
    headers = [["", "Year ended", ""], ["", "2024", "2023"]]
    assert grid(html.encode(), "a.htm") == (headers, [["Interest", "$31", "$(22)"], ["Tax", "5%", "7"]])


def test_a_label_over_rows_is_in_each():
    html = "<table><tr><th>Farm<th>10<tr><th rowspan=2>North<td>1<tr><td>2<tr><th>South<td>3</table>"
    assert grid(html.encode(), "export.xls") == (
        [["Farm", "10"]],
        [["North", "1"], ["North", "2"], ["South", "3"]],
    )


def test_a_table_that_only_lays_out_the_page_is_read_as_its_contents():
    html = "<table><tr><td>Menu<td><h2>News</h2>It rained.<table><tr><td>a<td>1<tr><td>b<td>2</table></table>"
    assert shown(html) == ["Menu", "## News", "It rained.", "| a | 1 |", "| b | 2 |"]


def test_a_picture_inside_the_page_is_drawn():
    html = f'<p>A.<img src="data:image/png;base64,{base64.b64encode(encoded(picture_of())).decode()}">'
    assert len(read(html.encode(), "a.html").pages[0].unread) == 1


def test_xhtml_closes_its_own_tags():
    assert lines(b'<html><head><script src="a.js"/></head><body>Shown.</body></html>', "a.xhtml") == [
        "Shown."
    ]


def test_a_text_file_of_markup_stays_as_written():
    assert lines(b"<html><p>Words</p></html>", "notes.txt") == ["<html><p>Words</p></html>"]


def test_lists_made_of_tables_or_numbered_by_hand():
    html = "<table><tr><td>(a)<td>Plums</table><ol style=list-style:none><li>1.1 Pears</ol><ul><li></ul>Figs"
    assert shown(html) == ["(a) Plums", "1.1 Pears", "Figs"]
