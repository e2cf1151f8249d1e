"""The container of old Office files, and of new ones that are encrypted."""

import io
import struct

from vera_retriever.documents.formats.archives import DAMAGED, LOCKED
from vera_retriever.documents.options import Unreadable

COMPOUND = b"\xd0\xcf\x11\xe0"
_MAIN_STREAMS = ("WordDocument", "Workbook", "Book", "PowerPoint Document")


def main_stream(data: bytes) -> str:
    """The name that tells which program wrote the file; empty if it is none of ours."""
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(data)) as compound:
            name = next(filter(compound.exists, _MAIN_STREAMS), "")
            content = compound.openstream(name).read() if name else b""
            is_encrypted_text = name == "WordDocument" and content[11] & 1
            if (
                is_encrypted_text
                or compound.exists("EncryptedPackage")
                or compound.exists("EncryptedSummary")
            ):
                raise Unreadable(LOCKED)
            if len(content) < compound.get_size(name) if name else compound.parsing_issues:
                raise Unreadable(DAMAGED)
            return name
    except OSError, ValueError, IndexError, struct.error:
        raise Unreadable(DAMAGED) from None
