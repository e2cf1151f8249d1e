"""Shaded panels, whose lines are no part of the lines level with them."""

from statistics import median

from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Nearby, Rect, holds


def mark_sidebars(phrases: Nearby[Phrase], boxes: list[Rect]) -> None:
    for box in boxes:
        if box[3] - box[1] > max(box[2] - box[0], 80):
            inside = [phrase for phrase in phrases(box) if holds(box, phrase.box)]
            if len(inside) >= 5 and _has_sections(inside):
                for phrase in inside:
                    phrase.in_sidebar = True


def _has_sections(phrases: list[Phrase]) -> bool:
    """A table's shaded column has one heading at most, or holds numbers."""
    size = median(phrase.size for phrase in phrases)
    headings = sum(phrase.size > 1.1 * size for phrase in phrases)
    return headings > 1 and sum(phrase.is_number for phrase in phrases) < len(phrases) / 3
