"""Stored text that may be wrong is checked by OCR, and never lost in silence."""

import pymupdf
import pytest

from tests.documents.making import (
    LEFT,
    NOTICE,
    map_characters,
    needs_tesseract,
    new_page,
    text_pdf,
    texts,
    write,
)
from vera_retriever.documents.spelling import is_garbled
from vera_retriever.errors import DocumentError

ODD = {
    "code": ["if (a[i] != b[i] && x <= 0) { *p++ = ~m; }", "}", "SELECT * FROM T WHERE A>=1 AND B<>2;"],
    "key": ["MQswCQYDVQQGEwJJlcnRydXN0MSIwYDVQQDExl", "BgkqhkiG9w0BQUFDBMQswCQYDVQQGl1JmFsdGlt"],
    "tickers": ["MSFT NVDA GOOGL AMZN TSLA NFLX CSCO QCOM", "SBUX PYPL MDLZ LRCX KLAC SNPS CDNS CRWD"],
}


def beside_prose(lines):
    assert is_garbled(" ".join(lines))
    document, page = new_page()
    write(page, LEFT)
    write(page, lines, y=150, fontname="cour")
    return document


def remapped(mapping):
    document = pymupdf.open(stream=text_pdf(NOTICE))
    map_characters(document, mapping)
    return document


@pytest.mark.slow
@needs_tesseract
@pytest.mark.parametrize("kind", ODD)
def test_odd_text_is_kept_exactly_unless_ocr_reads_something_else(kind, caplog):
    assert texts(beside_prose(ODD[kind])) == LEFT + ODD[kind]
    assert not caplog.text or kind == "key"  # OCR can make nothing of the key, so cannot vouch for it.


@pytest.mark.parametrize(("ocr", "reason"), [("never", "turned off"), ("auto", "install it with")])
def test_odd_text_that_cannot_be_checked_is_kept_with_a_warning(ocr, reason, caplog, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert texts(beside_prose(ODD["code"]), ocr=ocr) == LEFT + ODD["code"]
    assert "page 1 may be garbled" in caplog.text and reason in caplog.text


def test_a_page_of_garbled_text_is_refused_without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DocumentError, match=r"looks garbled.*install it with"):
        texts(remapped("1 beginbfrange <41> <7A> <0024> endbfrange"))


@needs_tesseract
def test_ocr_supplies_a_letter_with_no_mapping(caplog):
    assert texts(remapped("1 beginbfchar <75> <E001> endbfchar")) == NOTICE
    assert not caplog.text


def test_without_ocr_a_letter_with_no_mapping_is_marked(caplog):
    document = remapped("1 beginbfchar <75> <E001> endbfchar")
    assert texts(document, ocr="never") == [line.replace("u", "\ufffd") for line in NOTICE]
    assert "lack letters" in caplog.text


def test_without_ocr_a_font_with_no_mapping_gets_a_warning(caplog):
    assert texts(remapped("1 beginbfrange <21> <7A> <E021> endbfrange"), ocr="never") == []
    assert "page 1 were not read, as OCR is turned off" in caplog.text
