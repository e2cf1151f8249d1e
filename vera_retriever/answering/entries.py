"""Answers from a table of words, such as a list of staff or a comparison of plans."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from vera_retriever.answering.dates import dates_in
from vera_retriever.answering.locating import Pages
from vera_retriever.answering.spots import Looked, Spot
from vera_retriever.answering.wording import asks_yes_or_no, leaves_out, subject
from vera_retriever.evidence.results import Evidence
from vera_retriever.text.statements import without_asides
from vera_retriever.text.words import Terms

LONGEST_ENTRY, LONGEST_FIELD = 200, 60
"""Characters. A row of short fields is a record, whose columns a reader mixes up."""

_IDLE = subject("long large big size happen mean use work get come")
"""Words that ask for an entry without saying which."""
_HAVING = subject("offer include support available allow")
_PLAIN_HEADER = subject("name date value specification description detail meaning definition function")
_PEOPLE = subject("name person employee staff member director officer")
_PLACES = subject("place location office city country address room site")
_ASKS_AMOUNT = re.compile(r"(?i)\bhow (?:many|much|long|large|big)\b|\bwhat size\b")
_ASKS_NO_ENTRY = re.compile(r"(?i)\bwhy\b|\b(?:how|who|whom) (?:do|does|did|can)\b|\bhow (?:is|are)\b")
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


def look_up_words(
    question: str, spots: Sequence[Spot], document: str, pages: Pages
) -> Looked | Evidence | None:
    """The entry; or the passage, where a row is named and a reader would only guess at the rest."""
    cells = sorted((spot for spot in spots if spot.cell), key=lambda cell: cell.row_key)
    rows = [list(row) for _, row in groupby(cells, lambda cell: cell.row_key)]
    asked, known = subject(question), subject(document) | _IDLE
    known |= _HAVING if asks_yes_or_no(question) else frozenset()
    keyed = [(key, row) for row in rows for key in row if _is_named(key, question, asked)]
    is_plain = not (leaves_out(question) or dates_in(question) or _ASKS_NO_ENTRY.search(question))
    entries = [
        entry for key, row in keyed if is_plain for entry in _entries(question, asked, key, row, known)
    ]
    if not entries:
        return next((key.evidence for key, row in keyed if key.rank == 0 and _is_a_record(row)), None)
    key, cell, fit = max(entries, key=lambda entry: entry.fit)
    rivals = {entry.cell and entry.cell.text for entry in entries if entry.fit == fit}
    if cell is None or len(rivals | _in_other_rows(key, cell, pages)) > 1:
        return key.evidence
    # A number needs its date and units, which `look_up` sees to.
    if (cell.value and cell.column) or len(cell.text) > LONGEST_ENTRY:
        return None
    return _as_answer(question, cell) or key.evidence


def _is_named(cell: Spot, question: str, asked: Terms) -> bool:
    name = subject(without_asides(cell.text))
    has_its_signs = all(signed in question for signed in re.findall(r"\w[#+]+", cell.text))  # C++ is not C.
    return bool(name) and name <= asked and has_its_signs


def _is_a_record(row: Sequence[Spot]) -> bool:
    worded = [cell for cell in row[1:] if not cell.value]
    return len(worded) >= max(2, len(row) / 2) and all(len(cell.text) <= LONGEST_FIELD for cell in row)


def _entries(question: str, asked: Terms, key: Spot, row: Sequence[Spot], known: Terms) -> Iterator[_Entry]:
    """One for each other column that accounts for the rest of the question."""
    assert key.evidence.table
    columns, name = key.evidence.table.columns, subject(key.text)
    known = known.union(key.around, key.column_terms, *(subject(cell.text) for cell in row))
    # Ann may stand under "Manager" in rows that are about others, and a port under "From" or "To".
    is_the_subject = key.column == 0 or (key.column == 1 and bool(row[0].amounts))
    owners = re.findall(r"(\w+)['’]s\b|\bof (?=[A-Z])(\w+)", question)
    is_owner = any(word in key.text for word in map("".join, owners))
    if len(owners) > 1 or (is_owner and not is_the_subject):
        return
    for column, header in enumerate(map(subject, columns)):
        named = header & asked - name
        may_be_asked = is_the_subject or (column == 0 and key.column_terms)
        if column == key.column or not may_be_asked or not asked - named <= known:
            continue
        if (named and header - _PLAIN_HEADER <= asked) or _is_implied(question, header, column, len(columns)):
            cell = next((cell for cell in row if cell.column == column), None)
            yield _Entry(key, cell, (len(name & asked | named), is_the_subject))


def _is_implied(question: str, header: Terms, column: int, columns: int) -> bool:
    """Whether the question's first word asks for this column."""
    match question.split()[0].lower():
        case "who":
            return column == 0 and bool(header & _PEOPLE)
        case "where":
            return bool(header) and header <= _PLACES
        case "when":
            return False
    return (column, columns) == (1, 2) and header <= _PLAIN_HEADER


def _in_other_rows(key: Spot, cell: Spot, pages: Pages) -> set[str]:
    """A long table may have the key again, on a page that was searched and is not quoted."""
    assert key.evidence.table
    width, document = len(key.evidence.table.columns), key.evidence.document_id
    rows = (row.cells for (its, _), page in pages.items() if its == document for row in page.rows)
    return {row[cell.column].text for row in rows if len(row) == width and row[key.column].text == key.text}


def _as_answer(question: str, cell: Spot) -> Looked | None:
    """If the cell is the kind of thing that is asked for."""
    text = " ".join(cell.text.split())
    verdict = next((word for word, said in _VERDICTS.items() if said.fullmatch(text)), None)
    if asks_yes_or_no(question):
        return Looked(verdict, [cell], f'It is "{text}".') if verdict else None
    if _ASKS_AMOUNT.search(question):
        fits = cell.column > 0 and bool(cell.amounts or text.lower() == "unlimited")
    elif re.match(r"(?i)when\b", question):
        fits = cell.column > 0 and bool(cell.amounts)
    else:
        fits = bool(cell.column_terms & _PLACES or not re.match(r"(?i)where\b", question))
    return Looked(text, [cell]) if fits else None
