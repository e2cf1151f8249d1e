"""Letter-spaced words, which are extracted as single letters."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median_low

from vera_retriever.documents.pdf.stored_lines import Segment, StoredLine
from vera_retriever.documents.phrases import WIDE_GAP, Phrase
from vera_retriever.documents.rects import upright
from vera_retriever.text.scripts import TAKES_NO_SPACE

_HINT = re.compile(r" [^\W\d] +[^\W\d] ")
_SINGLES = re.compile(r"(?<!\S)(?:\S +){3,}\S(?!\S)")
_WORD_SPACE = 0.15  # Ems more than there is between letters.


def is_letter_spaced(line: StoredLine) -> bool:
    if not _HINT.search(line.text):
        return False
    # A formula has single letters too, but changes its type between them.
    fonts = groupby(
        (span for span in line.spans if not span["text"].isspace()), lambda span: (span["font"], span["size"])
    )
    texts = (" ".join([span["text"] for span in spans]) for _, spans in fonts)
    return any(_spells_words(run) for text in texts for run in _SINGLES.findall(text))


def _spells_words(text: str) -> bool:
    """As the letters of a formula, an index, a week or a row of grades do not."""
    characters = text.casefold().split()
    letters = [character for character in characters if character.isalpha()]
    if len(set(letters)) < 4 or len(letters) < 0.5 * len(characters) or TAKES_NO_SPACE.search(text):
        return False
    if (
        set(characters) & set("+=<>×−")
        or sum(ord(b) - ord(a) == 1 for a, b in pairwise(letters)) >= len(letters) / 2
    ):
        return False
    return not text.isascii() or 0.15 < sum(letter in "aeiouy" for letter in letters) / len(letters) < 0.8


def closed_up(glyphs: list[Segment], size: float) -> list[Segment]:
    """The glyphs of a line that is letter-spaced, or beside one that is, with such words made whole."""
    words = [list(word) for blank, word in groupby(glyphs, lambda glyph: glyph.text.isspace()) if not blank]
    segments: list[Segment] = []
    for single, group in groupby(words, key=lambda word: len(word) == 1):
        run = list(group)
        letters = [word[0] for word in run]
        text = " ".join([letter.text for letter in letters])
        is_short_word = len(run) == len(words) and len(run) < 4 and text[0].isalpha()
        if single and len(run) > 1 and (is_short_word or _spells_words(text)):
            run = [[segment] for segment in _joined(letters, size)]
        for word in run:
            segments += *word, Segment(" ", word[-1].end, word[-1].end)
    return segments


def join_letters(phrases: list[Phrase]) -> list[Phrase]:
    """Words spaced so widely that each letter was extracted as a line. `phrases` are in the order drawn."""
    joined = []
    for level, group in groupby(phrases, lambda p: len(p.text) == 1 and (p.turn, p.baseline, p.size)):
        run = list(group)
        if level and len(run) > 3 and not run[0].turn % 90:
            run.sort(key=lambda phrase: phrase.left)
            if _spells_words(" ".join([phrase.text for phrase in run])):
                letters = [Segment(phrase.text, phrase.left, phrase.right) for phrase in run]
                run = [_stretched(run[0], word) for word in _joined(letters, run[0].size)]
        joined += run
    return joined


def _stretched(letter: Phrase, word: Segment) -> Phrase:
    box = upright((word.start, letter.top, word.end, letter.bottom), -letter.turn % 360)
    return replace(letter, text=word.text, box=box, left=word.start, right=word.end)


def _joined(letters: list[Segment], size: float) -> Iterator[Segment]:
    gaps = [after.start - before.end for before, after in pairwise(letters)]
    tracking = median_low(gaps)
    text, start, end = letters[0]
    for gap, letter in zip(gaps, letters[1:], strict=True):
        if tracking > WIDE_GAP * size or gap > 2 * tracking + WIDE_GAP * size:
            yield Segment(text, start, end)
            text, start = "", letter.start
        elif gap > tracking + _WORD_SPACE * size or (text[-1].islower() and letter.text.isupper()):
            text += " "
        text, end = text + letter.text, letter.end
    yield Segment(text, start, end)
