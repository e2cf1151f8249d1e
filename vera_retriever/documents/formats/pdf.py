"""PDFs, checked for damage and decrypted."""

import re

import pymupdf

from vera_retriever.documents.engine import opened, save
from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.text import TEXT
from vera_retriever.documents.options import Unreadable, check_page_count

_PDF_OBJECT = re.compile(rb"\d\s+\d+\s+obj\b")
_DAMAGED = "the PDF is truncated or damaged; download or export it again"


def checked_pdf(data: bytes, password: str | None) -> bytes:
    try:
        with opened(data) as document:
            # MuPDF mends a download that stopped half way, and the rest of its pages would be blank.
            if document.is_repaired and (
                b"%%EOF" not in data or _PDF_OBJECT.search(data, data.rfind(b"%%EOF"))
            ):
                raise Unreadable(_DAMAGED)
            if document.needs_pass:
                if not password:
                    raise Unreadable("the PDF needs a password")
                if not document.authenticate(password):
                    raise Unreadable("the password is wrong")
            if not document.page_count:
                raise Unreadable(_DAMAGED)
            check_page_count(document.page_count)
            _check_pages_are_the_content(document)
            encrypted = document.xref_get_key(-1, "Encrypt")[0] != "null"
            return save(document) if document.is_repaired or encrypted else data
    except pymupdf.FileDataError:
        raise Unreadable(_DAMAGED) from None


def _check_pages_are_the_content(document: pymupdf.Document) -> None:
    """Two kinds of PDF have only a stand-in page, for viewers that cannot show them."""

    def entry(path: str) -> str:
        return document.xref_get_key(document.pdf_catalog(), path)[1]

    if entry("Collection") != "null" and entry("Names/EmbeddedFiles") != "null":
        raise Unreadable(
            "it is a PDF portfolio, whose pages are only a cover; extract its files and add those"
        )
    is_dynamic = entry("NeedsRendering") == "true" and entry("AcroForm/XFA") != "null"
    if is_dynamic and document.page_count == 1 and not document[0].first_widget:
        raise Unreadable(
            "it is a dynamic XFA form, which has no pages to read; print it to PDF in Adobe Reader"
        )


def _is_pdf(file: File) -> bool:
    """Readers accept some rubbish before the header, but notes about PDF may quote that header."""
    return file.data.startswith(b"%PDF-") or (
        file.suffix not in TEXT.suffixes and b"%PDF-" in file.data[:1024]
    )


PDF = Format(frozenset({".pdf"}), _is_pdf, lambda file: checked_pdf(file.data, file.password))
