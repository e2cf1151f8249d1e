"""Drop caps, put back on the word that they begin."""

from bisect import bisect
from operator import attrgetter

import regex

from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import bounds

_INITIAL = regex.compile(r"[\"'“‘«]?\p{Lu}")


def join_initials(phrases: list[Phrase]) -> list[Phrase]:
    """`phrases` go down the page."""
    for initial in [phrase for phrase in phrases if len(phrase.text) < 3 and _INITIAL.fullmatch(phrase.text)]:
        start = bisect(phrases, initial.top, key=attrgetter("baseline"))
        end = bisect(phrases, initial.bottom, key=attrgetter("baseline"))
        beside = [
            phrase
            for phrase in phrases[start:end]
            if phrase.size < 0.55 * initial.size and -0.5 < (phrase.left - initial.right) / phrase.size < 1.2
        ]
        if len(beside) < 2 or not beside[0].is_prose:
            continue
        first, second = beside[:2]
        # A capitalised word stands by itself, as beside the letter that heads part of an index.
        if first.text[0].isupper() and not first.text.split()[0].isupper():
            continue
        is_word = first.left > second.left + 0.15 * first.size  # As in "A year ago".
        first.text = initial.text + " " * is_word + first.text
        first.box = bounds([initial.box, first.box])
        first.left = second.left
        phrases = [phrase for phrase in phrases if phrase is not initial]
    return phrases
