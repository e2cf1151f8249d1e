"""EPUB and XPS as PDF. MuPDF loses text without complaint, so what it makes is checked."""

import io
import re
import unicodedata
from collections import Counter

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.engine import opened, save
from vera_retriever.documents.formats.archives import unzipped
from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.options import Unreadable, check_page_count

# MuPDF ignores `hidden`, lets code run off the page, and sets cells too close to tell apart.
_STYLE = """
[hidden], template { display: none !important }
pre, pre * { white-space: pre-wrap !important }
p, li, pre { overflow-wrap: break-word !important }
td, th { padding-left: 0.6em !important; padding-right: 0.6em !important }
"""
_SUFFIXES = frozenset({".epub", ".xps", ".oxps"})
_ZIPPED_BOOK = re.compile(rb"application/epub\+zip|\.fdseq")
_LOCKS = "META-INF/encryption.xml"
_MAX_GROWTH = 4  # On a page enlarged more than this, the model could not read the words.
_MAX_LOST = 0.001  # Of all letters: a stray symbol is no reason to refuse a book.
_SPOILT = "some of its text would be lost in laying it out; save it as PDF"


def convert(data: bytes, suffix: str) -> bytes:
    _check_unlocked(data)
    with opened(data, suffix) as original:
        original.apply_css(_STYLE)
        check_page_count(original.page_count)
        texts = [_all_text(page) for page in original.pages()]
        if original.is_reflowable and any(map(_is_damaged, texts)):
            raise Unreadable("a chapter is missing or damaged")
        if not any(map(str.strip, texts)) and not any(map(_has_picture, original.pages())):
            raise Unreadable("there is nothing in it to read")
        with opened(_as_pdf(original)) as document:
            # Joined and reordered letters, as in Arabic and Hindi, come out as shapes that name no letter.
            letters = _letters(texts)
            lost = letters - _letters([_all_text(page) for page in document.pages()])
            if lost.total() > _MAX_LOST * letters.total():
                raise Unreadable(_SPOILT)
            document.subset_fonts()
            return save(document)


def _check_unlocked(data: bytes) -> None:
    with unzipped(data) as archive:
        manifest = archive.read(_LOCKS) if _LOCKS in archive.namelist() else b""
    # Unprotected books use the same file to list their scrambled fonts.
    if b"xmlenc#aes" in manifest or b"itunes.apple.com" in manifest:
        raise Unreadable("the book is protected by DRM")


def _all_text(page: pymupdf.Page) -> str:
    return page.get_text(clip=pymupdf.INFINITE_RECT(), flags=0)


def _is_damaged(text: str) -> bool:
    """Whether a page holds MuPDF's stand-in for a missing chapter, or bytes that are not text."""
    return text.startswith("ERROR: cannot") or text.count("\ufffd") > 20 + len(text) / 10


def _has_picture(page: pymupdf.Page) -> bool:
    return any("text" not in kind for kind, _ in page.get_bboxlog())


def _letters(texts: list[str]) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", "".join(texts))))


def _as_pdf(original: pymupdf.Document) -> bytes:
    """Document.convert_to_pdf would cut pages at their edges, and print warnings on standard output."""
    sheets = [_room_for(page) if original.is_reflowable else page.rect for page in original.pages()]
    output = io.BytesIO()
    with pymupdf.DocumentWriter(output) as writer:
        for page, sheet in zip(original.pages(), sheets, strict=True):
            mupdf.fz_run_page(page.this, writer.begin_page(sheet).this, mupdf.FzMatrix(), mupdf.FzCookie())
            writer.end_page()
    return output.getvalue()


def _room_for(page: pymupdf.Page) -> pymupdf.Rect:
    """The page with whatever runs past its right or bottom edge. Text pushed off the left is hidden."""
    _, _, width, height = page.rect
    words = page.get_text("words", clip=pymupdf.INFINITE_RECT(), flags=0)
    right = max([width, *(word[2] + 12 for word in words)])
    bottom = max([height, *(word[3] for word in words)])
    if right > _MAX_GROWTH * width or bottom > _MAX_GROWTH * height:
        raise Unreadable(_SPOILT)
    return pymupdf.Rect(0, 0, right, bottom)


def _is_book(file: File) -> bool:
    return file.suffix in _SUFFIXES or bool(
        file.data.startswith(b"PK\3\4") and _ZIPPED_BOOK.search(file.data)
    )


BOOK = Format(
    _SUFFIXES, _is_book, lambda file: convert(file.data, file.suffix if file.suffix in _SUFFIXES else ".zip")
)
