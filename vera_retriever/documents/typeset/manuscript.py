"""What a Word file, a sheet or a web page holds, ready to be typeset."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

_UNPRINTED = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ud800-\udfff]")
_LONGEST_HEADING = 200  # Contracts give whole clauses a heading's style.


class Heading(NamedTuple):
    text: str
    level: int


class Paragraph(NamedTuple):
    text: str
    """On one line."""
    depth: int = 0
    """How many lists it is in."""
    continues: bool = False
    """Whether only a line break parts it from the paragraph before."""


class Table(NamedTuple):
    rows: list[list[str]]
    """All of one length."""
    headers: int
    spans: Mapping[tuple[int, int], int]
    """By row and column, the number of columns of each cell that has several."""
    headings: tuple[Heading, ...] = ()
    """Repeated with the headers on each further page."""


class Picture(NamedTuple):
    data: bytes | None
    """PNG or JPEG; None for one that is linked or cannot be drawn, which leaves only its description."""
    description: str = ""
    width: float = 0.0
    height: float = 0.0
    """In points."""


Block = Heading | Paragraph | Table | Picture


class Manuscript(NamedTuple):
    blocks: list[Block]
    title: str = ""


def one_line(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNPRINTED.sub("", text))
    return " ".join(text.split())


def prose(text: str, level: int = 0, depth: int = 0) -> list[Block]:
    """`text` as a heading of `level`, or else as a paragraph for each of its lines."""
    lines = list(filter(None, map(one_line, text.splitlines())))
    if lines and level and len(text.strip()) <= _LONGEST_HEADING:
        return [Heading(" ".join(lines), min(level, 6))]
    return [Paragraph(line, depth, continues=number > 0) for number, line in enumerate(lines)]


def words_of(blocks: list[Block]) -> str:
    """All but the pictures, as the text of one cell."""
    return " ".join(block.text for block in blocks if isinstance(block, Heading | Paragraph))
