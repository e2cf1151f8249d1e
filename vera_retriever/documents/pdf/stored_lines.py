"""A line of text as MuPDF extracts it, measured with the page turned to make it upright."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.pdf.bidi import logical_order
from vera_retriever.documents.pdf.signs import Table, dingbats_of, respellings
from vera_retriever.documents.phrases import ASCENT, DESCENT, WIDE_GAP, Phrase
from vera_retriever.documents.rects import Rect, upright
from vera_retriever.documents.spelling import tidy
from vera_retriever.text.scripts import RIGHT_TO_LEFT

Json = dict[str, Any]
Stretch = tuple[float, float]

_DECIMAL = re.compile(r"\d\.\d")


class Segment(NamedTuple):
    """A character, word or whole line, and its extent along the line."""

    text: str
    start: float
    end: float


class StoredLine:
    __slots__ = (
        "baseline",
        "bbox",
        "bold",
        "font",
        "main",
        "place",
        "shift",
        "size",
        "spans",
        "tables",
        "text",
        "turn",
    )

    def __init__(self, line: Json, place: tuple[int, int]) -> None:
        self.spans = spans = line["spans"]
        self.bbox: Rect = line["bbox"]
        self.place = place
        if len(spans) == 1:
            main = spans[0]
            self.text, self.bold = main["text"], _is_bold(main)
        else:
            main = max(spans, key=lambda span: len(span["text"].strip()))
            self.text = "".join([span["text"] for span in spans])
            self.bold = all(_is_bold(span) or span["text"].isspace() for span in spans)
        self.main, self.size, self.font = main, main["size"], main["font"]
        x, self.baseline = main["origin"]
        self.turn = 0
        if line["dir"] != (1, 0):
            angle = math.degrees(math.atan2(line["dir"][1], line["dir"][0]))
            quarter = round(angle / 90) * 90
            self.turn = (quarter if abs(angle - quarter) < 4 else round(angle)) % 360
            self.baseline = upright((x, self.baseline, x, self.baseline), self.turn)[1]
        self.shift = 0.0
        if line["wmode"]:
            self._place_vertical()
        self.tables: list[Table | None] = []
        if (len(spans) > 1 or dingbats_of(self.font)) and any(tables := respellings(spans, self.turn)):
            self.tables = tables
            self.text = "".join(self._respelt(span["text"], index) for index, span in enumerate(spans))

    def _place_vertical(self) -> None:
        """Vertical writing hangs its glyphs from their centres.

        MuPDF's box for one runs from its baseline, up or down according to the font. The glyph does not move.
        """
        start, top, end, bottom = upright(self.bbox, self.turn)
        self.baseline = (top + bottom) / 2 + 0.3 * self.size
        runs_down = upright(2 * self.spans[0]["origin"], self.turn)[0] > start + 0.5 * self.size
        self.shift = (0.12 - runs_down) * self.size
        self.bbox = self.rect(start + self.shift, end + self.shift)

    def _respelt(self, text: str, span: int) -> str:
        table = self.tables and self.tables[span]
        return text.translate(table) if table else text

    @property
    def stored_text(self) -> str:
        return "".join([span["text"] for span in self.spans]) if self.tables else self.text

    def respelt_words(self, words: list[Segment]) -> list[Segment]:
        """The words of `stored_text`, spelt as in `text`."""
        if not self.tables:
            return words
        return [word._replace(text=text + " ") for word, text in zip(words, self.text.split(), strict=False)]

    def segment(self, text: str, rect: Rect) -> Segment:
        if self.turn:
            rect = upright(rect, self.turn)
        return Segment(text, rect[0] + self.shift, rect[2] + self.shift)

    def whole(self) -> Segment:
        start, _, end, _ = upright(self.bbox, self.turn) if self.turn else self.bbox
        return Segment(self.text, start, end)

    def glyphs(self, spans: dict[int, Json]) -> list[Segment]:
        """A segment for each glyph of these spans, once, with the characters of no width that go with it."""
        glyphs: list[Segment] = []
        extras = []
        for segment in (
            self.segment(self._respelt(character["c"], index), character["bbox"])
            for index, span in spans.items()
            for character in span["chars"]
        ):
            width = segment.end - segment.start
            if width < 0.02 * self.size:  # An accent, or the rest of a ligature.
                extras.append((len(glyphs), segment))
            elif not any(
                segment.text == old.text and abs(segment.start - old.start) < width / 3 for old in glyphs[-3:]
            ):
                glyphs.append(segment)  # Fake bold draws a glyph again, a hair to one side.
        for position, extra in extras if glyphs else ():
            # InDesign stores a decimal point as ". " where the same glyph makes the table's dot leaders.
            around = "".join([glyph.text for glyph in glyphs[max(position - 2, 0) : position + 1]])
            if extra.text == " " and _DECIMAL.fullmatch(around):
                continue
            # In a line that MuPDF has reversed, they come before their glyph, not after it.
            follows = (
                position < len(glyphs) and glyphs[position].start < extra.start - 0.1 < glyphs[position].end
            )
            index = position if follows or not position else position - 1
            glyphs[index] = glyphs[index]._replace(text=glyphs[index].text + extra.text)
        return glyphs

    def rect(self, start: float, end: float, above: float = ASCENT, below: float = DESCENT) -> Rect:
        """A stretch of the line on the page. Fonts' own heights are often far from their ink."""
        rect = start, self.baseline - above * self.size, end, self.baseline + below * self.size
        if not self.turn:
            return rect
        return self.bbox if self.turn % 90 else upright(rect, 360 - self.turn)

    def phrase(self, text: str, start: float, end: float) -> Phrase:
        return Phrase(text, self.rect(start, end), start, end, self.baseline, self.size, self.turn, self.bold)

    def phrases(
        self, segments: list[Segment], on_right_to_left_page: bool = False, struck: Sequence[Stretch] = ()
    ) -> Iterator[Phrase]:
        for run in [segments] if len(segments) == 1 else runs(segments, WIDE_GAP * self.size):
            texts = _with_strikes(run, struck) if struck else [segment.text for segment in run]
            text = "".join(texts)
            if len(run) > 1 and not text.isascii() and RIGHT_TO_LEFT.search(text):
                text = logical_order(texts, on_right_to_left_page)
            if text := tidy(text):
                yield self.phrase(text, run[0].start, run[-1].end)


def _with_strikes(run: list[Segment], struck: Sequence[Stretch]) -> list[str]:
    """The glyphs, with Markdown's ~~ around those that are struck out."""

    def is_struck(segment: Segment) -> bool:
        return any(start < (segment.start + segment.end) / 2 < end for start, end in struck)

    texts: list[str] = []
    for marked, group in groupby(run, is_struck):
        glyphs = [segment.text for segment in group]
        if marked and (inked := [index for index, glyph in enumerate(glyphs) if not glyph.isspace()]):
            glyphs.insert(inked[-1] + 1, "~~")
            glyphs.insert(inked[0], "~~")
        texts += glyphs
    return texts


def _is_bold(span: Json) -> bool:
    return bool(span["flags"] & pymupdf.TEXT_FONT_BOLD or span["char_flags"] & mupdf.FZ_STEXT_BOLD)


def runs(segments: list[Segment], gap: float) -> Iterator[list[Segment]]:
    """The segments between wide gaps, with no space at either end."""
    run: list[Segment] = []
    spaces: list[Segment] = []
    for segment in segments:
        if segment.text.isspace():
            spaces = [segment] if run else []
            continue
        if run and segment.start - run[-1].end > gap:
            yield run
            run, spaces = [], []
        run += *spaces, segment
        spaces = []
    if run:
        yield run
