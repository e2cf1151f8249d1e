"""From a source to a document."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pymupdf

from vera_retriever.documents.engine import MUPDF_ERRORS, check_page_number, opened, page_label
from vera_retriever.documents.formats.base import File
from vera_retriever.documents.formats.pdf import checked_pdf
from vera_retriever.documents.formats.registry import load
from vera_retriever.documents.formats.text import decode_text
from vera_retriever.documents.ocr.tesseract import why_unavailable
from vera_retriever.documents.options import ReadOptions, Unreadable
from vera_retriever.documents.pdf.pages import read_pages
from vera_retriever.documents.pdf.picture_words import read_all_pictures
from vera_retriever.documents.sources import Source
from vera_retriever.documents.structure.sections import with_sections
from vera_retriever.documents.typeset.cells import with_cells
from vera_retriever.documents.typeset.composing import compose
from vera_retriever.documents.typeset.manuscript import Manuscript, Picture
from vera_retriever.documents.typeset.pages import typeset
from vera_retriever.errors import DocumentError
from vera_retriever.pages import Document
from vera_retriever.progress import Progress, silent

_log = logging.getLogger(__name__)

READER_VERSION = 2
"""Raised whenever a file reads better than before, so that indexes read their stored copies again."""


def read_document(
    source: Source,
    options: ReadOptions,
    progress: Progress = silent,
    pages: Iterable[int] | None = None,
    preview: Callable[[Document], None] | None = None,
) -> Document:
    """Read a source, or only its `pages` (from 1). Raises `DocumentError` with its name and the cause.

    `preview` is shown a long PDF's first pages while the rest are unread. They seldom change afterwards.
    """
    stage = f"Reading {source.name}"
    with _naming(source.name):
        data = source.read()
        content = (
            decode_text(data, exact=True)
            if source.is_text
            else load(File(data, source.suffix, options.password))
        )
        if not isinstance(content, bytes):
            whole = _typeset(content, source.name, options)
            read = [whole.pages[number - 1] for number in _numbers(pages, len(whole.pages))]
            progress(stage, len(read), len(read))
            return with_sections(replace(whole, pages=tuple(read)))
        with opened(content) as document:
            numbers = _numbers(pages, document.page_count)
        progress(stage, 0, len(numbers))
        whole = read_pages(
            content,
            source.name,
            numbers,
            options,
            report=lambda done: progress(stage, done, len(numbers)),
            opening=lambda first: preview(with_sections(first)) if preview else None,
        )
        return with_sections(whole)


def _typeset(content: str | Manuscript, name: str, options: ReadOptions) -> Document:
    if isinstance(content, str):
        pdf, pages = typeset(content, options.density)
        return Document(name, pdf, tuple(pages))
    pdf, pages = compose(content.blocks, options.density, read_pictures=options.ocr != "never")
    if unshown := sum(isinstance(block, Picture) and block.data is None for block in content.blocks):
        _log.warning(
            "%s: pictures that are linked or are not bitmaps were not read (%d); a PDF of it would show them",
            name,
            unshown,
        )
    return Document(name, pdf, tuple(pages), title=content.title)


def read_again(stored: Document, options: ReadOptions, progress: Progress = silent) -> Document:
    """What today's reader makes of a document's stored copy. No words are lost for want of OCR."""
    if stored.is_typeset:
        # Its rows hold offsets into a source that only they remember.
        kept = replace(stored, pages=tuple(with_cells(stored.pages)), awaits_ocr=False)
        return read_all_pictures(with_sections(kept), options.ocr_language, progress)
    try:
        fresh = read_document(Source(stored.source, stored.source, stored.pdf), options, progress)
    except DocumentError:
        return replace(with_sections(stored), awaits_ocr=why_unavailable(options.ocr_language) is not None)
    fresh = read_all_pictures(fresh, options.ocr_language, progress)
    if fresh.awaits_ocr:
        pairs = zip(fresh.pages, stored.pages, strict=True)
        pages = tuple(old if len(old.text) > len(new.text) else new for new, old in pairs)
        fresh = with_sections(replace(fresh, pages=pages))
    return replace(fresh, pdf=stored.pdf)


def skim_pdf(path: str | Path) -> list[tuple[str, str]]:
    """Each page's label and stored text, seen or not: quick, and fit only for telling which page is which."""
    with _pdf_at(path) as document:
        return [(page_label(page), page.get_text()) for page in document.pages()]


def count_pages(path: str | Path) -> int:
    """How many pages a PDF has, without reading them."""
    with _pdf_at(path) as document:
        return document.page_count


@contextmanager
def _pdf_at(path: str | Path) -> Iterator[pymupdf.Document]:
    with _naming(str(path)):
        data = Source(str(path), str(path), Path(path)).read()
        if b"%PDF-" not in data[:1024]:
            raise Unreadable("it is not a PDF")
        with opened(checked_pdf(data, password=None)) as document:
            yield document


def _numbers(pages: Iterable[int] | None, count: int) -> list[int]:
    numbers = sorted(set(range(1, count + 1) if pages is None else pages))
    for number in numbers:
        check_page_number(number, count)
    return numbers


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise DocumentError(f"{name}: {error}.") from None
    except MUPDF_ERRORS as error:
        raise DocumentError(f"{name}: the file is damaged, or is not what its name says.") from error
