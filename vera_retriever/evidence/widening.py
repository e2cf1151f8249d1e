"""From a passage to its whole paragraph, clause or table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from vera_retriever.evidence.passages import Passage, passage_of
from vera_retriever.text.numbering import DIVISIONS, leading_number
from vera_retriever.units.unit import Unit

LONGEST_CLAUSE = 8_000
"""In characters. A numbered section that is longer is a chapter, of which one paragraph is taken."""


def widened(passage: Passage, units: Sequence[Unit]) -> Passage:
    """`units` are those around the passage, in reading order."""
    document = next(iter(passage.boxes))[0]
    touched = [n for n, unit in enumerate(units) if unit.parts == passage.anchor]
    if not touched:  # The paper's passages are rows, which may hold several units.
        rows = {(part.page, part.box) for part in passage.anchor}
        touched = [n for n, unit in enumerate(units) if any((p.page, p.box) in rows for p in unit.parts)]
    if not touched:
        return passage
    members: set[int] = set()
    for position in {units[n].paragraph: n for n in touched}.values():
        members.update(_paragraph(units, position))
        members.update(_clause(units, position))
    whole = passage_of(document, [units[n] for n in sorted(members)], units[touched[0]], passage.score)
    return replace(whole, anchor=passage.anchor)


def _paragraph(units: Sequence[Unit], position: int) -> list[int]:
    """Rows that go on under other headers are another table."""
    own = units[position]
    members = [n for n, unit in enumerate(units) if unit.paragraph == own.paragraph]
    if own.introduces:
        return members
    others = [units[n] for n in members if units[n].header and units[n].header_texts != own.header_texts]
    foreign = {unit.parts for row in others for unit in (row, *row.header)}
    return [n for n in members if units[n].parts not in foreign]


def _clause(units: Sequence[Unit], position: int) -> range:
    """The innermost section around a sentence, if it is numbered and short."""
    section = units[position].section
    number = leading_number(section[-1]) if section and units[position].kind == "text" else None
    if number is None or number.readings[0].scheme in set(DIVISIONS) - {"article"}:
        return range(0)

    def run(positions: range) -> int:
        return len(list(takewhile(lambda n: units[n].section[: len(section)] == section, positions)))

    clause = range(position - run(range(position - 1, -1, -1)), position + run(range(position, len(units))))
    return clause if sum(len(units[n].text) for n in clause) <= LONGEST_CLAUSE else range(0)
