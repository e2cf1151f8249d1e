"""Right-to-left lines that are stored in pieces. Their order can be undone only once they are whole."""

from collections.abc import Iterator
from typing import NamedTuple

from vera_retriever.documents.pdf.stored_lines import Segment, StoredLine, Stretch, runs
from vera_retriever.documents.phrases import WIDE_GAP, Phrase

_OVERLAP, _SPACE, _APART = -0.3, 0.12, 0.5  # Ems between two pieces.


class Piece(NamedTuple):
    line: StoredLine
    glyphs: list[Segment]
    struck: list[Stretch]


def joined_phrases(stored: list[Piece], on_right_to_left_page: bool) -> Iterator[Phrase]:
    """The phrases of the stored lines on one baseline."""
    pieces = [
        Piece(line, run, struck)
        for line, glyphs, struck in stored
        for run in runs(sorted(glyphs, key=lambda glyph: glyph.start), WIDE_GAP * line.size)
    ]
    chains: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.glyphs[0].start):
        if chains and _OVERLAP < _gap(chains[-1][-1], piece) < _APART:
            if _gap(chains[-1][-1], piece) > _SPACE:
                start = piece.glyphs[0].start
                piece.glyphs.insert(0, Segment(" ", start, start))
            chains[-1].append(piece)
        else:
            chains.append([piece])
    for chain in chains:
        yield from max(chain, key=lambda piece: len(piece.glyphs)).line.phrases(
            [glyph for piece in chain for glyph in piece.glyphs],
            on_right_to_left_page,
            [stretch for piece in chain for stretch in piece.struck],
        )


def _gap(before: Piece, after: Piece) -> float:
    return (after.glyphs[0].start - before.glyphs[-1].end) / min(before.line.size, after.line.size)
