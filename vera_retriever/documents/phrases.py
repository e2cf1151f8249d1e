"""The unit of layout: a run of words with no wide gap in it, from a text layer or from OCR."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from vera_retriever.documents.rects import Rect
from vera_retriever.text.raised import RAISED
from vera_retriever.text.scripts import RIGHT_TO_LEFT, TAKES_NO_SPACE

WIDE_GAP = 0.9
"""In ems. A wider gap may lie between two cells or two columns."""
ASCENT, DESCENT = 0.8, 0.22

NUMBER = re.compile(
    rf"[-–—−+±~<>(\[$€£¥₹%)\]*†{RAISED}\s\d.,:/]+(?:[a-zA-Z]{{1,2}}|bps|pts)?\)?|N/?[AM]|n/?[am]"
)
MARKER = regex.compile(r"[^\w\s$€£¥(\[\"'“‘]|o|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{1,4})[.)]|\[\d{1,3}\]")
"""A bullet, or the number of a list item."""


@dataclass(slots=True, eq=False)
class Phrase:
    text: str
    box: Rect
    """On the page as displayed. The next three are measured with the page turned to make the text upright."""
    left: float
    right: float
    baseline: float
    size: float
    turn: int = 0
    """Degrees clockwise from upright."""
    bold: bool = False
    is_exact: bool = True
    """False from OCR, where the size is an estimate."""
    wraps_from: Phrase | None = None
    wraps_to: Phrase | None = None
    """The lines before and after, where a sentence runs on from one to the next."""
    in_sidebar: bool = False

    @property
    def top(self) -> float:
        return self.baseline - ASCENT * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + DESCENT * self.size

    @property
    def is_number(self) -> bool:
        return NUMBER.fullmatch(self.text) is not None

    @property
    def is_prose(self) -> bool:
        """Long enough for a line of a column, which few cells and labels are."""
        if self.right - self.left < 8 * self.size or self.is_number:
            return False
        spaces = 2 if self.right - self.left > 11 * self.size else 3
        return self.text.count(" ") >= spaces or TAKES_NO_SPACE.search(self.text) is not None

    @property
    def is_vertical_writing(self) -> bool:
        return self.turn == 90 and TAKES_NO_SPACE.search(self.text) is not None

    def shares_line(self, other: Phrase) -> bool:
        drop = self.baseline - other.baseline
        reach = 0.35 * min(self.size, other.size)
        # Text of two sizes may share its middle rather than its baseline.
        return abs(drop) < reach or abs(drop - 0.3 * (self.size - other.size)) < reach


def reads_right_to_left(phrases: Sequence[Phrase]) -> bool:
    return is_mostly_right_to_left("".join([phrase.text for phrase in phrases]))


def is_mostly_right_to_left(text: str) -> bool:
    letters = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return letters > 0 and 2 * letters > sum(map(str.isalpha, text))
