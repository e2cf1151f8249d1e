"""Excel 97 workbooks. LibreOffice would run their formulas; xlrd gives the stored values."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vera_retriever.documents.formats.archives import DAMAGED, LOCKED
from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.compound import COMPOUND, main_stream
from vera_retriever.documents.formats.excel.number_formats import as_shown
from vera_retriever.documents.formats.excel.views import View, visible_rows
from vera_retriever.documents.formats.sheets import sheet_blocks, sheet_heading
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.typeset.manuscript import Block, Manuscript, Picture, one_line

_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1]..(?:JFIF|Exif)", re.S)
_LOCAL_DATES = {14: "mm-dd-yy", 22: "m/d/yy h:mm"}  # As openpyxl spells them.
_WHITE = (255, 255, 255)


def read_old_workbook(data: bytes) -> Manuscript:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (
        xlrd.XLRDError,
        xlrd.compdoc.CompDocError,
        struct.error,
        LookupError,
        ValueError,
        AssertionError,
        OverflowError,
    ) as error:
        raise Unreadable(LOCKED if "encrypted" in str(error) else DAMAGED) from None
    blocks: list[Block] = []
    for sheet in book.sheets():
        view = View(
            {n + 1 for n, row in sheet.rowinfo_map.items() if row.hidden},
            {n + 1 for n, column in sheet.colinfo_map.items() if column.hidden or not column.width},
        )
        for top, bottom, left, right in sheet.merged_cells:
            view.merged[top + 1][left + 1] = bottom, right
        if not sheet.visibility and (rows := list(visible_rows(_texts(book, sheet), view))):
            blocks += sheet_blocks(rows, sheet_heading(sheet.name), set())
    return Manuscript(blocks + [Picture(None) for _ in _PICTURE.finditer(data)])


def _texts(book: Any, sheet: Any) -> Iterator[dict[int, str]]:
    for cells in sheet.get_rows():
        yield {n: one_line(_shown(book, cell)) for n, cell in enumerate(cells, 1) if cell.value != ""}


def _shown(book: Any, cell: Any) -> str:
    import xlrd
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    style, value = book.xf_list[cell.xf_index], cell.value
    if (
        not style.background.fill_pattern
        and book.colour_map.get(book.font_list[style.font_index].colour_index) == _WHITE
    ):
        return ""
    known = book.format_map.get(style.format_key)
    code = _LOCAL_DATES.get(style.format_key) or (known and known.format_str) or ""
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(value, "#N/A")
    if cell.ctype == xlrd.XL_CELL_DATE:
        with suppress(OverflowError):
            when = from_excel(value, MAC_EPOCH if book.datemode else WINDOWS_EPOCH, is_timedelta_format(code))
            return as_shown(when, code)
        code = ""
    return as_shown(bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else value, code)


def _is_old_workbook(file: File) -> bool:
    return file.data.startswith(COMPOUND) and main_stream(file.data) in ("Workbook", "Book")


OLD_EXCEL = Format(frozenset({".xls"}), _is_old_workbook, lambda file: read_old_workbook(file.data))
