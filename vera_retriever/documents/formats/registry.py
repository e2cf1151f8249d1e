"""The kinds of input, and telling which one a file is."""

import re

from vera_retriever.documents.formats.base import UNSUPPORTED, File
from vera_retriever.documents.formats.books import BOOK
from vera_retriever.documents.formats.images import IMAGE
from vera_retriever.documents.formats.pdf import PDF
from vera_retriever.documents.formats.text import TEXT
from vera_retriever.documents.options import Unreadable

FORMATS = (PDF, IMAGE, BOOK, TEXT)
"""The first that recognises a file reads it."""
SUFFIXES = frozenset().union(*(kind.suffixes for kind in FORMATS))

_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|script|!--)", re.I)


def load(file: File) -> bytes | str:
    """A PDF to read, or text to typeset. The content decides, and the extension where it cannot."""
    if not file.data:
        raise Unreadable("the file is empty")
    kind = next((kind for kind in FORMATS if kind.recognises(file)), None)
    if kind not in (PDF, IMAGE) and file.suffix in PDF.suffixes | IMAGE.suffixes:
        expected = "a PDF" if file.suffix == ".pdf" else "an image"
        if _HTML.match(file.data):
            raise Unreadable(f"it is an HTML page, not {expected}; the download may have needed a login")
        raise Unreadable(f"it is not {expected}, or its start is damaged")
    if kind is None:
        raise Unreadable(UNSUPPORTED)
    return kind.load(file)
