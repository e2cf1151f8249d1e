"""What every kind of input provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from vera_retriever.documents.typeset.manuscript import Manuscript

UNSUPPORTED = "this kind of file is not supported; save it as PDF, an image or plain text"


class File(NamedTuple):
    data: bytes
    suffix: str
    """In lower case, with its dot."""
    password: str | None = None


@dataclass(frozen=True)
class Format:
    suffixes: frozenset[str]
    """The extensions by which a folder's files are picked."""
    recognises: Callable[[File], bool]
    load: Callable[[File], bytes | str | Manuscript]
    """An unencrypted PDF to read, or text or a manuscript to typeset."""
