"""Breaking a paragraph into lines."""

from collections.abc import Iterator

import regex

from vera_retriever.documents.typeset.lettering import width_of
from vera_retriever.text.scripts import CJK

_CLOSERS = "，。、；：！？）」』》ー"
# What may not be broken, with the space before it. Chinese and Japanese break between any two characters.
_WORD = regex.compile(rf"(\s*)([{CJK}][\p{{M}}{_CLOSERS}]{{0,3}}|[^\s{CJK}]{{1,200}})")
_GRAPHEME = regex.compile(r"\X")


def wrap(text: str, start: int, end: int, measure: float, long_word: float) -> Iterator[tuple[int, int]]:
    """The spans of the lines, each at most `measure` ems wide. A word over `long_word` ems may be broken."""
    line_end, used = start, 0.0
    for word_start, word_end, space, width in _words(text, start, end, long_word):
        if used and used + space + width > measure:
            yield start, line_end
            start, used, space = word_start, 0.0, 0.0
        used += space + width
        line_end = word_end
    yield start, line_end


def widest_word(text: str) -> float:
    return max((width_of(word[2]) for word in _WORD.finditer(text)), default=0.0)


def _words(text: str, start: int, end: int, long_word: float) -> Iterator[tuple[int, int, float, float]]:
    """The span of each unbreakable word, the width of the space before it, and its own width."""
    for word in _WORD.finditer(text, start, end):
        space, width = width_of(word[1]), width_of(word[2])
        if width <= long_word:
            yield word.start(2), word.end(2), space, width
            continue
        for grapheme in _GRAPHEME.finditer(text, *word.span(2)):
            yield grapheme.start(), grapheme.end(), space, width_of(grapheme[0])
            space = 0.0
