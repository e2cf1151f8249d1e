"""The text that a PDF page stores, cut down to what a person sees of it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.ocr.mending import Suspect
from vera_retriever.documents.pdf.ink import Ink
from vera_retriever.documents.pdf.overlaps import Patch
from vera_retriever.documents.pdf.pieces import Piece, joined_phrases
from vera_retriever.documents.pdf.stored_lines import Json, Segment, StoredLine
from vera_retriever.documents.pdf.strikes import Strikes, struck_stretches
from vera_retriever.documents.pdf.tracking import closed_up, is_letter_spaced
from vera_retriever.documents.phrases import Phrase, is_mostly_right_to_left
from vera_retriever.documents.rects import Rect, holds
from vera_retriever.documents.spelling import is_garbled, is_unmapped
from vera_retriever.text.scripts import RIGHT_TO_LEFT

_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED | mupdf.FZ_STEXT_CLIPPED
_SMALLEST = 1.5  # Points. Smaller text is a speck.
_LETTER_GAP = 0.55  # Ems. A longer stretch with no ink may be a letter that does not show.
_STUTTER = re.compile(r"(\S)\1+(\S)\2+(\S)\3")
_SPLIT_NUMBER = re.compile(r"\d\. \d")


class TextLayer:
    """Words and characters cost time to extract, so they are fetched only for lines that need them."""

    def __init__(self, textpage: pymupdf.TextPage) -> None:
        self._textpage = textpage
        self.blocks: list[Json] = textpage.extractDICT()["blocks"]
        lines = (
            StoredLine(line, (position, index))
            for position, block in enumerate(self.blocks)
            for index, line in enumerate(block.get("lines", ()))
            if line["spans"] and (len(line["spans"]) > 1 or line["spans"][0]["text"].strip())
        )
        self._lines = [line for line in lines if not line.text.isspace()]
        sizes = sorted(line.size for line in self._lines if line.size >= _SMALLEST)
        self.small_size: float = sizes[len(sizes) // 4] if sizes else 10.0

    def visible(self, ink: Ink, patches: Sequence[Patch] = ()) -> tuple[list[Phrase], list[Phrase]]:
        """The phrases to be seen, in the order they are drawn: the readable ones, and the unmapped ones."""
        by_font = defaultdict(list)
        for line in self._lines:
            by_font[line.font].append(line.text)
        samples = {font: " ".join(texts[:60]) for font, texts in by_font.items()}
        broken = {font for font, sample in samples.items() if is_unmapped(sample)}
        suspected = {font for font, sample in samples.items() if is_garbled(sample)}
        strikes = Strikes(self.blocks)
        text = "".join([line.text for line in self._lines])
        right_to_left = is_mostly_right_to_left(text)
        pieces = self._right_to_left_levels() if not text.isascii() and RIGHT_TO_LEFT.search(text) else {}
        spaced = {(line.baseline, line.size) for line in self._lines if is_letter_spaced(line)}
        readable: list[Phrase] = []
        garbled: list[Phrase] = []
        for line in self._lines:
            covers = [patch.rect for patch in patches if patch.hides(line.text, line.bbox)] if patches else []
            rules = strikes.near(line)
            struck = list(struck_stretches(rules, self._spans(line), ink)) if rules else []
            level = pieces.get((line.turn, round(line.baseline))) if pieces else None
            is_spaced = bool(spaced) and level is None and (line.baseline, line.size) in spaced
            segments = self._seen(line, ink, covers, bool(covers or struck or is_spaced or level is not None))
            if is_spaced and not line.turn % 90:
                segments = closed_up(segments, line.size)
            if line.font in broken:
                garbled += (
                    [line.phrase("?" * len(line.text), segments[0].start, segments[-1].end)]
                    if segments
                    else []
                )
            elif line.font in suspected:
                readable += [
                    Suspect.of(phrase, line.font) for phrase in line.phrases(segments, right_to_left)
                ]
            elif level is not None:
                level.append(Piece(line, segments, struck))
            else:
                readable += line.phrases(segments, right_to_left, struck)
        for level in {id(level): level for level in pieces.values()}.values():
            readable += joined_phrases(level, right_to_left)
        return readable, garbled

    def _right_to_left_levels(self) -> dict[tuple[int, int], list[Piece]]:
        """An empty list for each baseline with such text, by turn and by the whole points around it."""
        levels: dict[tuple[int, int], list[Piece]] = {}
        for line in self._lines:
            if not line.turn % 90 and RIGHT_TO_LEFT.search(line.text):
                level = levels.get((line.turn, round(line.baseline)), [])
                for offset in -1, 0, 1:
                    levels.setdefault((line.turn, round(line.baseline) + offset), level)
        return levels

    def unpainted(self) -> list[Phrase]:
        """The invisible text that scanners lay over a picture of the page."""
        lines = (
            line for line in self._lines if not line.main["char_flags"] & _PAINTED or not line.main["alpha"]
        )
        return [phrase for line in lines for phrase in line.phrases([line.whole()])]

    def _seen(self, line: StoredLine, ink: Ink, covers: list[Rect], by_character: bool) -> list[Segment]:
        """The line whole if all of it shows; failing that its words; failing that its characters."""
        hidden = [_is_hidden(span, ink) for span in line.spans]
        if all(hidden):
            return []
        if line.turn % 90:
            return [line.whole()] if ink.shows(line.bbox) and not any(hidden) else []
        text = line.text
        reordered = not text.isascii() and RIGHT_TO_LEFT.search(text)
        if not (
            by_character or any(hidden) or reordered or _STUTTER.search(text) or _SPLIT_NUMBER.search(text)
        ):
            if whole := _unbroken(line, line.whole(), ink):
                return [whole]
            words = [line.segment(word[4] + " ", word[:4]) for word in self._words[line.place]]
            same = "".join([word.text for word in words]).split() == line.stored_text.split()
            if same and _are_unbroken(line, words, ink):
                return line.respelt_words(words)
        return self._seen_characters(line, hidden, ink, covers)

    def _seen_characters(
        self, line: StoredLine, hidden: list[bool], ink: Ink, covers: list[Rect]
    ) -> list[Segment]:
        segments = line.glyphs({n: span for n, span in enumerate(self._spans(line)) if not hidden[n]})
        cores = [_core(line, segment) for segment in segments]
        seen = [
            segment.text.isspace() or (ink.shows(core) and not any(holds(cover, core) for cover in covers))
            for segment, core in zip(segments, cores, strict=True)
        ]
        if RIGHT_TO_LEFT.search(line.text):
            return sorted(
                (segment for segment, shows in zip(segments, seen, strict=True) if shows),
                key=lambda u: u.start,
            )
        return [
            segment if shows else segment._replace(text=" ")
            for segment, shows in zip(segments, seen, strict=True)
        ]

    def _spans(self, line: StoredLine) -> list[Json]:
        """The line's spans with their characters."""
        position, index = line.place
        return self._characters[position]["lines"][index]["spans"]

    @cached_property
    def _words(self) -> dict[tuple[int, int], list[Any]]:
        positions = [position for position, block in enumerate(self.blocks) if "lines" in block]
        words = defaultdict(list)
        for word in self._textpage.extractWORDS():  # These number only the blocks of text.
            words[positions[word[5]], word[6]].append(word)
        return words

    @cached_property
    def _characters(self) -> list[Json]:
        return self._textpage.extractRAWDICT()["blocks"]


def _is_hidden(span: Json, ink: Ink) -> bool:
    """Whether a span cannot show, whatever ink other text puts in the same place."""
    paint = span["char_flags"] & _PAINTED
    if not paint or span["alpha"] <= 10 or span["size"] < _SMALLEST:
        return not span["text"].isspace()
    return (
        paint == mupdf.FZ_STEXT_FILLED
        and ink.blends_in(span["bbox"], span["color"])
        and not span["text"].isspace()
    )


def _core(line: StoredLine, segment: Segment) -> Rect:
    """Where a character's ink must be, clear of its neighbours'."""
    if not segment.text[0].isalnum():
        return line.rect(segment.start, segment.end)
    inset = (segment.end - segment.start) / 4
    return line.rect(segment.start + inset, segment.end - inset, 0.6, 0.0)


def _blank(line: StoredLine, ink: Ink) -> bytes:
    return bytes(3 * max(round(_LETTER_GAP * line.size * ink.scale), 2))


def _unbroken(line: StoredLine, segment: Segment, ink: Ink) -> Segment | None:
    """The segment without the spaces at its ends, if no stretch of it that could hold a letter lacks ink."""
    text, start, end = segment
    trace = ink.trace(line.rect(start, end, 0.65, 0.15), line.turn % 180 == 90)
    first, last = trace.find(1), trace.rfind(1)
    if first < 0 or _blank(line, ink) in trace[first:last]:
        return None
    leading, trailing = len(text) - len(text.lstrip()), len(text) - len(text.rstrip())
    if line.turn and (leading or trailing):
        return None
    before, after = first / 3 / ink.scale, (len(trace) - 1 - last) / 3 / ink.scale
    if before > (0.5 + 0.28 * leading) * line.size or after > (0.5 + 0.28 * trailing) * line.size:
        return None
    if leading or trailing:
        pixel = 1 / ink.scale
        return Segment(
            text, start + before - pixel if leading else start, end - after + pixel if trailing else end
        )
    return segment


def _are_unbroken(line: StoredLine, words: list[Segment], ink: Ink) -> bool:
    if line.turn:
        return all(_unbroken(line, word._replace(text=""), ink) for word in words)
    origin, step, blank = max(words[0].start, 0), 3 * ink.scale, _blank(line, ink)
    trace = ink.trace(line.rect(origin, words[-1].end, 0.65, 0.15), sideways=False)
    parts = [trace[int((start - origin) * step) : int((end - origin) * step) + 3] for _, start, end in words]
    return all(1 in part and blank not in part for part in parts)
