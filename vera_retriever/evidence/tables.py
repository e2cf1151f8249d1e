"""The rows that a passage quotes from a table, with each value under its header."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vera_retriever.pages import Box, Cell
from vera_retriever.units.unit import Unit


@dataclass(frozen=True)
class TableCell:
    text: str
    box: Box
    page: int


@dataclass(frozen=True)
class TableRow:
    cells: tuple[TableCell, ...]
    """One for each of the table's columns, empty ones included."""
    group: str = ""
    """The label that the row stands under, such as "Current assets"."""


@dataclass(frozen=True)
class Table:
    title: str
    units: str
    """As the document words them, such as "in millions, except per share data"."""
    columns: tuple[str, ...]
    """Each column's whole header, its levels joined from the top; empty where it has none."""
    rows: tuple[TableRow, ...]

    def to_markdown(self) -> str:
        """The header and the rows, each run of rows after a line with its group."""
        lines = [_line(self.columns), _line(("---",) * len(self.columns))]
        group = ""
        for row in self.rows:
            if row.group and row.group != group:
                lines.append(_line((row.group, *[""] * (len(self.columns) - 1))))
            group = row.group
            lines.append(_line(tuple(cell.text for cell in row.cells)))
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        rows = [{"group": row.group, "cells": [cell.text for cell in row.cells]} for row in self.rows]
        return {"title": self.title, "units": self.units, "columns": list(self.columns), "rows": rows}


def _line(texts: tuple[str, ...]) -> str:
    escaped = (" ".join(text.split()).replace("\\", "\\\\").replace("|", "\\|") for text in texts)
    return f"| {' | '.join(escaped)} |"


def table_of(units: Sequence[Unit]) -> Table | None:
    """The rows among `units` under their headers; None unless they all have the same cells and headers."""
    rows = [unit for unit in units if unit.kind == "table" and not unit.introduces]
    if not rows or len({len(row.cells) for row in rows}) > 1 or not rows[0].cells:
        return None
    # The row with the most values shows best where the columns are.
    fullest = max(rows, key=lambda row: sum(bool(cell.text) for cell in row.cells))
    if len({row.header_texts for row in rows}) > 1:
        return None
    # Units that stand over the columns are given once.
    levels = [
        ["" if name.strip("()") == fullest.table_units else name for name in _names(level, fullest.cells)]
        for level in fullest.header
    ]
    columns = (
        " ".join(dict.fromkeys(filter(None, (level[n] for level in levels))))
        for n in range(len(fullest.cells))
    )
    quoted = (
        TableRow(tuple(TableCell(cell.text, cell.box, row.page) for cell in row.cells), row.group)
        for row in rows
    )
    return Table(fullest.table_title, fullest.table_units, tuple(columns), tuple(quoted))


def _names(level: Unit, cells: Sequence[Cell]) -> list[str]:
    """What one row of headers says of each column. Where its cells are not the row's, position decides."""
    if len(level.cells) != len(cells):
        labels = level.cells or [Cell(level.text, level.parts[0].box)]
        return [
            " ".join(
                label.text for label in labels if label.box.x0 < cell.box.x1 and cell.box.x0 < label.box.x1
            )
            for cell in cells
        ]
    names = [cell.text for cell in level.cells]
    for n, cell in enumerate(level.cells):
        for covered in range(n + 1, min(n + cell.columns, len(names))):
            names[covered] = cell.text
    return names
