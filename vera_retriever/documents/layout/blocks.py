"""The lines of one region, grouped into paragraphs, headings and tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.layout.tables.runs import find_runs, split_twins
from vera_retriever.documents.layout.tables.table import TableRow, read_table
from vera_retriever.pages import RowKind
from vera_retriever.text.sentences import ends_sentence


class Block(NamedTuple):
    kind: RowKind
    lines: list[Line]
    rows: Sequence[TableRow] = ()
    """What a table's lines come to."""


class Body(NamedTuple):
    """A page's ordinary text."""

    size: float
    pitch: float
    """From one baseline to the next, in ems."""
    bold: bool


def group_blocks(lines: list[Line], body: Body, rulings: Rulings) -> list[Block]:
    blocks: list[Block] = []
    done = 0
    for start, end in find_runs(lines, rulings):
        blocks += _paragraphs(lines[done:start], body)
        twins = split_twins(lines[start:end])
        for table in twins:
            rows = read_table(table, rulings)
            # Headers that come again over as many columns are under the same title.
            if start == done > 0 and len(twins) == 1 and len(blocks[-1].rows[0].cells) == len(rows[0].cells):
                above = blocks.pop()
                table, rows = above.lines + table, [*above.rows, *rows]
            blocks.append(Block("table", table, rows))
        done = end
    return blocks + list(_paragraphs(lines[done:], body))


def _paragraphs(lines: list[Line], body: Body) -> Iterator[Block]:
    start = 0
    right = max([line.right for line in lines], default=0)
    for end in range(1, len(lines) + 1):
        if end == len(lines) or _starts_paragraph(lines[end - 1], lines[end], body, right):
            paragraph = lines[start:end]
            yield Block("heading" if _is_heading(paragraph, body) else "text", paragraph)
            start = end


def _starts_paragraph(above: Line, line: Line, body: Body, right: float) -> bool:
    size = max(above.size, line.size)
    pitch = (line.baseline - above.baseline) / size
    if line.left > above.right or line.right < above.left:
        return True
    if line.text[0].islower() and line.main.wraps_from in above.phrases and not line.is_list_item:
        return False
    if (
        pitch > 1.25 * body.pitch
        or abs(above.size - line.size) > (0.15 if line.main.is_exact else 0.3) * size
    ):
        return True
    closed = ends_sentence(above.text)
    stops_short = above.right < right - 6 * size
    if line.is_list_item and (closed or stops_short or len(line.phrases) > 1 or not line.text[0].isalnum()):
        return True
    if above.bold != line.bold and (closed or stops_short):
        return True
    indented = line.left > above.left + 0.7 * size and not above.is_list_item
    return closed and (indented or (stops_short and line.right > above.right + 3 * size))


def _is_heading(lines: list[Line], body: Body) -> bool:
    if len(lines) > 3:
        return False
    text = " ".join([line.text for line in lines])
    if len(text) > 160 or sum(map(str.isalpha, text)) < 2 or text[0] in "•-–":
        return False
    size = lines[0].size
    if text.endswith((".", ",", ";", "。")) and (text.count(" ") > 7 or text[-1] != "."):
        return False
    if size > (1.18 if lines[0].main.is_exact else 1.35) * body.size:
        return True
    stands_out = (all(line.bold for line in lines) and not body.bold) or (text.isupper() and len(text) > 5)
    return stands_out and size > 0.9 * body.size
