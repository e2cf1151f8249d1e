"""A heading, and the words that cannot be one."""

import re
from dataclasses import dataclass
from typing import Literal

from vera_retriever.documents.structure.blocks import Style
from vera_retriever.pages import Row
from vera_retriever.text.labels import FIGURE_CAPTION, TABLE_CAPTION
from vera_retriever.text.numbering import ATTACHMENT, Number, leading_number

LONGEST = 240

PAGE_REFERENCE = re.compile(r"(\.{3}|\. \.|…|[^\W\d]\)?\.? )[ .]*\d{1,3}$")
SIGNATURES = re.compile(r"in witness whereof|signatures?( page)?$", re.IGNORECASE)
ASIDE = re.compile(
    r"[(\[•●○■▪☐☒☑*]|(notes?|notice|sources?|caution|warning|danger|tips?|important|or|and)(:|$)"
    r"|(by|name|title|date|attention|attn|tel|fax)(:|$)|see |and |.*(@|www\.|https?:|/s/)"
    r"|(execution|confidential)\s?(copy|version|treatment.*)?$|.*(intentionally|left) blank",
    re.IGNORECASE,
)
PERIOD = re.compile(r"(for the|as (of|at)|((fiscal )?years?|\w+ (months|weeks)|quarters?) ended)\b.*\d", re.I)


@dataclass(frozen=True)
class Heading:
    page: int
    row: int
    text: str
    """Empty for a clause that has only a number, which still ends the one before it."""
    style: Style
    number: Number | None = None
    level: int = 0
    """From 1, where an outline or Markdown says so."""
    run_in: bool = False
    opens_page: bool = False
    reach: Literal["section", "statement", "paragraph", "signatures"] = "section"
    """A `statement` is the title of one table, and `signatures` close everything before them."""


def could_head(text: str, number: Number | None) -> bool:
    if not 2 <= len(text) <= LONGEST or sum(map(str.isalpha, text)) < len(text) / 3 or text[-1] in ",;":
        return False
    if number:
        return not PAGE_REFERENCE.search(number.rest) or number.readings[0].scheme == ATTACHMENT
    caption = FIGURE_CAPTION.match(text) or TABLE_CAPTION.match(text)
    return not (caption or text[0].islower() or ASIDE.match(text) or PERIOD.match(text))


def is_contents_entry(row: Row) -> bool:
    """Whether a row is a numbered line of a table of contents."""
    number = leading_number(row.text)
    return bool(number and PAGE_REFERENCE.search(number.rest))
