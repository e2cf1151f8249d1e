"""The boxes of a cell, or of some words of a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from vera_retriever.answering.spots import Spot
from vera_retriever.evidence.results import Evidence
from vera_retriever.pages import Box, Page, Row
from vera_retriever.text.scripts import RIGHT_TO_LEFT
from vera_retriever.units.pool import PageKey

Boxes = list[list[float]]
Pages = Mapping[PageKey, Page]

_NARROW, _WIDE = " ijlft.,;:'’()-r", "mwMW%"
_SLACK = 1.5
"""Letters' widths are estimated, so a box takes this many more on each side."""


def locate(spots: Sequence[Spot], words: str, pages: Pages) -> tuple[Evidence, Boxes]:
    """The part of the first spot's evidence that is on its page, and the boxes there."""
    first = spots[0]
    for part in parts_of(first.evidence):
        if first.cell:
            cells = (s.cell for s in spots if s.cell and s.evidence.document_id == part.document_id)
            boxes = [cell.box for cell in cells if cell.page == part.page == first.cell.page]
        else:
            page = pages.get((part.document_id, part.page))
            boxes = _in_rows(
                [row for row in page.rows if _is_in(row, part)] if page else [], first.text, words
            )
        if boxes:
            return part, [[round(float(edge), 5) for edge in box] for box in boxes]
    return first.evidence, first.evidence.boxes


def parts_of(evidence: Evidence | None) -> Iterator[Evidence]:
    while evidence is not None:
        yield evidence
        evidence = evidence.continuation


def place_of(evidence: Evidence) -> tuple[str, int, str]:
    """The same for a passage that two searches found, each with its own score."""
    return evidence.document_id, evidence.page, f"{evidence.boxes} {evidence.text}"


def is_picture(evidence: Evidence, pages: Pages) -> bool:
    """Whether its words leave out what it shows. A scan of text is not such a picture."""
    page = pages.get((evidence.document_id, evidence.page))
    if page is None or evidence.table:
        return False
    covered = any(
        Box(*box).overlap(whole) > whole.area * 0.9 for box in evidence.boxes for whole in page.pictures
    )
    return covered or any(row.kind == "figure" and _is_in(row, evidence) for row in page.rows)


def _is_in(row: Row, evidence: Evidence) -> bool:
    return any(row.box.overlap(Box(*box)) > row.box.area / 2 for box in evidence.boxes)


def _in_rows(rows: Sequence[Row], sentence: str, words: str) -> list[Box]:
    """Only letters and digits are compared, since joining rows changes spaces and hyphens."""
    places = [(n, at) for n, row in enumerate(rows) for at, c in enumerate(row.text) if c.isalnum()]
    shown, wanted = _letters("".join(row.text for row in rows)), _letters(words or sentence)
    start = shown.find(_letters(sentence))
    start = shown.find(
        wanted, max(start, 0) + (start >= 0) * len(_letters(sentence.partition(words or sentence)[0]))
    )
    if start < 0:
        return []
    taken = places[start : start + len(wanted)]
    return [
        _stretch(rows[n], [at for row, at in taken if row == n]) for n in dict.fromkeys(n for n, _ in taken)
    ]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _stretch(row: Row, characters: Sequence[int]) -> Box:
    widths = (0.55 if c in _NARROW else 1.6 if c in _WIDE else 1.3 if c.isupper() else 1.0 for c in row.text)
    edges = [0.0, *accumulate(widths)]
    first = max(edges[characters[0]] - _SLACK, 0.0) / edges[-1]
    last = min((edges[characters[-1] + 1] + _SLACK) / edges[-1], 1.0)
    if RIGHT_TO_LEFT.search(row.text):
        first, last = 1 - last, 1 - first
    box, width = row.box, row.box.x1 - row.box.x0
    if box.y1 - box.y0 > width and len(row.text) > 3:
        return box  # Written sideways or downwards.
    return box._replace(x0=box.x0 + first * width, x1=box.x0 + last * width)
