"""A document as a run of blocks, with the type that each is set in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from vera_retriever.pages import Page, Row, RowKind
from vera_retriever.text.sentences import ends_sentence

SAME_SIZE = 1.06
"""Type within this ratio is of one size."""


class Style(NamedTuple):
    size: float = 0.0
    centred: bool = False
    capitals: bool = False
    bold: bool = False

    def is_larger(self, other: Style) -> bool:
        return self.size > SAME_SIZE * other.size

    def outranks(self, other: Style) -> bool:
        if self.is_larger(other) or other.is_larger(self):
            return self.size > other.size
        return (self.bold, self.centred, self.capitals) > (other.bold, other.centred, other.capitals)


@dataclass(frozen=True)
class Block:
    page: Page
    start: int
    """Its first row's position on the page."""
    rows: tuple[Row, ...]
    opens_page: bool
    line_before: str
    """The last line with words, even if it is in a margin or on the page before."""

    @property
    def kind(self) -> RowKind:
        return self.rows[0].kind

    @cached_property
    def text(self) -> str:
        return " ".join(row.text for row in self.rows)

    @property
    def is_prose(self) -> bool:
        return (
            self.kind == "text"
            and len(self.text) > 150
            and ". . ." not in self.text
            and "..." not in self.text
        )

    @property
    def is_closed(self) -> bool:
        """Whether nothing of it runs on into the next block."""
        return self.kind != "text" or len(self.rows[-1].text) < 45 or ends_sentence(self.text)

    @property
    def ends_earlier_sentence(self) -> bool:
        """In capitals, no small letter shows that a line carries a sentence on."""
        before = self.line_before
        runs_on = before.isupper() and len(before) >= 45 and not ends_sentence(before)
        return runs_on and self.rows[0].text.isupper() and (self.text.endswith(".") or len(self.text) > 120)


def blocks_of(pages: Sequence[Page]) -> list[Block]:
    """Without running headers and footers."""
    blocks, line_before = [], ""
    for page in pages:
        start, first = 0, True
        for (_, kind), group in groupby(page.rows, key=lambda row: (row.block, row.kind)):
            rows = tuple(group)
            if kind != "margin":
                blocks.append(Block(page, start, rows, first, line_before))
                first = False
            start += len(rows)
            line_before = rows[-1].text if any(map(str.isalpha, rows[-1].text)) else line_before
    return blocks


def body_style(blocks: Sequence[Block]) -> Style:
    """The type of most of the prose."""
    amounts: Counter[Style] = Counter()
    for row in (row for block in blocks if block.kind == "text" for row in block.rows):
        amounts[Style(round(row.size, 1), bold=row.bold)] += len(row.text)
    return max(amounts, key=amounts.__getitem__, default=Style())


def style_of(row: Row, text: str, body: Style) -> Style:
    """A table's rows do not know their type, so a title among them is taken to be the body's, in bold."""
    if row.span:
        return Style()
    centred = abs(row.box.x0 + row.box.x1 - 1) < 0.06 and row.box.x0 > 0.2
    size, bold = (row.size, row.bold) if row.size else (body.size, True)
    return Style(size, centred, text.isupper(), bold)
