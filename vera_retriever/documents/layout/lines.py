"""The phrases of one region, joined into lines."""

import itertools
import re
from operator import attrgetter

from vera_retriever.documents.phrases import MARKER, NUMBER, WIDE_GAP, Phrase, reads_right_to_left
from vera_retriever.documents.rects import bounds
from vera_retriever.text.scripts import TAKES_NO_SPACE

_CLAUSE = re.compile(r"(?i:section|article|clause|§) ?[\dIVX][\d.IVX]*")
_SECTION_NUMBER = re.compile(r"[\dA-Z]{1,2}(\.\d+)*\.?")


class Line:
    """Phrases side by side, from left to right."""

    __slots__ = ("baseline", "bold", "box", "left", "main", "phrases", "right", "size", "text")

    def __init__(self, phrases: list[Phrase]) -> None:
        self.phrases = phrases
        if len(phrases) == 1:
            self.main = main = phrases[0]
            self.text, self.box, self.bold = main.text, main.box, main.bold
            self.left, self.right = main.left, main.right
        else:
            phrases.sort(key=attrgetter("left"))
            self.main = main = max(phrases, key=lambda phrase: len(phrase.text))
            self.text = _joined(phrases)
            self.box = bounds([phrase.box for phrase in phrases])
            self.bold = main.bold and phrases[-1].bold
            self.left, self.right = phrases[0].left, max([phrase.right for phrase in phrases])
        self.size, self.baseline = main.size, main.baseline

    @property
    def is_list_item(self) -> bool:
        return " " in self.text and MARKER.fullmatch(self.text.partition(" ")[0]) is not None

    @property
    def has_cells(self) -> bool:
        """Whether the line could be a table row: it has a wide gap, or ends in a string of numbers."""
        phrases = self.phrases
        if len(phrases) > 1:
            # A bullet stands off from its text, and justified prose has wide spaces of its own.
            numbered = _SECTION_NUMBER.fullmatch(phrases[0].text) and (self.bold or phrases[-1].is_prose)
            is_clause = _CLAUSE.fullmatch(phrases[0].text) and phrases[-1].wraps_to
            cells = (
                phrases[1:]
                if (numbered or is_clause or MARKER.fullmatch(phrases[0].text)) and not phrases[1].is_number
                else phrases
            )
            for before, after in itertools.pairwise(cells):
                wide = WIDE_GAP if after.is_number or not after.text[0].islower() else 2.0
                if after.left - before.right > wide * self.size:
                    return True
            if len(cells) > 1 and cells[-1].is_number and not cells[0].wraps_from:
                return True
        if not self.text[-1].isdigit() and self.text[-1] not in "%)":
            return False
        last_words = self.text.rsplit(" ", 3)[1:]
        return len(last_words) == 3 and all(NUMBER.fullmatch(word) and word[-1] != "," for word in last_words)


def _joined(phrases: list[Phrase]) -> str:
    if reads_right_to_left(phrases):
        phrases = phrases[::-1]
    text = phrases[0].text
    for before, after in itertools.pairwise(phrases):
        gap = max(after.left - before.right, before.left - after.right) / min(before.size, after.size)
        unspaced = gap < WIDE_GAP and TAKES_NO_SPACE.match(after.text) and TAKES_NO_SPACE.match(text[-1])
        text += after.text if -0.3 < gap < 0.12 or unspaced else " " + after.text
    return text


def join_lines(phrases: list[Phrase]) -> list[Line]:
    """`phrases` go down the page, and so do the lines."""
    groups: list[list[Phrase]] = []
    for phrase in phrases:
        if groups and (phrase.baseline == groups[-1][-1].baseline or _belongs(phrase, groups[-1])):
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    for above, below in itertools.pairwise(groups):
        while above and _is_raised_in(above[-1], below):
            below.append(above.pop())
    return [Line(group) for group in groups if group]


def _is_raised_in(mark: Phrase, group: list[Phrase]) -> bool:
    """Whether a footnote's mark, which may be nearer the line above, follows a word of this one."""
    if len(mark.text) > 8 or mark.size > 0.85 * group[0].size:
        return False
    return any(
        word.baseline - mark.baseline < 0.6 * word.size and abs(mark.left - word.right) < 0.5 * word.size
        for word in group
    )


def _belongs(phrase: Phrase, group: list[Phrase]) -> bool:
    first, last = group[0], group[-1]
    if phrase.baseline - last.baseline > phrase.size:
        return False
    if phrase.shares_line(first) or phrase.shares_line(max(group, key=lambda member: member.size)):
        return True
    if phrase.baseline - last.baseline > 0.7 * phrase.size:
        return False
    if last.size < 0.85 * phrase.size and len(last.text) <= 4:  # A superscript.
        return True
    # Numbers centred beside a label of two lines.
    clear = not any(member.left < phrase.right - 1 and member.right > phrase.left + 1 for member in group)
    return clear and (phrase.is_number or last.is_number)
