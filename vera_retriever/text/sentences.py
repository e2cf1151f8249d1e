"""Where sentences end."""

import re
from collections.abc import Iterator

from vera_retriever.text.raised import FOOTNOTE_MARK

_STOPS, _WIDE_STOPS = ".!?؟।", "。！？"
_PAUSES = ";,；，、…"
_CLOSERS = "[\"'”’»)\\]」』）]*"
_SENTENCE_END = re.compile(f"[{_STOPS}]{_CLOSERS}(?:{FOOTNOTE_MARK})*\\s+|[{_WIDE_STOPS}]{_CLOSERS}\\s*")
# Digits after a word's full stop are a footnote mark that was not raised; after a digit's, decimals.
_LAST_STOP = re.compile(f"[{_STOPS}{_WIDE_STOPS}:：]{_CLOSERS}(?:{FOOTNOTE_MARK}|(?<=[^\\d\\s].)\\d\\d?)?$")
_LAST_PAUSE = re.compile(f"[{_PAUSES}]{_CLOSERS}$")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.\"“])(?:[^\W\d]|^\d{1,2}|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Mt|Nos?|Nr|Figs?|Eq|Sec|Vol|Inc|Ltd|Co"
    r"|Corp|Bros|Gen|Col|Lt|Rev|Hon|Abb|vs|al|cf|ca|pp|approx|bzw|vgl|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$"
)
# German writes "3. Mai" and "im 19. Jahrhundert".
_ORDINAL = re.compile(r"\b(?:am|im|vom|zum|des|dem|den|der|das|die|und|bis) \d{1,2}\.$")


def ends_sentence(text: str) -> bool:
    """Whether `text` ends with a stop or a colon."""
    return _LAST_STOP.search(text, max(len(text) - 24, 0)) is not None


def ends_clause(text: str) -> bool:
    return ends_sentence(text) or _LAST_PAUSE.search(text) is not None


def sentence_starts(text: str) -> Iterator[int]:
    """Where each sentence after the first begins."""
    for end in _SENTENCE_END.finditer(text):
        before = text[max(end.start() - 12, 0) : end.start() + 1]
        shortened = end[0][1:].isspace() and (_ABBREVIATION.search(before) or _ORDINAL.search(before))
        if end.end() < len(text) and not text[end.end()].islower() and not shortened:
            yield end.end()
