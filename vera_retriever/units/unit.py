"""The smallest thing worth quoting: a sentence, a table row, or a figure with its caption and words."""

from dataclasses import dataclass
from typing import NamedTuple

from vera_retriever.pages import Box, Cell, RowKind

LONGEST = 600
"""Characters in a unit; anything longer is cut at a clause or a row."""
PICTURE = "[Picture]"
"""The text of a picture with no caption and no words."""
SHORT_TITLE = 150


class Part(NamedTuple):
    """The share of a unit that lies in one row or picture."""

    page: int
    box: Box
    own: Box
    """The stretch of the row that the unit's characters take, by proportion."""


@dataclass(frozen=True)
class Unit:
    text: str
    kind: RowKind
    parts: tuple[Part, ...]
    paragraph: int
    """Shared by the units of one paragraph or table of a document."""
    joint: str = "\n"
    """What stands between the unit before and this one."""
    heading: str = ""
    """The nearest heading: for a clause, the one that it opens with."""
    header: tuple[Unit, ...] = ()
    """For a table row, the rows that name its columns."""
    span: tuple[int, int] | None = None
    section: tuple[str, ...] = ()
    """The headings that it stands under, outer to inner."""
    introduces: bool = False
    """Whether it only names what follows: a section's heading, or a table's title, header or row group."""
    cells: tuple[Cell, ...] = ()
    group: str = ""
    """For a table row, the label that it stands under."""
    table_title: str = ""
    table_units: str = ""
    figure: str = ""
    """For a piece of a chart too long to be one unit, its caption and all its words."""

    @property
    def page(self) -> int:
        return self.parts[0].page

    @property
    def header_texts(self) -> tuple[str, ...]:
        """Alike for the rows of one table, even where each page repeats the headers."""
        return tuple(level.text for level in self.header)

    @property
    def in_context(self) -> str:
        """The text with the least that a reader needs to make sense of it."""
        if self.kind == "table":
            title = self.table_title if 0 < len(self.table_title) <= SHORT_TITLE else self.heading
            return "\n".join(filter(None, [title, *self.header_texts, self.group, self.text]))
        has_it = self.kind == "heading" or self.text.startswith(self.heading)
        return self.text if has_it else f"{self.heading}: {self.text}"
