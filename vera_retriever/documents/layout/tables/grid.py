"""A table's lines with their columns and rules, which its header and its body are both read from."""

from dataclasses import dataclass, field

from vera_retriever.documents.layout.tables.columns import Column
from vera_retriever.documents.layout.tables.pieces import Piece
from vera_retriever.documents.layout.tables.rulings import Rule, Rulings

Pieces = list[Piece]


@dataclass(slots=True)
class Entry:
    """The pieces of one row, by the column at which their cell starts."""

    cells: dict[int, Pieces]
    repeated: dict[int, Pieces] = field(default_factory=dict)
    """Labels merged over several rows."""


@dataclass(slots=True)
class Grid:
    columns: list[Column]
    rulings: Rulings
    is_walled: bool
    """Whether rules part its columns too."""

    def under(self, floor: Rule) -> set[int]:
        """The columns that a floor runs along."""
        return {
            index
            for index, (left, right, _) in enumerate(self.columns)
            if min(right, floor.end) - max(left, floor.start) >= 0.6 * (right - left)
        }

    def ruled(self, above: Pieces, below: Pieces) -> set[int]:
        """The columns in which a floor parts two lines."""
        floors = self.rulings.floors_between(level_of(above), level_of(below))
        return set().union(*map(self.under, floors))


def level_of(line: Pieces) -> float:
    return sum([piece.y for piece in line]) / len(line)


def columns_of(line: Pieces) -> set[int]:
    return {piece.first for piece in line}


def has_values(line: Pieces) -> bool:
    """A number in the first column is a label."""
    return any(piece.is_value and piece.first for piece in line)


def has_label(line: Pieces) -> bool:
    return line[0].first == 0


def is_bold(line: Pieces) -> bool:
    return all(piece.bold for piece in line)


def starts_afresh(piece: Piece) -> bool:
    text = piece.text
    if text[0] in "([" and text[1:2].isupper() and text[-1] not in ")]":  # "(Loss) gain on sales"
        return True
    return not text[0].islower() and text[0] not in "(&["
