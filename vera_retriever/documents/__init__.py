"""Files to pages and rows. Every function here may be called from any thread."""

from vera_retriever.documents.engine import highlight_pdf, keep_pages, render_page
from vera_retriever.documents.ocr.tesseract import why_unavailable
from vera_retriever.documents.options import ReadOptions
from vera_retriever.documents.pdf.picture_words import read_all_pictures
from vera_retriever.documents.reader import READER_VERSION, count_pages, read_again, read_document, skim_pdf
from vera_retriever.documents.sources import Source, find_sources, gather_sources, text_source

__all__ = [
    "READER_VERSION",
    "ReadOptions",
    "Source",
    "count_pages",
    "find_sources",
    "gather_sources",
    "highlight_pdf",
    "keep_pages",
    "read_again",
    "read_all_pictures",
    "read_document",
    "render_page",
    "skim_pdf",
    "text_source",
    "why_unavailable",
]
