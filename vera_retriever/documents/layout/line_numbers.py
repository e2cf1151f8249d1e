"""The numbers down the margin of a pleading or a manuscript, which are no part of the lines they count."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from vera_retriever.documents.phrases import MARKER, Phrase
from vera_retriever.text.sentences import ends_sentence

_FEWEST = {1: 8, 2: 5, 5: 3, 10: 3}
"""For each step that lines are counted in, how many numbers show that they count."""


def without_line_numbers(phrases: list[Phrase]) -> list[Phrase]:
    dropped: set[Phrase] = set()
    for column in _columns(
        [phrase for phrase in phrases if phrase.text.isdecimal() and len(phrase.text) < 6]
    ):
        if _counts_up(column) and _counts_lines(column, phrases):
            dropped.update(column)
    return [phrase for phrase in phrases if phrase not in dropped] if dropped else phrases


def _columns(numbers: list[Phrase]) -> Iterator[list[Phrase]]:
    """The outermost numbers on either side that stand one under another, from the top."""
    columns: list[list[Phrase]] = []
    for number in sorted(numbers, key=attrgetter("turn", "left")):
        if columns and number.turn == columns[-1][-1].turn and number.left < columns[-1][-1].right:
            columns[-1].append(number)
        else:
            columns.append([number])
    columns = [column for column in columns if len(column) >= 3]
    for column in columns[:1] + columns[1:][-1:]:
        yield sorted(column, key=attrgetter("baseline"))


def _counts_up(column: list[Phrase]) -> bool:
    """OCR misses a few, and the page's own number may stand among them."""
    ((step, times),) = Counter(int(b.text) - int(a.text) for a, b in pairwise(column)).most_common(1)
    return step in _FEWEST and times + 1 >= max(_FEWEST[step], 0.7 * len(column))


def _counts_lines(column: list[Phrase], phrases: list[Phrase]) -> bool:
    """A list's numbers each begin something; these go on beside blank lines and the middles of sentences."""
    first, last, own = column[0], column[-1], set(column)
    text = [
        phrase
        for phrase in phrases
        if phrase.turn == first.turn
        and first.top - 2 * phrase.size < phrase.baseline < last.bottom
        and phrase not in own
    ]
    middle = (last.left + last.right) / 2
    after = sum(phrase.left > middle for phrase in text)
    prose = [phrase for phrase in text if phrase.is_prose]
    if not prose or 0.1 * len(text) < after < 0.9 * len(text):
        return False
    text.sort(key=attrgetter("baseline"))
    baselines = [phrase.baseline for phrase in text]

    def between(top: float, bottom: float) -> list[Phrase]:
        found = text[bisect_left(baselines, top) : bisect_left(baselines, bottom)]
        return sorted(
            (phrase for phrase in found if not MARKER.fullmatch(phrase.text)), key=attrgetter("left")
        )

    lines = [between(n.baseline - 0.7 * n.size, n.baseline + 0.7 * n.size) for n in column]
    written = [line for line in lines if line]
    if 2 * sum(len(line) > 1 and not all(p.is_prose for p in line) for line in written) > len(written):
        return False  # The rows of a table.
    if len(lines) - len(written) >= max(4, len(lines) / 4):
        pitches = sorted(b.baseline - a.baseline for a, b in pairwise(column))
        if pitches[-2] < 1.1 * pitches[1]:
            return True
    width = max(phrase.right - phrase.left for phrase in prose)
    run_on = 0
    for start, *_ in written:
        above = between(start.baseline - 2.6 * start.size, start.baseline - 0.7 * start.size)
        full = [p for p in above if p.right - p.left > 0.8 * width and not ends_sentence(p.text)]
        run_on += bool(full) and start.text[0].islower()
    return run_on >= max(2, 0.1 * len(written))
