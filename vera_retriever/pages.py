"""Boxes, rows and pages: the types that every other part shares."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

RowKind = Literal["text", "heading", "table", "figure", "margin"]


class Box(NamedTuple):
    """A rectangle in fractions of the page as displayed, from its top left corner."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return max(self.x1 - self.x0, 0.0) * max(self.y1 - self.y0, 0.0)

    def union(self, other: Box) -> Box:
        return Box(
            min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1)
        )

    def overlap(self, other: Box) -> float:
        """The area that both boxes cover."""
        return Box(
            max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1)
        ).area


@dataclass(frozen=True, slots=True)
class Cell:
    """What one row of a table holds in one column."""

    text: str
    box: Box
    """Around the words; for an empty cell, where its row and column cross."""
    columns: int = 1
    """How many columns it spans. The others that it covers follow it as empty cells."""


@dataclass(frozen=True, slots=True)
class Row:
    """One visual line of a column, or one whole row of a table."""

    text: str
    box: Box
    block: int = 0
    """Shared by the consecutive rows of one paragraph, heading, table or figure on a page."""
    kind: RowKind = "text"
    """`figure` is words inside a picture or chart; `margin` is a running header, footer or page number."""
    span: tuple[int, int] | None = None
    """For typeset text, the characters of the source that this row shows: `source[start:end]`."""
    cells: tuple[Cell, ...] = ()
    """In a table, one for each column in reading order, so that every row of the table has as many."""
    is_header: bool = False
    """Whether the row names a table's columns."""
    section: tuple[str, ...] = ()
    """The headings in force, outer to inner. A heading's own row has itself last."""
    size: float = field(default=0.0, compare=False)
    bold: bool = field(default=False, compare=False)
    """The type of a PDF's prose, its size in points, by which sections are found. Neither is stored."""


@dataclass(frozen=True, slots=True)
class Page:
    """What a person sees on a page, with its rows in reading order."""

    number: int
    """Position in the document, from 1."""
    label: str
    width: float
    height: float
    """In points, as displayed."""
    rows: tuple[Row, ...]
    pictures: tuple[Box, ...] = ()
    """Photographs, charts and diagrams. A slide or scan that is one image counts as one picture."""
    unread: tuple[Box, ...] = ()
    """Pictures whose words have not been read yet."""

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)


@dataclass(frozen=True, slots=True)
class Document:
    """A file after reading."""

    source: str
    pdf: bytes
    """Every kind of input as an unencrypted PDF, which is all that drawing its pages needs."""
    pages: tuple[Page, ...]
    awaits_ocr: bool = False
    """Whether some words were left unread because Tesseract or its language pack is missing."""
    title: str = ""

    @property
    def is_typeset(self) -> bool:
        return any(row.span for page in self.pages for row in page.rows)
