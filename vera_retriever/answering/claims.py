"""An answer's sentences, also while it is still arriving."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from vera_retriever.text.sentences import sentence_starts

REFERENCE = re.compile(r"\s?\[(\d{1,3}(?:\s?[,;–-]\s?\d{1,3})*)\]")
"""A model's pointer to numbered passages."""
_LEADING_REFERENCES = re.compile(rf"(?:{REFERENCE.pattern})+\.?\s*")
_SOURCE = re.compile(r"\s?\(Sources?: [^()]*\)|\b(?:Form )?\d\d?-[KQF]\b")
_COURTESY = re.compile(r"(?i)(?:please )?(?:let me know|feel free|i hope|hope (?:this|that)|that['’]s it)\b")
_LINE_START = re.compile(r"\n\s*(?=\S)")
_BULLET = re.compile(r"^\s*(?:[-*•#]+|\d{1,2}[.)])\s+")
_DECLINES = re.compile(
    r"(?:(?:sorry|unfortunately|however),? )?(?:I (?:do not|don't|cannot|can't|could not|couldn't) "
    r"(?:know|find|answer|tell|determine)|there is no (?:information|mention)"
    r"|(?:the|these) (?:\w+ )?(?:documents?|passages?|context|sources?) (?:\w+ )?do(?:es)?(?: not|n't) "
    r"(?:say|state|mention|contain|provide|specify|give|include))",
    re.IGNORECASE,
)


def split_claims(text: str) -> list[str]:
    """Sentences and lines, which join to give `text`. A reference stays with the sentence before."""
    lines = [0, *(line.end() for line in _LINE_START.finditer(text)), len(text)]
    starts = set(lines)
    for first, last in pairwise(lines):
        for start in sentence_starts(text[first:last]):
            references = _LEADING_REFERENCES.match(text, first + start, last)
            starts.add(references.end() if references else first + start)
    return [text[start:end] for start, end in pairwise(sorted(starts))]


def whole_claims(pieces: Iterable[str]) -> Iterator[str]:
    """Each sentence of a stream, as soon as the next has begun."""
    held = ""
    for piece in pieces:
        held += piece
        if held and not re.search(r"\[[\d\s,;–-]*$", held):
            *whole, held = split_claims(held)
            yield from whole
    yield from split_claims(held)


def bare(claim: str) -> str:
    """What a sentence says, without its references, bullet and emphasis."""
    return _BULLET.sub("", _SOURCE.sub("", REFERENCE.sub("", claim))).replace("**", "").strip()


def is_a_courtesy(claim: str) -> bool:
    return _COURTESY.match(claim) is not None and not re.search(r"\d", claim)


def declines(claim: str) -> bool:
    """Whether a sentence says that there is no answer, and so claims nothing."""
    rest = _DECLINES.match(bare(claim).replace("’", "'"))
    return rest is not None and not re.search(r"[;:]|\b(?:but|however|although)\b", claim[rest.end() :])
