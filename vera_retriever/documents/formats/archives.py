"""ZIP archives, which hold Office files and books, and the XML inside them."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import unquote

from vera_retriever.documents.options import (
    MAX_ARCHIVE_FILES,
    MAX_MARKUP_BYTES,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    Unreadable,
)
from vera_retriever.documents.typeset.manuscript import Picture

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

SIGNATURE = b"PK\3\4"
DAMAGED = "the file is truncated or damaged; download or save it again"
LOCKED = "it is protected by a password; save a copy without one"
SAFE_XML = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_MARKUP = (".xml", ".rels", ".xhtml", ".html", ".htm", ".fpage", ".css", ".svg")


def names_in(data: bytes) -> list[str]:
    """The files in an archive; none if `data` is not a whole one."""
    try:
        return zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(SIGNATURE) else []
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return []


@contextmanager
def unzipped(data: bytes) -> Iterator[zipfile.ZipFile]:
    """An archive that is whole and within the limits. Broken XML in it is reported as damage too."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check(archive)
            yield archive
    except zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, SyntaxError, RecursionError:
        raise Unreadable(DAMAGED) from None


def _check(archive: zipfile.ZipFile) -> None:
    files = archive.infolist()
    if len(files) > MAX_ARCHIVE_FILES:
        raise Unreadable(f"it holds more than the limit of {MAX_ARCHIVE_FILES:,} files")
    if any(file.flag_bits & 1 for file in files):
        raise Unreadable(LOCKED)
    if sum(file.file_size for file in files) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB")
    markup = (file.file_size for file in files if file.filename.lower().endswith(_MARKUP))
    _check_markup(sum(markup), MAX_MARKUP_BYTES)
    # Other programs would go on past a size that is understated; this stops there and fails the checksum.
    if archive.testzip():
        raise Unreadable(DAMAGED)


def _check_markup(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"its text unpacks to more than the limit of {limit // 10**6} MB; split it")


class Part:
    """One file of an Office package, and those that it refers to. Nothing outside the package is reached."""

    def __init__(self, archive: zipfile.ZipFile, name: str = "") -> None:
        self.archive, self.name = archive, name
        self.pictures: dict[object, Picture] = {}
        """Those made for this part so far, since a logo may stand on every page."""
        self._links: dict[str, tuple[str, str]] | None = None

    def read(self) -> bytes:
        return self.archive.read(self.name)

    def xml(self) -> Element:
        from lxml import etree

        _check_markup(self.archive.getinfo(self.name).file_size, 2 * MAX_TEXT_BYTES)
        return etree.fromstring(self.read(), etree.XMLParser(huge_tree=True, **SAFE_XML))

    def linked(self, link: str | None) -> Part | None:
        found = self._all_links().get(link or "")
        return Part(self.archive, found[1]) if found else None

    def related(self, kind: str) -> list[Part]:
        return [Part(self.archive, name) for found, name in self._all_links().values() if found == kind]

    def _all_links(self) -> dict[str, tuple[str, str]]:
        if self._links is None:
            self._links = {}
            folder, name = posixpath.split(self.name)
            names = self.archive.NameToInfo
            if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) in names:
                for link in Part(self.archive, listing).xml():
                    target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
                    target = target if target in names else unquote(target)
                    if link.get("TargetMode") != "External" and target in names:
                        self._links[link.get("Id")] = link.get("Type", "").rpartition("/")[2], target
        return self._links


def main_part(archive: zipfile.ZipFile) -> Part:
    for part in Part(archive).related("officeDocument"):
        return part
    raise Unreadable(DAMAGED)


def tag_of(element: Element) -> str:
    """Without its namespace, which differs between the two editions of the standard."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str | None:
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return value
    return None
