"""Settling, by what OCR reads in the same place, stored text that may be garbled or lacks letters."""

import re
from collections import defaultdict
from dataclasses import dataclass, fields
from difflib import SequenceMatcher

from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Nearby, holds, touches
from vera_retriever.documents.spelling import LOST

_AGREEMENT = 0.6  # OCR misreads a little of a key or of code, and matches almost none of a broken map.
_HOLED_WORD = re.compile(rf"[^\s{LOST}]*{LOST}\S*")


@dataclass(slots=True, eq=False)
class Suspect(Phrase):
    """Text in a font that looks garbled, as code, keys and lists of symbols also do."""

    font: str = ""
    is_confirmed: bool = False

    @classmethod
    def of(cls, phrase: Phrase, font: str) -> Suspect:
        return cls(**{field.name: getattr(phrase, field.name) for field in fields(phrase)}, font=font)


def is_doubted(phrase: Phrase) -> bool:
    return LOST in phrase.text or (isinstance(phrase, Suspect) and not phrase.is_confirmed)


def is_mostly_suspect(phrases: list[Phrase]) -> bool:
    return sum(len(phrase.text) * (1 if isinstance(phrase, Suspect) else -1) for phrase in phrases) > 0


def settle(stored: list[Phrase], found: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """The page's text with its doubted phrases confirmed, mended or replaced; and the rest of `found`."""
    found_at = Nearby(found, lambda phrase: phrase.box)
    readings = {p: [f for f in found_at(p.box) if _coincide(p, f)] for p in stored if is_doubted(p)}
    by_font = defaultdict(list)
    for phrase, reading in readings.items():
        if isinstance(phrase, Suspect) and reading:
            by_font[phrase.font].append((phrase.text, " ".join(other.text for other in reading)))
    broken = {font for font, pairs in by_font.items() if _agreement(pairs) < _AGREEMENT}
    settled: list[Phrase] = []
    for phrase in stored:
        if isinstance(phrase, Suspect):
            if phrase.font in broken:
                settled += readings[phrase]
                continue
            phrase.is_confirmed = phrase.font in by_font
        if LOST in phrase.text:
            phrase.text = _mended(phrase.text, " ".join(other.text for other in readings[phrase]))
        settled.append(phrase)
    used = {other for reading in readings.values() for other in reading}
    return list(dict.fromkeys(settled)), [phrase for phrase in found if phrase not in used]


def _coincide(stored: Phrase, found: Phrase) -> bool:
    return holds(stored.box, found.box) or touches(stored.box, found.box, -0.35 * stored.size)


def _agreement(pairs: list[tuple[str, str]]) -> float:
    """The share of the stored characters that OCR also read."""
    same = total = 0
    for pair in pairs:
        stored, read = ("".join(text.casefold().split()) for text in pair)
        blocks = SequenceMatcher(None, stored, read, autojunk=False).get_matching_blocks()
        # Any two texts share single letters.
        same += sum(block.size for block in blocks if block.size >= min(2, len(stored)))
        total += len(stored)
    return same / total


def _mended(text: str, read: str) -> str:
    """Each word that lacks letters as OCR read it, if OCR agrees on the letters that it has."""

    def mend(word: re.Match[str]) -> str:
        parts = word[0].split(LOST)
        if not any(parts) or len(parts) > 6:
            return word[0]
        # A lost glyph may be a ligature of three letters.
        fits = set(re.findall(r"(?<!\S)" + r"\S{1,3}".join(map(re.escape, parts)) + r"(?!\S)", read))
        return fits.pop() if len(fits) == 1 else word[0]

    return _HOLED_WORD.sub(mend, text)
