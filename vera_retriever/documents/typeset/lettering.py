"""Measuring and drawing one line of text in any script, with the fonts inside MuPDF."""

import html
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

import pymupdf
import regex
from pymupdf import mupdf

LINE_PITCH = 1.25
"""In ems, like every width here."""
_BASELINE = 0.925  # Where MuPDF's HTML layout puts it at this pitch, so that both ways of drawing agree.
_SHAPING_SIZE = 100

# Anything outside these scripts may join, reorder or stack its letters, which only the HTML layout does.
_NEEDS_SHAPING = regex.compile(
    r"[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Common}]|[\u1100-\u11ff]"
)
_UNPRINTED = regex.compile(r"[[\p{Cc}\p{Cf}\p{Variation_Selector}]--[\s\u200c\u200d]]", regex.V1)
_WIDE_SPACE = regex.compile(r"\s{4,}|\s*\t\s*")
_SPACE = regex.compile(r"[^\S ]")


@cache
def _font() -> pymupdf.Font:
    return pymupdf.Font("helv")


@cache
def _advance(character: str) -> float:
    return _font().glyph_advance(ord(character))


def _printed(text: str) -> str:
    if text.isascii() and text.isprintable() and "    " not in text:
        return text
    text = _SPACE.sub(" ", _WIDE_SPACE.sub("    ", _UNPRINTED.sub("", text)))
    return unicodedata.normalize("NFC", text)


def _needs_shaping(text: str) -> bool:
    return not text.isascii() and bool(_NEEDS_SHAPING.search(text))


@lru_cache(maxsize=50_000)
def width_of(text: str) -> float:
    """The width of a word or a run of spaces, in ems."""
    text = _printed(text)
    if _needs_shaping(text):
        _, start, end = _shape(text, right_to_left=False)
        return (end - start) / _SHAPING_SIZE
    return sum(map(_advance, text))


def is_right_to_left(paragraph: str) -> bool:
    if paragraph.isascii():
        return False
    directions = map(unicodedata.bidirectional, paragraph)
    return next((direction for direction in directions if direction in ("L", "R", "AL")), "L") != "L"


def draw_line(
    device: mupdf.FzDevice, text: str, left: float, right: float, top: float, size: float, right_to_left: bool
) -> tuple[float, float]:
    """Draw `text` between `left` and `right`, and return where it starts and ends. All in points."""
    text = _printed(text)
    if not _needs_shaping(text):
        glyphs = mupdf.FzText()
        end = _show(glyphs, text, left, top, size)
        _fill(device, glyphs)
        return left, max(end.e, left + 1)
    shaped, ink_start, ink_end = _shape(text, right_to_left)
    natural = max(ink_end - ink_start, 1)
    scale = size / _SHAPING_SIZE
    # Words measured one by one can add up to slightly less than their line.
    width = min(natural * scale, right - left)
    x0 = right - width if right_to_left else left
    matrix = mupdf.FzMatrix(width / natural, 0, 0, scale, x0 - ink_start * width / natural, top)
    mupdf.fz_run_display_list(shaped, device, matrix, mupdf.FzRect(mupdf.fz_infinite_rect), mupdf.FzCookie())
    return x0, x0 + width


def draw_lines(device: mupdf.FzDevice, lines: Iterable[tuple[str, float, float, float, float, bool]]) -> None:
    """`draw_line` for each, but far quicker for the many short lines of a table."""
    glyphs = mupdf.FzText()
    for text, left, right, top, size, right_to_left in lines:
        if _needs_shaping(shown := _printed(text)):
            draw_line(device, text, left, right, top, size, right_to_left)
        else:
            _show(glyphs, shown, left, top, size)
    _fill(device, glyphs)


def _show(glyphs: mupdf.FzText, text: str, left: float, top: float, size: float) -> mupdf.FzMatrix:
    start = mupdf.FzMatrix(size, 0, 0, -size, left, top + _BASELINE * size)
    return mupdf.fz_show_string(glyphs, _font().this, start, text, 0, 0, 0, 0)


def _fill(device: mupdf.FzDevice, glyphs: mupdf.FzText) -> None:
    gray = mupdf.fz_device_gray()
    mupdf.fz_fill_text(device, glyphs, mupdf.FzMatrix(), gray, (0.0,), 1.0, mupdf.FzColorParams())


def _shape(text: str, right_to_left: bool) -> tuple[mupdf.FzDisplayList, float, float]:
    """The text laid out on one line at `_SHAPING_SIZE`, and where it starts and ends."""
    style = f"margin:0;white-space:pre;font-family:sans-serif;line-height:{LINE_PITCH}"
    escaped = html.escape(text.replace("&", "&\u200c"))  # MuPDF would decode "&lt;" a second time.
    story = pymupdf.Story(
        f'<p dir="{"rtl" if right_to_left else "ltr"}">{escaped}</p>',
        user_css=f"body,p{{{style}}}",
        em=_SHAPING_SIZE,
    )
    story.place((0, 0, (2 * len(text) + 10) * _SHAPING_SIZE, 4 * _SHAPING_SIZE))
    shaped = mupdf.FzDisplayList(mupdf.FzRect(mupdf.fz_infinite_rect))
    recorder = mupdf.fz_new_list_device(shaped)
    mupdf.fz_draw_story(story.this, recorder, mupdf.FzMatrix())
    mupdf.fz_close_device(recorder)
    words = pymupdf.TextPage(mupdf.FzStextPage(shaped, mupdf.FzStextOptions())).extractWORDS()
    edges = [x for word in words for x in (word[0], word[2])] or [0.0]
    return shaped, min(edges), max(edges)
