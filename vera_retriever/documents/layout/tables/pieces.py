"""What one line holds of one cell: a number with its signs, or a run of words."""

import re
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile

import regex

from vera_retriever.documents.layout.lines import Line
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.phrases import MARKER, NUMBER, Phrase
from vera_retriever.documents.rects import Rect, bounds, upright
from vera_retriever.text.raised import RAISED
from vera_retriever.text.scripts import RIGHT_TO_LEFT

_NOTE = rf"(?:[\s,]*(?:\(\w\)|[*†‡{RAISED}]))"
_NOTES = re.compile(_NOTE + "+")
_NOTED = re.compile(rf"(?<=[\d)%]){_NOTE}+$")
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹]\s?\(?|\(")
_CLOSER = re.compile(r"[)%\s]+|pts?|bps|[x×]")
_RANGE = re.compile(r"\d ?[-–] [$€£¥₹]?\d")
# A space also parts thousands (1 234,5), a fraction from its whole, and a telephone number.
_BETWEEN_AMOUNTS = regex.compile(
    r"(?<=[\d)%—–-]) (?=[$€£¥₹](?:\s*[\d(—–-]|$))|(?<=\d[.,]\d+[)%]?) (?=-?\d)|(?<=\d\)) (?=\(?\d)"
    r"|(?<=\d) (?=-?\d{1,2}[.,]\d)"
)
_DATE = re.compile(
    r"(19|20)\d\d([-–/]\d{2,4}){0,2}\W*[A-Za-z]?|\d\d?([./-])\d\d?\3\d{2,4}|\d\d?/\d{2,4}|[1-4][QH]\d*"
)
_THOUSANDS = re.compile(r"\W*000s?\W*")
_MARKS = frozenset(["✓", "✔", "√", "✗", "✘", "-", "–", "—", "−", "--", "†", "‡", "#"])
_NARROW = frozenset(" .,:;()[]-'’/!fijlrtI")


@dataclass(slots=True, eq=False)
class Piece:
    text: str
    box: Rect
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    turn: int
    first: int = 0
    last: int = 0
    """The columns that it covers."""
    is_value: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_value = is_value(self.text)

    @classmethod
    def of(cls, phrases: list[Phrase]) -> Piece:
        line = Line(phrases)
        return cls(
            line.text, line.box, line.left, line.right, line.baseline, line.size, line.bold, line.main.turn
        )

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        """Halfway up the letters."""
        return self.baseline - 0.3 * self.size

    def spaces(self) -> dict[int, float]:
        """About where each space is, by its index in the text: the words' own places are not kept."""
        ends = list(
            accumulate(0.55 if letter in _NARROW else 1.2 if letter.isupper() else 1 for letter in self.text)
        )
        unit = (self.right - self.left) / ends[-1]
        return {
            at: self.left + (ends[at] - 0.27) * unit for at, letter in enumerate(self.text) if letter == " "
        }

    def cut(self, indexes: list[int]) -> list[Piece]:
        """The parts between the spaces at `indexes`."""
        if not indexes:
            return [self]
        spaces, half = self.spaces(), 0.2 * self.size
        parts = []
        for start, end in zip([-1, *indexes], [*indexes, None], strict=True):
            left = self.left if start < 0 else spaces[start] + half
            right = max(left, self.right if end is None else spaces[end] - half)
            parts.append(self.part(self.text[start + 1 : end], left, right))
        return parts

    def part(self, text: str, left: float, right: float) -> Piece:
        _, top, _, bottom = upright(self.box, self.turn)
        box = upright((left, top, right, bottom), -self.turn % 360)
        return replace(self, text=text, box=box, left=left, right=right)


def is_value(text: str) -> bool:
    """Whether a cell holds an amount or a mark in place of one. A date may as well name a column."""
    if text in _MARKS:
        return True
    text = _NOTED.sub("", text) if text[-1] not in "0123456789" else text
    if not NUMBER.fullmatch(text) or _DATE.fullmatch(text) or _THOUSANDS.fullmatch(text):
        return False
    return any(letter.isdecimal() or letter in "-–—Nn" for letter in text)


def text_of(pieces: list[Piece]) -> str:
    return " ".join([piece.text for piece in pieces])


def box_of(pieces: list[Piece]) -> Rect:
    return bounds([piece.box for piece in pieces])


def pieces_of(line: Line, rulings: Rulings) -> list[Piece]:
    """From left to right, with each sign, bullet and footnote mark joined to what it belongs to."""
    groups = [[line.phrases[0]]]
    for phrase in line.phrases[1:]:
        walls = rulings.walls_between(
            groups[-1][-1].right - 1, phrase.left + 1, phrase.baseline - 0.3 * phrase.size
        )
        if not walls and _are_one(groups[-1], phrase):
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    pieces: list[Piece] = []
    wholes = (piece for group in groups for piece in _without_leader(Piece.of(group)))
    for piece in (part for whole in wholes for part in _parts(whole, rulings)):
        if pieces and _is_sign_of(pieces[-1], piece, rulings):
            sign = pieces.pop()
            piece = replace(piece, text=text_of([sign, piece]), box=box_of([sign, piece]), left=sign.left)
        pieces.append(piece)
    return pieces


def _without_leader(piece: Piece) -> list[Piece]:
    """A label and the numbers that dots led to: the dots are gone, so it is far too wide for its text."""
    letter = 0.58 * piece.size
    if piece.right - piece.left < letter * (1.25 * len(piece.text) + 4):
        return [piece]
    words = piece.text.split(" ")
    count = len(list(takewhile(NUMBER.fullmatch, reversed(words[1:]))))
    if not count or RIGHT_TO_LEFT.search(piece.text):
        return [piece]
    label, numbers = " ".join(words[:-count]), " ".join(words[-count:])
    return [
        piece.part(label, piece.left, piece.left + letter * len(label)),
        piece.part(numbers, piece.right - letter * len(numbers), piece.right),
    ]


def _parts(piece: Piece, rulings: Rulings) -> list[Piece]:
    """Cut at walls and between amounts, where cells stood too close to be read apart."""
    if " " not in piece.text or RIGHT_TO_LEFT.search(piece.text):
        return [piece]
    walls = rulings.walls_between(piece.left + piece.size / 2, piece.right - piece.size / 2, piece.y)
    cuts = {space_near(piece, x, x, 0.8) for x in walls} - {0}
    if NUMBER.fullmatch(piece.text) and not _RANGE.search(piece.text):
        cuts.update(found.start() for found in _BETWEEN_AMOUNTS.finditer(piece.text))
    return piece.cut(sorted(cuts))


def _is_sign_of(sign: Piece, number: Piece, rulings: Rulings) -> bool:
    if not _CURRENCY.fullmatch(sign.text) or not NUMBER.fullmatch(_NOTED.sub("", number.text)):
        return False
    return not _CURRENCY.fullmatch(number.text) and not rulings.walls_between(
        sign.right, number.left, number.y
    )


def space_near(piece: Piece, left: float, right: float, ems: float) -> int:
    """The index of the space nearest to the stretch from `left` to `right`, or 0 if none is near."""
    distances = ((max(left - x, x - right), at) for at, x in piece.spaces().items())
    distance, index = min(distances, default=(0, 0))
    return index if distance < ems * piece.size else 0


def _are_one(group: list[Phrase], phrase: Phrase) -> bool:
    before = group[-1]
    size = max(before.size, phrase.size)
    gap = (phrase.left - max([member.right for member in group])) / size
    if _CURRENCY.fullmatch(phrase.text):
        return False
    if gap < 0.3 and not (before.is_number and phrase.is_number and gap > 0.12):
        return True
    if _CLOSER.fullmatch(phrase.text):
        return before.is_number and not _DATE.fullmatch(before.text) and gap < 1.5
    raised = phrase.size < 0.85 * before.size and phrase.baseline < before.baseline - 0.15 * size
    if raised and len(phrase.text) < 12 and phrase.text not in _MARKS:
        return gap < 1.5
    if _NOTES.fullmatch(phrase.text):
        return gap < (0.9 if phrase.is_number else 1.5)
    is_bullet = len(group) == 1 and MARKER.fullmatch(before.text) and before.text not in _MARKS | {"%"}
    return bool(is_bullet) and not phrase.is_number and len(phrase.text) > 2 and gap < 2
