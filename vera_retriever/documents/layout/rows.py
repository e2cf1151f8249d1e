"""A page's phrases as rows in reading order."""

from collections import defaultdict
from operator import attrgetter
from statistics import median

from vera_retriever.documents.layout.blocks import Block, Body, group_blocks
from vera_retriever.documents.layout.columns import link_wrapped_lines, split_columns
from vera_retriever.documents.layout.initials import join_initials
from vera_retriever.documents.layout.lines import Line, join_lines
from vera_retriever.documents.layout.tables.frames import find_framed
from vera_retriever.documents.layout.tables.regions import rejoin_headers
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.layout.tables.table import TableRow, read_table
from vera_retriever.documents.layout.tables.turned import stand_up
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, as_box, bounds, holds, upright
from vera_retriever.pages import Cell, Row
from vera_retriever.text.sentences import ends_sentence


def lay_out(
    phrases: list[Phrase], width: float, height: float, figures: list[Rect], rules: list[Rect]
) -> tuple[Row, ...]:
    """The rows of a page of `width` by `height` points. The words inside each figure make one block."""
    insets = []
    for figure in figures:
        inside = [phrase for phrase in phrases if _is_label(phrase, figure)]
        if inside:
            phrases = [phrase for phrase in phrases if not _is_label(phrase, figure)]
            insets.append(
                Block("figure", [line for block in _blocks(inside, [], []) for line in block.lines])
            )
    rows: list[Row] = []
    for number, block in enumerate(_blocks(phrases, rules, insets)):
        if block.kind == "table":
            rows += [_table_row(row, number, width, height) for row in block.rows]
        else:
            rows += [
                Row(
                    line.text,
                    as_box(line.box, width, height),
                    number,
                    block.kind,
                    size=line.size,
                    bold=line.bold,
                )
                for line in block.lines
            ]
    return tuple(rows)


def _table_row(row: TableRow, block: int, width: float, height: float) -> Row:
    cells = tuple([Cell(text, as_box(box, width, height), columns) for text, box, columns in row.cells])
    return Row(row.text, as_box(row.box, width, height), block, "table", cells=cells, is_header=row.is_header)


def _is_label(phrase: Phrase, figure: Rect) -> bool:
    """An image's bounds may reach under the prose beside it."""
    return (
        holds(figure, phrase.box)
        and figure[0] - phrase.size < phrase.box[0]
        and phrase.box[2] < figure[2] + phrase.size
    )


def _blocks(phrases: list[Phrase], rules: list[Rect], insets: list[Block]) -> list[Block]:
    """The blocks of the commonest direction, with the insets and the text of other directions among them."""
    by_turn = defaultdict(list)
    for phrase in stand_up(phrases, rules):
        by_turn[phrase.turn].append(phrase)
    turns = sorted(by_turn, key=lambda turn: -sum([len(phrase.text) for phrase in by_turn[turn]]))
    if not turns:
        return insets
    blocks, *others = (_upright_blocks(by_turn[turn], rules) for turn in turns)
    for inset in [[inset] for inset in insets] + others:
        position = _position(blocks, inset, turns[0])
        blocks[position:position] = inset
    return blocks


def _upright_blocks(phrases: list[Phrase], rules: list[Rect]) -> list[Block]:
    turn = phrases[0].turn
    if turn % 90:  # Watermarks and slanted labels.
        return [Block("text", [Line([phrase])]) for phrase in phrases]
    phrases = join_initials(sorted(phrases, key=attrgetter("baseline", "left")))
    link_wrapped_lines(phrases)
    body = _body(phrases)
    rulings = Rulings.of([upright(rule, turn) for rule in rules] if turn else rules)
    framed = list(find_framed(phrases, rulings))
    ruled = {phrase for lines in framed for line in lines for phrase in line.phrases}
    blocks = _flowing_blocks([phrase for phrase in phrases if phrase not in ruled], body, rulings)
    for lines in framed:
        table = Block("table", lines, read_table(lines, rulings))
        blocks.insert(_position(blocks, [table], turn), table)
    return blocks


def _flowing_blocks(phrases: list[Phrase], body: Body, rulings: Rulings) -> list[Block]:
    regions = split_columns(phrases, [(left, y, right, y) for y, left, right in rulings.floors])
    blocks: list[Block] = []
    for region in rejoin_headers(regions):
        first, *rest = group_blocks(join_lines(region), body, rulings)
        # A paragraph that narrows to pass a figure lies in two regions.
        if (
            blocks
            and blocks[-1].kind == first.kind == "text"
            and _runs_into(blocks[-1].lines[-1], first.lines[0], body)
        ):
            blocks[-1].lines.extend(first.lines)
        else:
            blocks.append(first)
        blocks += rest
    return blocks


def _runs_into(above: Line, line: Line, body: Body) -> bool:
    next_line = 0 < line.baseline - above.baseline < 1.25 * body.pitch * line.size
    return next_line and abs(line.left - above.left) < line.size and not ends_sentence(above.text)


def _body(phrases: list[Phrase]) -> Body:
    remaining = sum([len(phrase.text) for phrase in phrases]) / 2
    bold = sum([len(phrase.text) for phrase in phrases if phrase.bold]) > remaining
    for phrase in sorted(phrases, key=attrgetter("size")):
        remaining -= len(phrase.text)
        if remaining <= 0:
            break
    pitches = [(p.wraps_to.baseline - p.baseline) / p.size for p in phrases if p.wraps_to]
    return Body(phrase.size, median(pitches) if pitches else 1.3, bold)


def _position(blocks: list[Block], inset: list[Block], turn: int) -> int:
    """Where an inset is read: before the block under it (its caption, often), else after the one above."""
    left, top, right, _ = upright(bounds(line.box for block in inset for line in block.lines), turn)
    starts = [(block.lines[0].baseline, index, block.lines) for index, block in enumerate(blocks)]
    in_column = [
        start for start in starts if any(line.left < right and line.right > left for line in start[2])
    ]
    if not in_column:
        return len(blocks)
    after = max([index + 1 for baseline, index, _ in in_column if baseline <= top], default=0)
    before = min([index for baseline, index, _ in in_column if baseline > top], default=after)
    return min(before, after) if after else before
