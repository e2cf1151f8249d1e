"""The rows that a passage quotes from a table, with each value under its header."""

from dataclasses import dataclass

from vera_retriever.pages import Box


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


def _line(texts: tuple[str, ...]) -> str:
    escaped = (" ".join(text.split()).replace("\\", "\\\\").replace("|", "\\|") for text in texts)
    return f"| {' | '.join(escaped)} |"
