"""Slides, and the old and OpenDocument formats, through LibreOffice.

Slides are drawn. Texts and sheets become Word and Excel files, since a drawing of them would show tracked
deletions and cut rows at the page's edge.
"""

from typing import NamedTuple

from vera_retriever.documents.formats.archives import DAMAGED, LOCKED, SIGNATURE, names_in, unzipped
from vera_retriever.documents.formats.base import UNSUPPORTED, File, Format
from vera_retriever.documents.formats.compound import COMPOUND, main_stream
from vera_retriever.documents.formats.excel.workbook import read_workbook
from vera_retriever.documents.formats.libreoffice import convert
from vera_retriever.documents.formats.pdf import checked_pdf
from vera_retriever.documents.formats.unlinking import self_contained
from vera_retriever.documents.formats.word.document import read_word
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.typeset.manuscript import Manuscript


class _Route(NamedTuple):
    suffix: str
    import_filter: str
    """Named, so that LibreOffice cannot take a damaged file for plain text."""
    target: str


_RTF = _Route(".rtf", "Rich Text Format", "docx")
_BY_STREAM = {
    "WordDocument": _Route(".doc", "MS Word 97", "docx"),
    "PowerPoint Document": _Route(".ppt", "MS PowerPoint 97", "pdf"),
}
_BY_PART = {
    "ppt/presentation.xml": _Route(".pptx", "Impress MS PowerPoint 2007 XML", "pdf"),
}
_BY_TYPE = {
    b"text": _Route(".odt", "writer8", "docx"),
    b"spreadsheet": _Route(".ods", "calc8", "xlsx"),
    b"presentation": _Route(".odp", "impress8", "pdf"),
}


def _load(file: File) -> bytes | Manuscript:
    data = file.data
    if data.startswith(b"{\\rtf"):
        if b"}" not in data.rstrip(b"\0\x1a\r\n ")[-1:]:
            raise Unreadable(DAMAGED)
        route = _RTF
    else:
        route = _compound_route(data) if data.startswith(COMPOUND) else _archive_route(data)
    if data.startswith(SIGNATURE):
        data = self_contained(data)
    converted = convert(data, *route)
    if route.target == "pdf":
        return checked_pdf(converted, password=None)
    return read_word(converted) if route.target == "docx" else read_workbook(converted)


def _compound_route(data: bytes) -> _Route:
    if route := _BY_STREAM.get(main_stream(data)):
        return route
    raise Unreadable(UNSUPPORTED)


def _archive_route(data: bytes) -> _Route:
    with unzipped(data) as archive:
        names = archive.namelist()
        for name in _BY_PART.keys() & names:
            return _BY_PART[name]
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise Unreadable(LOCKED)
        kind = archive.read("mimetype").strip().removeprefix(b"application/vnd.oasis.opendocument.")
        if route := _BY_TYPE.get(kind.removesuffix(b"-template")):
            return route
    raise Unreadable(UNSUPPORTED)


def _is_office(file: File) -> bool:
    return file.data.startswith((COMPOUND, b"{\\rtf")) or any(
        name in _BY_PART or name == "mimetype" for name in names_in(file.data)
    )


OFFICE = Format(frozenset(".pptx .pptm .ppsx .ppt .pps .odp .doc .rtf .odt .ods".split()), _is_office, _load)
