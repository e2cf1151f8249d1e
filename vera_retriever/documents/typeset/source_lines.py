"""Plain text and Markdown as paragraphs, headings and table rows."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from vera_retriever.pages import RowKind
from vera_retriever.text.sentences import ends_clause

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_CONTENT = re.compile(r"[^\s\ufeff\u200b\0](?:.*[^\s\ufeff\u200b\0])?")
_MARKDOWN_HEADING = re.compile(r"#{1,6}\s")
_LIST_ITEM = re.compile(r"[-*+•>]\s")


class SourceLine(NamedTuple):
    """One line of the source, without the space around it."""

    start: int
    end: int
    kind: RowKind
    after_blank: bool


def source_lines(text: str) -> Iterator[SourceLine]:
    spans = [found.span() for line in _LINE.finditer(text) if (found := _CONTENT.search(text, *line.span()))]
    lines = ["", *(text[start:end] for start, end in spans), ""]
    breaks = (_BREAK.findall(text, before[1], after[0]) for before, after in itertools.pairwise(spans))
    blank_before = [False, *(len(found) > 1 for found in breaks), True]
    for index, (start, end) in enumerate(spans):
        above = "" if blank_before[index] else lines[index]
        below = "" if blank_before[index + 1] else lines[index + 2]
        yield SourceLine(start, end, _kind(above, lines[index + 1], below), blank_before[index])


def _kind(above: str, line: str, below: str) -> RowKind:
    if _MARKDOWN_HEADING.match(line):
        return "heading"
    if _has_cells(line) and (_has_cells(above) or _has_cells(below)):
        return "table"
    # The last line of a hard-wrapped paragraph is short too, but it does not stand alone.
    alone = (not above or ends_clause(above) or _has_cells(above)) and not below[:1].islower()
    short = len(line) <= 80 and len(line.split()) <= 10 and any(map(str.isalpha, line))
    return "heading" if alone and short and not ends_clause(line) and not _LIST_ITEM.match(line) else "text"


def _has_cells(line: str) -> bool:
    return "|" in line or "\t" in line
