"""Answers from a table of words, such as a list of staff or a comparison of plans."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from vera_retriever.answering.dates import dates_in
from vera_retriever.answering.spots import Looked, Spot
from vera_retriever.answering.wording import asks_yes_or_no, leaves_out, subject
from vera_retriever.evidence.results import Evidence
from vera_retriever.text.statements import without_asides
from vera_retriever.text.words import Terms

LONGEST_ENTRY = 200

_IDLE = subject("long large big size happen mean use work get come offer include support available allow")
"""Words that ask for an entry without saying which."""
_ASKS_THING = re.compile(r"(?i)^(?!.*\b(?:who|whom|whose|when|where|why|how (?:do|does|is|are|can))\b)")
_PEOPLE = subject("name person employee staff member director officer")
_PRESENT = "supported|included|available|allowed"
_VERDICTS = {
    "Yes.": re.compile(rf"(?i)yes|true|[✓✔☑✅]|{_PRESENT}"),
    "No.": re.compile(rf"(?i)no|false|[✗✘❌]|(?:not |un)(?:{_PRESENT})"),
}


class _Entry(NamedTuple):
    key: Spot
    """The cell that the question names."""
    cell: Spot | None
    """The one in its row that is asked for, unless that is empty."""
    fit: tuple[int, ...]


def look_up_words(question: str, spots: Sequence[Spot], document: str) -> Looked | Evidence | None:
    """The entry; or its passage, if it is empty or one of several, where a reader would guess."""
    if leaves_out(question) or dates_in(question):
        return None
    cells = sorted((spot for spot in spots if spot.cell), key=lambda cell: (cell.rank, cell.row))
    rows = (list(row) for _, row in groupby(cells, lambda cell: (cell.rank, cell.row)))
    entries = [entry for row in rows for entry in _entries(question, row, subject(document))]
    if not entries:
        return None
    key, cell, fit = max(entries, key=lambda entry: entry.fit)
    rivals = {entry.cell and entry.cell.text for entry in entries if entry.fit == fit}
    if cell is None or len(rivals) > 1 or _goes_both_ways(question, key, cell, cells):
        return key.evidence
    if asks_yes_or_no(question):
        verdict = next((word for word, said in _VERDICTS.items() if said.fullmatch(cell.text.strip())), None)
        return Looked(verdict, [cell], f'It is "{cell.text}".') if verdict else None
    # A number needs its date and units, which `look_up` sees to.
    if (cell.value and cell.column) or len(cell.text) > LONGEST_ENTRY:
        return None
    return Looked(" ".join(cell.text.split()), [cell])


def _entries(question: str, row: Sequence[Spot], known: Terms) -> Iterator[_Entry]:
    """Each pair of a cell and another column that accounts for all of the question."""
    asked, table = subject(question), row[0].evidence.table
    assert table
    known = known.union(row[0].around, *(subject(cell.text) for cell in row))
    for key in row:
        if not (name := _name(key.text)) or not name <= asked:
            continue
        rest = asked - name
        for column, header in enumerate(table.columns):
            named = rest & subject(header)
            if column == key.column or not rest - named - key.column_terms - known <= _IDLE:
                continue
            is_the_only_one = column == 1 and len(table.columns) == 2 and _ASKS_THING.match(question)
            is_the_person = column == 0 and subject(header) & _PEOPLE and re.match(r"(?i)who\b", question)
            if (named and 2 * len(named) >= len(_name(header))) or is_the_only_one or is_the_person:
                cell = next((cell for cell in row if cell.column == column), None)
                yield _Entry(key, cell, (len(name | named), key.column == 0, -len(_name(header) - asked)))


def _name(text: str) -> Terms:
    return subject(without_asides(text))


def _goes_both_ways(question: str, key: Spot, cell: Spot, cells: Sequence[Spot]) -> bool:
    """Where a name stands under "Manager" too, "Who does Ann manage?" does not ask for Ann's manager."""
    name = re.escape(key.text.strip())
    is_plain = re.search(rf"(?i){name}['’]s|\b(?:of|for) {name}", question)
    return not is_plain and any(other.shares_column(cell) and other.text == key.text for other in cells)
