"""Text with a line through it, which no longer says what it spells."""

from bisect import bisect
from collections.abc import Iterator

import numpy as np

from vera_retriever.documents.pdf.ink import Ink
from vera_retriever.documents.pdf.stored_lines import Json, StoredLine, Stretch
from vera_retriever.documents.rects import Rect

_HIGHEST, _LOWEST = 0.48, 0.16  # Ems above the baseline.
_OVERHANG = 0.6  # Ems. A table's rule or a chart's grid line runs on further than this.


class Strikes:
    """The thin, level lines of a page. MuPDF's own flag is also set by any rule that crosses text."""

    def __init__(self, blocks: list[Json]) -> None:
        rects = [block["bbox"] for block in blocks if block["type"] == 3]
        self._rules = sorted(((r[1] + r[3]) / 2, r) for r in rects if r[3] - r[1] < 2.5 < r[2] - r[0])
        self._levels = [level for level, _ in self._rules]

    def near(self, line: StoredLine) -> list[Rect]:
        """The rules that might strike out some of a line: a test that needs no characters."""
        first = bisect(self._levels, line.baseline - _HIGHEST * line.size)
        last = bisect(self._levels, line.baseline - _LOWEST * line.size, first)
        if first == last or line.turn:
            return []
        left, right = line.bbox[0] - _OVERHANG * line.size, line.bbox[2] + _OVERHANG * line.size
        return [rule for _, rule in self._rules[first:last] if left < rule[0] and rule[2] < right]


def struck_stretches(rules: list[Rect], spans: list[Json], ink: Ink) -> Iterator[Stretch]:
    """Where those of `rules` start and end that show, and run through whole characters of `spans`."""
    for x0, y0, x1, y1 in rules:
        level = (y0 + y1) / 2
        crossed = [
            character
            for span in spans
            for character in span["chars"]
            if x0 < (character["bbox"][0] + character["bbox"][2]) / 2 < x1
            and _LOWEST < (character["origin"][1] - level) / span["size"] < _HIGHEST
        ]
        if not any(character["c"].isalnum() for character in crossed):
            continue
        start, end = min(c["bbox"][0] for c in crossed), max(c["bbox"][2] for c in crossed)
        if max(abs(start - x0), abs(end - x1)) < min(0.25 * (x1 - x0), _OVERHANG * spans[0]["size"]):
            margin = 1.5 / ink.scale
            if np.median(np.ptp(ink.backdrop((x0, y0 - margin, x1, y1 + margin)), axis=0)) > 12:
                yield x0, x1
