"""What a table's rows need in order to be read alone: its title, units, headers and row groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from textwrap import shorten

from vera_retriever.pages import Box
from vera_retriever.text.labels import COMPANY, TABLE_CAPTION, comparable, plain, units_in, without_units
from vera_retriever.text.sentences import ends_sentence
from vera_retriever.units.paragraphs import AMOUNT, Paragraph
from vera_retriever.units.unit import Unit

LABEL_REACH = 0.07
"""How far above a table its loose column labels may stand, as a share of the page."""
CAPTION_REACH = 0.04
LONGEST_TITLE = 300
INDENT = 0.004
LOOKS_BACK = 8
"""Units before a table in which its title and units are sought."""

_LEADS_IN = re.compile(r"\b(tables?|follow(s|ing)|below)\b|[:：]$", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]{1,40}\)")
_TOTAL = re.compile(r"(sub-?)?total\b|net cash\b|summe\b|gesamt|合计|合計", re.IGNORECASE)
_BALANCE = re.compile(r"(opening |beginning )?balances?\b.{0,30}\b(19|20)\d\d", re.IGNORECASE)
_PER_SHARE = re.compile(r"\bper (?:\w+ )?share\b", re.IGNORECASE)
_CENTS = re.compile(r"\d\.\d\d\W*$")
_YEAR = re.compile(r"(FY ?)?(19|20)\d\d")


def describe_table(
    rows: list[Unit],
    table: Paragraph,
    before: Sequence[Unit],
    after: Paragraph | None,
    running: Sequence[str],
) -> list[Unit]:
    """`rows`, each with what it needs. `before` and `after` are what stands around the table.

    `running` is its page's running header, which may give the units.
    """
    flagged = {(page, row.box) for page, row in table.places if row.is_header}
    heads = [(row.page, row.parts[0].box) in flagged for row in rows]
    preface = len(list(takewhile(lambda n: _is_preface(rows, heads, n), range(min(len(rows) - 1, 4)))))
    heads = [False] * preface + _all_headers(rows[preface:], heads[preface:])
    near = before[-LOOKS_BACK:]
    above = list(takewhile(lambda unit: unit.kind != "table" and rows[0].page - unit.page <= 1, near[::-1]))
    earlier = None if any(heads) or preface else _interrupted(rows, near)
    if earlier:
        header, title, units = earlier.header, earlier.table_title, earlier.table_units
    else:
        header = () if any(heads) else _labels_above(rows[0], above)
        previous = near[-len(above) - 1] if len(above) < len(near) else None
        title = _own_title(rows[:preface]) or _caption(rows, above, previous, after)
        title = title or _lead_in(above[len(header) :], rows[0].heading)
        top = [
            row for n, row in enumerate(rows[:8]) if n < preface or heads[n] or not AMOUNT.search(row.text)
        ]
        units = _units([*header, *top], above, rows[0].section) or next(
            filter(None, map(units_in, running)), ""
        )
        if previous and not above and not title and _is_next_panel(previous, rows[0]):
            title, units = previous.table_title, units or previous.table_units
    described: list[Unit] = []
    groups = _Groups()
    for n, row in enumerate(rows):
        row = replace(row, table_title=title, table_units=units)
        if heads[n]:
            row = replace(row, introduces=not all(heads[preface:]))
            groups = _Groups()
            header = (*header, row) if n and heads[n - 1] else (row,)
        elif n < preface or (row.cells and not any(cell.text for cell in row.cells)):
            row = replace(row, introduces=True)
        else:
            is_label = _is_label(row) and n + 1 < len(rows)
            row = replace(row, header=header, group=groups.of(row, is_label), introduces=is_label)
        described.append(row)
    return described


def _is_preface(rows: Sequence[Unit], heads: Sequence[bool], n: int) -> bool:
    """Whether a row above the headers is the table's title, its company or its units."""
    text = without_units(rows[n].text)
    if sum(bool(cell.text) for cell in rows[n].cells) > 1 or rows[n].span:
        return False
    is_title = comparable(text) in comparable(rows[n].heading) or TABLE_CAPTION.match(text)
    return bool(is_title or COMPANY.match(text)) or (not heads[n] and any(heads[n:5]))


def _all_headers(rows: Sequence[Unit], heads: list[bool]) -> list[bool]:
    """With a row of years under the marked ones. Rows stored without cells go by where amounts start."""
    if not rows[0].cells:
        first_amount = next((n for n, row in enumerate(rows) if AMOUNT.search(row.text)), len(rows))
        count = min(first_amount, 3) if first_amount < min(len(rows), 6) else 1
        return [n < count for n in range(len(rows))]
    for n in range(1, min(len(rows) - 1, 4)):
        values = [cell.text for cell in rows[n].cells[1:] if cell.text]
        years = len(values) > 1 and all(map(_YEAR.fullmatch, values))
        heads[n] |= heads[n - 1] and years and AMOUNT.search(rows[n + 1].text) is not None
    return heads


def _interrupted(rows: Sequence[Unit], near: Sequence[Unit]) -> Unit | None:
    """The last row of the table that these go on with, after a few lines that were read as text."""
    for unit in reversed(near):
        if unit.kind == "table":
            mine, theirs = (next((r for r in side if not _is_label(r)), side[0]) for side in (rows, [unit]))
            aligned = abs(mine.parts[0].box.x1 - theirs.parts[0].box.x1) < 0.02
            fits = aligned and len(mine.cells) == len(theirs.cells) > 1 and rows[0].page - unit.page <= 1
            return unit if fits and unit.header and not unit.span else None
        if (
            len(unit.text) > 200
            or unit.text.endswith(".")
            or units_in(unit.text)
            or TABLE_CAPTION.match(unit.text)
        ):
            break
    return None


def _is_next_panel(previous: Unit, first: Unit) -> bool:
    """One sentence often announces two tables, such as one for each year."""
    follows = previous.kind == "table" and first.page - previous.page <= 1 and not first.span
    return follows and previous.section == first.section and not _is_caption(previous.table_title)


def _labels_above(first: Unit, above: Sequence[Unit]) -> tuple[Unit, ...]:
    """Headers that line up with no column may have been left outside the table, as loose labels."""
    if first.span or not AMOUNT.search(first.text):
        return ()
    top = first.parts[0].box

    def is_label(unit: Unit) -> bool:
        box = unit.parts[0].box
        over = 0 < top.y0 - box.y0 < LABEL_REACH and box.x0 < top.x1 and box.x1 > top.x0
        names_table = TABLE_CAPTION.match(unit.text) or plain(unit.text) == unit.heading
        return (
            over
            and unit.page == first.page
            and len(unit.parts) == 1
            and not (names_table or ends_sentence(unit.text))
        )

    return tuple(takewhile(is_label, above))[::-1]


def _own_title(preface: Sequence[Unit]) -> str:
    lines = (without_units(row.text) for row in preface)
    return plain(" ".join(line for line in lines if not COMPANY.match(line)))


def _caption(
    rows: Sequence[Unit], above: Sequence[Unit], previous: Unit | None, after: Paragraph | None
) -> str:
    """ "Table 2: …", over the table or under it. One between two tables belongs to the nearer."""
    nearest = list(dict.fromkeys(unit.paragraph for unit in above))[:2]
    paragraphs = ([unit for unit in above[::-1] if unit.paragraph == number] for number in nearest)
    over = next((units for units in paragraphs if units[0].joint == "\n" and _is_caption(units[0].text)), [])
    text = " ".join(unit.text for unit in over)
    if after and after.places[0].page == rows[-1].page and _is_caption(after.text):
        claimed = (
            over
            and previous
            and previous.page == over[0].page
            and _gap(previous.parts[0].box, over[0].parts[0].box)
            < _gap(over[-1].parts[-1].box, rows[0].parts[0].box)
        )
        if (claimed or not over) and _gap(rows[-1].parts[0].box, after.places[0].row.box) < CAPTION_REACH:
            text = after.text
    return plain(shorten(text, LONGEST_TITLE, placeholder="…"))


def _lead_in(above: Sequence[Unit], heading: str) -> str:
    """A heading right above the table, or the sentence that announces it."""
    above = [unit for unit in above if _REMARK.sub("", without_units(unit.text)).strip()]
    if above and (above[0].introduces or above[0].kind == "heading"):
        text, heading = without_units(above[0].text), without_units(heading)
        return plain(heading if heading and _overlap(comparable(heading), comparable(text)) else text)
    sentences = (unit.text for unit in above[:3] if unit.paragraph == above[0].paragraph)
    return plain(without_units(next(filter(_LEADS_IN.search, sentences), "")))


def _overlap(one: str, other: str) -> bool:
    return one in other or one.endswith(other)


def _is_caption(text: str) -> bool:
    """Unlike "Table 2 shows", which is a sentence."""
    found = TABLE_CAPTION.match(plain(text))
    return found is not None and not plain(text)[found.end() :].lstrip("0123456789.-– ")[:1].islower()


def _gap(upper: Box, lower: Box) -> float:
    return abs(lower.y0 - upper.y1)


def _units(top: Sequence[Unit], above: Sequence[Unit], section: Sequence[str]) -> str:
    """The nearest statement of them: in the table's head, just above it, or under a heading in force."""
    texts = [text for row in top for text in (row.text, *(cell.text for cell in row.cells))]
    named = dict.fromkeys(filter(None, (units_in(cell.text) for row in top for cell in row.cells[1:])))
    if len(named) > 1:
        return ""  # They differ by column, and each header has its own.
    texts += [unit.text for unit in above[:3] if unit.section == tuple(section) or unit.introduces]
    return next(filter(None, map(units_in, [*texts, *section[::-1]])), "")


def _is_label(row: Unit) -> bool:
    """Whether a row has words in one cell alone, as "Current assets:" does."""
    filled = [n for n, cell in enumerate(row.cells) if cell.text]
    if len(row.cells) < 2 or len(filled) != 1 or not any(map(str.isalpha, row.text)):
        return False
    return len(row.text) <= 200 and (filled[0] == 0 or row.cells[filled[0]].columns > 1)


@dataclass
class _Group:
    label: str
    left: float
    indented: bool | None = None
    """Whether its rows stand further in than its label; unknown before the first of them."""


class _Groups:
    """The labels in force down a table. One ends at its total, at an outdent, or at the next of its rank."""

    def __init__(self) -> None:
        self._open: list[_Group] = []
        self._since = ""

    def of(self, row: Unit, is_label: bool) -> str:
        """Movements between two dated balances have no other sign of their period."""
        if row.cells and _BALANCE.match(row.cells[0].text):
            self._since = f"After {row.cells[0].text}"
            if self._open and self._open[-1].indented is not None:
                self._open.pop()
            return self._labels(row, is_label)
        return " > ".join(filter(None, [self._since, self._labels(row, is_label)]))

    def _labels(self, row: Unit, is_label: bool) -> str:
        left = row.parts[0].box.x0
        is_total = not is_label and _TOTAL.match(row.text.lstrip("| *")) is not None
        while self._open and not is_total and self._ends(self._open[-1], row, left, is_label):
            self._open.pop()
        if self._open and self._open[-1].indented is None:
            self._open[-1].indented = left > self._open[-1].left + INDENT
        if is_total:
            return self._total(row)
        path = " > ".join(group.label for group in self._open)
        if is_label and (label := plain(without_units(next(cell.text for cell in row.cells if cell.text)))):
            self._open.append(_Group(label, left))
        return path

    def _ends(self, group: _Group, row: Unit, left: float, is_label: bool) -> bool:
        if group.indented is not None and group.label.count("(") > group.label.count(")"):
            return True  # It was the first line of one row's label.
        if left > group.left + INDENT:
            return False
        # A few capitals are a name, such as "EMEA".
        outranks = group.label.isupper() and len(group.label) > 4 and not row.text.isupper()
        if is_label:
            return not outranks
        if _PER_SHARE.search(group.label) and _CENTS.search(row.text):
            return False  # Their sum is set further out, under the name of a line that is in millions.
        return bool(group.indented) and not outranks

    def _total(self, row: Unit) -> str:
        """A total names what it adds up, so it needs a group only if it is bare or repeats the label."""
        words = comparable(_TOTAL.sub("", row.cells[0].text if row.cells else row.text))
        labels = [comparable(group.label) for group in self._open]
        named = [
            n for n, label in enumerate(labels) if label[-12:] in words and not (words in label != words)
        ]
        if words.startswith("current") and labels and not any("current" in label for label in labels):
            return " > ".join(group.label for group in self._open)  # The rest of the group follows it.
        depth = named[0] if named else max(len(self._open) - 1, 0)
        path = " > ".join(group.label for group in self._open[: depth + 1]) if named or not words else ""
        del self._open[depth:]
        return path
