"""The kinds of input, and telling which one a file is."""

import re

from vera_retriever.documents.formats.archives import DAMAGED, SIGNATURE
from vera_retriever.documents.formats.base import UNSUPPORTED, File
from vera_retriever.documents.formats.books import BOOK
from vera_retriever.documents.formats.delimited import DELIMITED
from vera_retriever.documents.formats.excel.old_workbook import OLD_EXCEL
from vera_retriever.documents.formats.excel.workbook import EXCEL
from vera_retriever.documents.formats.images import IMAGE
from vera_retriever.documents.formats.office import OFFICE
from vera_retriever.documents.formats.pdf import PDF
from vera_retriever.documents.formats.text import TEXT
from vera_retriever.documents.formats.web.page import WEB_PAGE
from vera_retriever.documents.formats.word.document import WORD
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.typeset.manuscript import Manuscript

FORMATS = (PDF, IMAGE, BOOK, WORD, EXCEL, OLD_EXCEL, OFFICE, WEB_PAGE, DELIMITED, TEXT)
"""The first that recognises a file reads it."""
SUFFIXES = frozenset().union(*(kind.suffixes for kind in FORMATS))

_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|script|!--)", re.I)


def load(file: File) -> bytes | str | Manuscript:
    """A PDF to read, or something to typeset. The content decides, and the extension where it cannot."""
    if not file.data:
        raise Unreadable("the file is empty")
    kind = next((kind for kind in FORMATS if kind.recognises(file)), None)
    if kind not in (PDF, IMAGE) and file.suffix in PDF.suffixes | IMAGE.suffixes:
        expected = "a PDF" if file.suffix == ".pdf" else "an image"
        if _HTML.match(file.data):
            raise Unreadable(f"it is an HTML page, not {expected}; the download may have needed a login")
        raise Unreadable(f"it is not {expected}, or its start is damaged")
    is_office = file.suffix in WORD.suffixes | EXCEL.suffixes | OLD_EXCEL.suffixes | OFFICE.suffixes
    if (
        is_office
        and kind in (None, WEB_PAGE, TEXT)
        and not (kind is WEB_PAGE and file.suffix in (".doc", ".xls"))
    ):
        if kind is WEB_PAGE:
            raise Unreadable(
                f"it is an HTML page, not a {file.suffix} file; the download may have needed a login"
            )
        if file.data.startswith(SIGNATURE):
            raise Unreadable(DAMAGED)
        raise Unreadable(f"it is not a {file.suffix} file, or its start is damaged")
    if kind is None:
        raise Unreadable(UNSUPPORTED)
    return kind.load(file)
