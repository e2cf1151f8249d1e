"""The words in a picture of a page, or of part of one, as phrases on that page."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import median

import numpy as np
from PIL import Image, ImageDraw, ImageOps, ImageStat

from vera_retriever.documents.ocr import tesseract
from vera_retriever.documents.ocr.photographs import is_photograph, written_areas
from vera_retriever.documents.ocr.scans import has_light_text, is_paper, reversed_strokes, slant, strokes
from vera_retriever.documents.ocr.tesseract import Word
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, bounds, touches, upright
from vera_retriever.documents.spelling import tidy
from vera_retriever.text.scripts import TAKES_NO_SPACE

_SURE = 75.0
_WORD_GAP = 1.15  # Ems. Wider than for stored text, since it is measured from ink to ink.


@dataclass(frozen=True)
class _View:
    """The picture of a region, turned to make its text upright."""

    region: Rect
    scale: float
    """Pixels to the point."""
    size: tuple[int, int]
    degrees: float

    def centred(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.size[0] / 2) / self.scale, (y - self.size[1] / 2) / self.scale

    def on_page(self, box: Rect) -> Rect:
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        middle_x, middle_y = (self.region[0] + self.region[2]) / 2, (self.region[1] + self.region[3]) / 2
        corners = [self.centred(x, y) for x in box[::2] for y in box[1::2]]
        points = [(middle_x + x * cos - y * sin, middle_y + x * sin + y * cos) for x, y in corners]
        return bounds((x, y, x, y) for x, y in points)


def read_picture(image: Image.Image, width: float, height: float, language: str) -> list[Phrase]:
    """The text in a gray picture of this many points, on a page that has text of its own."""
    scale = image.width / width
    found = []
    for x0, y0, x1, y1 in written_areas(image) if is_photograph(image) else [(0, 0, *image.size)]:
        region = x0 / scale, y0 / scale, x1 / scale, y1 / scale
        found += _read(image.crop((x0, y0, x1, y1)), region, language, is_page=False)
    # Arrows, ticks and dots read as single characters.
    return found if any(len(word) > 1 for phrase in found for word in phrase.text.split()) else []


def read_page(image: Image.Image, width: float, height: float, language: str) -> list[Phrase]:
    """The text in a gray image of a page. It may be slanted, sideways or upside down."""
    if is_photograph(image) and not (written_areas(image) or written_areas(_turned(image, slant(image)))):
        return []
    return _read(image, (0, 0, width, height), language, is_page=True)


def _read(image: Image.Image, region: Rect, language: str, is_page: bool) -> list[Phrase]:
    scale = image.width / (region[2] - region[0])
    on_paper = is_paper(image)
    light = not on_paper and has_light_text(image)
    side = max(*image.size, 2000)
    first = image if on_paper else strokes(image, side // 60, side // 8, light)
    mode = tesseract.PAGE if on_paper else tesseract.SPARSE
    degrees, words = _read_any_way_up(first, slant(first), language, mode, is_page)
    words = [word for word in words if not word.sideways or word.confidence >= _SURE]
    level = _turned(image, degrees)
    words = [word for word in words if not _is_reversed(word, level, light)]

    # Small print, once the bars and grid lines of about a letter's size are gone.
    size = int(min(median([word.size for word in words if word.confidence >= _SURE] or [40]), 60))
    small_print = strokes(level, max(size // 3, 9), max(2 * size, 50), light)
    if not (on_paper and is_page):  # Looking for columns of text, Tesseract passes over a chart's labels.
        words = _with_leftovers(words, small_print, language, tesseract.SPARSE)
    # Only this mode keeps lone digits; on what is left of a photograph it would take long to no end.
    if np.mean(np.asarray(_erased(small_print, words)) < 170) < 0.01:
        words = _with_leftovers(words, small_print, language, tesseract.BLOCK)
    banners = _erased(
        reversed_strokes(level, size, not light), [word for word in words if word.confidence >= 60]
    )
    # The holes in letters and the gaps between bars read as ones and noughts.
    found = _with_leftovers(words, banners, language, tesseract.SPARSE)
    words = [word for word in found if len(word.text) > 1 or word.confidence >= 92 or word in words]
    if not on_paper and not _sure_letters(words):  # Letters so large that they passed for background.
        words = _with_leftovers(words, ImageOps.invert(level) if light else level, language, mode)
    return list(_phrases(words, _View(region, scale, level.size, degrees)))


def _is_reversed(word: Word, image: Image.Image, light: bool) -> bool:
    """Whether a word is only the gaps between the letters on a banner, which read as "eee"."""
    x0, y0, x1, y1 = word.box
    margin = min(x1 - x0, y1 - y0) / 3
    around = x0, max(y0 - margin, 0), x1, min(y1 + margin, image.height)
    ground = ImageStat.Stat(image.crop(around)).median[0]
    return word.confidence < 93 and (ground > 190 if light else ground < 70)


def _turned(image: Image.Image, degrees: float) -> Image.Image:
    ground = int(np.median(np.asarray(image)[::16, ::16]))
    return image.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=ground)


def _read_any_way_up(
    image: Image.Image, skew: float, language: str, mode: int, is_page: bool
) -> tuple[float, list[Word]]:
    """Most pages are upright, so another way up is tried only when the reading is mostly nonsense."""
    words = tesseract.recognise(_turned(image, skew), language, mode)
    best = skew, words
    if _sure_letters(words) >= 0.2 * _letters(words) or _letters(words) < 12:
        return best
    tall = sum(len(w.text) for w in words if w.sideways or w.box[3] - w.box[1] > 1.3 * (w.box[2] - w.box[0]))
    turns: tuple[int, ...] = (90, 270, 180)
    if 2 * tall <= sum(len(word.text) for word in words):
        turns = (180, 90, 270) if is_page else (180,) if mode == tesseract.PAGE else ()
    for turn in turns:
        turned = tesseract.recognise(_turned(image, skew + turn), language, mode)
        if _sure_letters(turned) > 2 * _sure_letters(best[1]) + 6:
            best = skew + turn, turned
            if _sure_letters(turned) >= 0.6 * _letters(turned):
                break
    return best


def _letters(words: list[Word]) -> int:
    return sum(len(word.text) for word in words if len(word.text) > 2 or TAKES_NO_SPACE.match(word.text))


def _sure_letters(words: list[Word]) -> int:
    upright_words = (word for word in words if not word.sideways or TAKES_NO_SPACE.match(word.text))
    return _letters([word for word in upright_words if word.confidence >= _SURE])


def _with_leftovers(words: list[Word], image: Image.Image, language: str, mode: int) -> list[Word]:
    """Read again what the first pass missed: lone digits in a table, labels on coloured shapes."""
    sure = [
        word
        for word in words
        if word.confidence >= (40 if mode == tesseract.BLOCK else _SURE) and _has_letters(word)
    ]
    rest = _erased(image, sure)
    gray = np.asarray(rest, dtype=np.int16)[::2, ::2]
    across = gray[:, 1:] - gray[:, :-1]
    if np.count_nonzero(np.abs(across[1:] - across[:-1]) > 50) < (12 if mode == tesseract.BLOCK else 40):
        return words
    first_line = max((word.line for word in words), default=0) + 1
    found = [
        word._replace(line=first_line + word.line)
        for word in tesseract.recognise(rest, language, mode)
        if word.confidence >= _SURE and not word.sideways and _has_letters(word)
    ]
    found = [word for word in found if not any(touches(word.box, old.box, -2) for old in sure)]
    # A short word does not replace a longer one that it is only a part of.
    found = [w for w in found if not any(touches(w.box, old.box, -2) and _outweighs(old, w) for old in words)]
    merged, unplaced = [], list(found)
    for old in words:
        better = [word for word in found if touches(word.box, old.box, -2)]
        if not better:
            merged.append(old)
        # A word that is read again keeps its place in its line.
        for word in better if not old.sideways else ():
            if word in unplaced and abs(word.baseline - old.baseline) < 0.4 * min(old.size, word.size):
                merged.append(word._replace(line=old.line, baseline=old.baseline, size=old.size))
                unplaced.remove(word)
    return merged + unplaced


def _erased(image: Image.Image, words: list[Word]) -> Image.Image:
    image = image.copy()
    eraser = ImageDraw.Draw(image)
    for x0, y0, x1, y1 in (word.box for word in words if _has_letters(word)):
        eraser.rectangle((x0 - 3, y0 - 3, x1 + 3, y1 + 3), fill=255)
    return image


def _outweighs(old: Word, new: Word) -> bool:
    return old.confidence >= 40 and len(old.text) > len(new.text) + 1


def _has_letters(word: Word) -> bool:
    return any(map(str.isalnum, word.text))


def _phrases(words: list[Word], view: _View) -> Iterator[Phrase]:
    turn = round(view.degrees / 90) * 90 % 360
    x0, y0, x1, y1 = upright(view.region, turn)
    for run in _runs(words):
        if not _is_credible(run):
            continue
        box = bounds(word.box for word in run)
        if run[0].sideways:
            yield _sideways_phrase(run, view.on_page(box), turn)
            continue
        left, baseline = view.centred(box[0], median(word.baseline for word in run))
        left, baseline = left + (x0 + x1) / 2, baseline + (y0 + y1) / 2
        right = left + (box[2] - box[0]) / view.scale
        size = min(1.05 * run[0].size, 2 * (box[3] - box[1])) / view.scale
        if text := tidy(_joined(run)):
            yield Phrase(text, view.on_page(box), left, right, baseline, max(size, 1.0), turn, is_exact=False)


def _sideways_phrase(run: list[Word], box: Rect, page_turn: int) -> Phrase:
    """An axis title, or a line of vertical Japanese."""
    downwards = run[-1].box[1] > run[0].box[1] or TAKES_NO_SPACE.match(run[0].text)
    turn = (page_turn + (90 if downwards else 270)) % 360
    left, top, right, bottom = upright(box, turn)
    return Phrase(
        tidy(_joined(run)), box, left, right, 0.2 * top + 0.8 * bottom, bottom - top, turn, is_exact=False
    )


def _runs(words: list[Word]) -> Iterator[list[Word]]:
    """Words in reading order, cut at wide gaps and at a table's rules, which are read as bars."""
    for _, line in groupby(words, key=lambda word: word.line):
        run: list[Word] = []
        for word in line:
            if not word.text.strip("|_") or (word.confidence < 30 and not _has_letters(word)):
                continue
            if (
                run
                and max(word.box[0] - run[-1].box[2], run[-1].box[0] - word.box[2]) > _WORD_GAP * word.size
            ):
                yield run
                run = []
            run.append(word)
        if run:
            yield run


def _is_credible(run: list[Word]) -> bool:
    """Tesseract finds short, unsure words in any texture."""
    length = sum(len(word.text) for word in run)
    confidence = sum(word.confidence * len(word.text) for word in run) / length
    characters = [character for word in run for character in word.text if character.isalnum()]
    if len(characters) <= 2:
        return bool(characters) and confidence >= (70 if characters[0].isdigit() else 88)
    return confidence >= (60 if len(characters) < 8 else 40)


def _joined(run: list[Word]) -> str:
    # The English model has no bullet, and reads one as its nearest sign.
    text = (
        "•"
        if len(run) > 1 and run[0].text in ("¢", "«", "°", "e", "=") and run[1].text[0].isupper()
        else run[0].text
    )
    for word in run[1:]:
        text += (
            word.text
            if TAKES_NO_SPACE.match(text[-1]) and TAKES_NO_SPACE.match(word.text)
            else " " + word.text
        )
    return text
