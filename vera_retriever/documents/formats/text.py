"""Plain text and Markdown."""

import io
import re

import chardet

from vera_retriever.documents.formats.base import UNSUPPORTED, File, Format
from vera_retriever.documents.options import MAX_TEXT_BYTES, Unreadable

# As text, these would be their markup.
_MISREAD_SUFFIXES = {".fb2", ".mht", ".mhtml", ".fodt", ".fods", ".fodp"}
# What a terminal obeys and does not show: colours, titles and links, overstriking, the bell and Ctrl-Z.
_TERMINAL_CODES = re.compile(
    r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[ -/]*[0-~])|.?\x08|[\a\x1a]"
)


def decode_text(data: bytes, exact: bool) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise Unreadable(f"the text is over the limit of {MAX_TEXT_BYTES // 10**6} MB; split it")
    if exact:
        text = data.decode()
    else:
        # Terminal codes mislead the guess, but in UTF-16 and ISO-2022 the same bytes spell letters.
        encoding, shown = _encoding(data), re.sub(_TERMINAL_CODES.pattern.encode(), b"", data)
        if shown != data and not (encoding or "").upper().startswith(("UTF", "ISO-2022")):
            encoding = _encoding(shown)
        if encoding is None:
            raise Unreadable(UNSUPPORTED)
        # With universal newlines, so that spans index what Path.read_text returns.
        text = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()
        text = _TERMINAL_CODES.sub("", text)
    if not text.strip():
        raise Unreadable("the text is empty")
    return text


def _encoding(data: bytes) -> str | None:
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) or 1)
    return found["encoding"]


def _may_be_text(file: File) -> bool:
    containers = b"PK\3\4", b"{\\rtf", b"\xd0\xcf\x11\xe0"
    return file.suffix not in _MISREAD_SUFFIXES and not file.data.startswith(containers)


TEXT = Format(
    frozenset({".txt", ".text", ".md", ".markdown", ".rst"}),
    _may_be_text,
    lambda file: decode_text(file.data, exact=False),
)
