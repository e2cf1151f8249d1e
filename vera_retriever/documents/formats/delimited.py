"""CSV and TSV."""

import csv
import io
import re

from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.sheets import SheetRow, sheet_blocks
from vera_retriever.documents.formats.text import TEXT, decode_text
from vera_retriever.documents.options import Unreadable, check_cell_count
from vera_retriever.documents.typeset.grids import Entry
from vera_retriever.documents.typeset.manuscript import Manuscript, one_line

_SUFFIXES = frozenset({".csv", ".tsv"})
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.I)
_SAMPLE = 20_000
_END = "\x1a"  # Decoding removes it, so only an open quotation can swallow this last line.


def read_delimited(file: File) -> Manuscript:
    import clevercsv

    text = decode_text(file.data, exact=False).replace("\0", "")  # Fixed-width exports pad with it.
    marks = [",", ";", "\t", "|"]
    if declared := _DECLARED.match(text):
        marks, text = [declared[1]], text[declared.end() :]
    elif file.suffix == ".tsv" and "\t" in text:
        marks = ["\t"]
    sample = text[: text.rfind("\n", 0, _SAMPLE)][:_SAMPLE] if len(text) > _SAMPLE else text
    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    if dialect is None:
        raise Unreadable('its separator is unclear; name it in a first line such as "sep=;"')
    rows: list[SheetRow] = []
    cells = number = 0
    lines = csv.reader(
        io.StringIO(f"{text}\n{_END}"), delimiter=dialect.delimiter or marks[0], skipinitialspace=True
    )
    try:
        for number, fields in enumerate(lines, 1):
            if fields == [_END]:
                return Manuscript(sheet_blocks(rows, None, set()))
            entries = [Entry(n, shown) for n, field in enumerate(fields) if (shown := one_line(field))]
            check_cell_count(cells := cells + len(entries))
            if entries:
                rows.append(SheetRow(number, entries, bool(rows) and rows[-1].number < number - 1))
    except csv.Error:
        number += 1
    raise Unreadable(
        f"row {number} has a quotation mark that is not closed, or a cell of over 131,072 characters"
    )


# Banks and databases export such text as ".xls" too.
DELIMITED = Format(
    _SUFFIXES, lambda file: file.suffix in {*_SUFFIXES, ".xls"} and TEXT.recognises(file), read_delimited
)
