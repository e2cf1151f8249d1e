"""A workbook's visible sheets. Formulas give the values that were stored with them."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from vera_retriever.documents.formats.archives import (
    DAMAGED,
    SAFE_XML,
    Part,
    attribute,
    main_part,
    names_in,
    tag_of,
    unzipped,
)
from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.drawings import drawn
from vera_retriever.documents.formats.excel.number_formats import as_shown
from vera_retriever.documents.formats.excel.views import View, visible_rows
from vera_retriever.documents.formats.sheets import sheet_blocks, sheet_heading
from vera_retriever.documents.options import Unreadable, check_cell_count
from vera_retriever.documents.typeset.manuscript import Block, Manuscript, one_line

_LAST_COLUMN = 16_384
_WANTED = ("row", "col", "f", "mergeCell", "conditionalFormatting")


def read_workbook(data: bytes) -> Manuscript:
    import openpyxl

    blocks: list[Block] = []
    with unzipped(data) as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About what it would lose in saving.
        main = main_part(archive)
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            for listed in main.xml().iterfind("{*}sheets/{*}sheet"):
                name, part = listed.get("name"), main.linked(attribute(listed, "id"))
                if listed.get("state", "visible") != "visible":
                    continue
                if part is None:
                    raise Unreadable(f"the sheet {name!r} is missing; download or save the file again")
                view, head = _view(part), sheet_heading(name)
                rows = (
                    list(visible_rows(_texts(book[name], view), view))
                    if book[name] in book.worksheets
                    else []
                )
                drawings = [
                    block for each in part.related("drawing") for block in drawn(each.xml(), each, None)
                ]
                if rows or drawings:
                    blocks += sheet_blocks(rows, head, view.headers) + drawings
        except (KeyError, ValueError, TypeError, IndexError, OSError) as error:  # What openpyxl raises.
            raise Unreadable(DAMAGED) from error
    return Manuscript(blocks)


def _view(sheet: Part) -> View:
    """openpyxl leaves this out when it streams a sheet."""
    from lxml import etree
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

    view, number, cells = View(), 0, 0
    with sheet.archive.open(sheet.name) as stream:
        for _, node in etree.iterparse(stream, tag=["{*}" + tag for tag in _WANTED], **SAFE_XML):
            tag, is_hidden = tag_of(node), node.get("hidden") in ("1", "true")
            if tag == "row":
                number = int(float(node.get("r", number + 1)))
                if is_hidden or float(node.get("ht", 1)) == 0:
                    view.hidden_rows.add(number)
                check_cell_count(cells := cells + sum(1 for _ in node.iter("{*}v", "{*}is")))
                node.clear()
            elif tag == "col" and (is_hidden or float(node.get("width", 1)) == 0):
                view.hidden_columns.update(
                    range(int(node.get("min")), min(int(node.get("max")), _LAST_COLUMN) + 1)
                )
            elif tag == "f" and tag_of(cell := node.getparent()) == "c" and cell.get("r"):
                if not cell.findtext("{*}v") and cell.get("t") != "str":
                    row, column = coordinate_to_tuple(cell.get("r"))
                    view.uncalculated[row][column] = f"[not calculated: ={node.text or '…'}]"
            elif tag == "mergeCell" and all(edges := range_boundaries(node.get("ref"))):
                left, top, right, bottom = edges
                view.merged[top][left] = bottom, right
            elif tag == "conditionalFormatting":
                view.is_painted = True
    for part in sheet.related("table"):
        view.is_painted, table = True, part.xml()
        if table.get("headerRowCount") != "0":
            view.headers.add(range_boundaries(table.get("ref"))[1])
    return view


def _texts(sheet: Any, view: View) -> Iterator[dict[int, str]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state them wrongly.
    for cells in sheet.iter_rows():
        yield {
            column: one_line(unescape(_shown(cell)))
            for column, cell in enumerate(cells, 1)
            if cell.value is not None and (view.is_painted or not _is_white_on_white(cell))
        }


def _shown(cell: Any) -> str:
    return cell.value if cell.data_type == "e" else as_shown(cell.value, cell.number_format)


def _is_white_on_white(cell: Any) -> bool:
    colour = cell.font.color
    if colour is None or cell.fill.fill_type:
        return False
    return (colour.type == "theme" and colour.value == 0 and not colour.tint) or (
        colour.type == "rgb" and colour.value[2:].upper() == "FFFFFF"
    )


def _is_workbook(file: File) -> bool:
    return any(name.startswith("xl/workbook") and name.endswith(".xml") for name in names_in(file.data))


EXCEL = Format(frozenset({".xlsx", ".xlsm", ".xltx"}), _is_workbook, lambda file: read_workbook(file.data))
