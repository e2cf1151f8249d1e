"""Finding photographs, charts and diagrams among a page's images and paths."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from vera_retriever.documents.pdf.ink import Ink
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Nearby, Rect, area, bounds, cluster, holds, touches

_SMALLEST_PICTURE = 0.012  # Of the page. Icons and most logos are smaller.
_THIN = 2.5  # Points. Anything thinner is a rule.


class Paths(NamedTuple):
    """A page's vector drawing, by what each path may be."""

    rules: list[Rect]
    boxes: list[Rect]
    shapes: list[Rect]
    """Curves and slanted lines."""
    glyphs: list[Rect]
    """Filled shapes no taller than letters, which text drawn as outlines is made of."""


def sort_paths(blocks: list[dict[str, Any]]) -> Paths:
    paths = Paths([], [], [], [])
    colour = None
    for block in blocks:
        if block["type"] != 3 or block["alpha"] < 20:
            continue
        x0, y0, x1, y1 = rect = block["bbox"]
        if not block["isrect"] and not block["stroked"] and _THIN < y1 - y0 < 40:
            paths.glyphs.append(rect)
        if x1 - x0 < _THIN or y1 - y0 < _THIN:
            if block["color"] != 0xFFFFFF:
                paths.rules.append(rect)
        elif not block["isrect"]:
            paths.shapes.append(rect)
        elif block["color"] != 0xFFFFFF:
            # The shaded cells of a table row are one stripe.
            if block["color"] == colour and _extends(paths.boxes[-1], rect):
                rect = bounds([paths.boxes.pop(), rect])
            paths.boxes.append(rect)
            colour = block["color"]
    return paths


def _extends(stripe: Rect, box: Rect) -> bool:
    return box[1] > stripe[1] - 0.6 and box[3] < stripe[3] + 0.6 and touches(stripe, box, 1.0)


def find_images(images: list[Rect], phrases: Nearby[Phrase], ink: Ink, page: Rect) -> list[Rect]:
    """The raster images that show something, as opposed to icons, washes and backgrounds to the text."""
    # Producers cut one image into strips; but a photograph on a background is not part of it.
    large = [image for image in images if area(image) > 0.7 * area(page)]
    tiles = cluster((image for image in images if image not in large), 1.0)
    found = [tile for tile in tiles if _is_picture(tile, phrases, ink, page)]
    return found or [image for image in large[:1] if _is_picture(image, phrases, ink, page)]


def _is_picture(rect: Rect, phrases: Nearby[Phrase], ink: Ink, page: Rect) -> bool:
    if not _is_large(rect, page) or _is_behind_prose(rect, phrases):
        return False
    inner = rect[0] + 3, rect[1] + 3, rect[2] - 3, rect[3] - 3
    gray = ink.backdrop(inner)
    soft_photograph = (
        gray.size > 0 and gray.std() > 25 and not any(holds(rect, phrase.box) for phrase in phrases(rect))
    )
    return soft_photograph or ink.detail(inner) > 60


def _is_large(rect: Rect, page: Rect) -> bool:
    return area(rect) >= _SMALLEST_PICTURE * area(page) and min(rect[2] - rect[0], rect[3] - rect[1]) > 24


def _is_behind_prose(rect: Rect, phrases: Nearby[Phrase]) -> bool:
    inside = [phrase for phrase in phrases(rect) if holds(rect, phrase.box)]
    covered = sum(area(phrase.box) for phrase in inside)
    prose = sum(area(phrase.box) for phrase in inside if phrase.is_prose)
    return covered > 0.3 * area(rect) or prose > 0.17 * area(rect)


def find_charts(paths: Paths, phrases: Nearby[Phrase], ink: Ink, page: Rect) -> list[Rect]:
    """Vector charts and diagrams, with the labels around them."""
    bars = _bars(paths.boxes, phrases)
    marks = [
        mark
        for mark in bars + paths.shapes
        if area(mark) < 0.6 * area(page) and (area(mark) < 2000 or not _is_behind_prose(mark, phrases))
    ]
    if not marks:
        return []
    # Axes, frames and the boxes of a flow chart hold the marks together.
    scaffold = [rect for rect in paths.rules + paths.boxes if _is_scaffold(rect, phrases, page)]
    marks_at = Nearby(marks, lambda mark: mark)
    charts = []
    for region in cluster(marks + scaffold, 9.0):
        own = [mark for mark in marks_at(region, 1) if holds(region, mark)] if _is_large(region, page) else []
        if own and _is_chart(region, own, phrases) and ink.detail(region) > 2:
            charts.append(_with_labels(region, phrases))
    return cluster(charts, 0.0)


def _is_scaffold(rect: Rect, phrases: Nearby[Phrase], page: Rect) -> bool:
    if rect[2] - rect[0] > 0.9 * page[2] or rect[3] - rect[1] > 0.7 * page[3]:
        return False
    return area(rect) < 5000 or not _is_behind_prose(rect, phrases)


def _bars(boxes: list[Rect], phrases: Nearby[Phrase]) -> list[Rect]:
    """Boxes of one thickness and several lengths on a common base, which a table's shading never is."""
    series = defaultdict(list)
    for box in boxes:
        x0, y0, x1, y1 = box
        series["upright", round(y1), round(x1 - x0)].append((round(y1 - y0), box))
        series["rightward", round(x0), round(y1 - y0)].append((round(x1 - x0), box))
        series["leftward", round(x1), round(y1 - y0)].append((round(x1 - x0), box))
    bars = []
    for (direction, _, thickness), members in series.items():
        if len(members) < 2 or len({length // 2 for length, _ in members}) < max(2, 0.6 * len(members)):
            continue
        axis = 0 if direction == "upright" else 1
        rects = sorted((box for _, box in members), key=lambda box: box[axis])
        gaps = sorted(after[axis] - before[axis + 2] for before, after in pairwise(rects))
        if gaps[0] < -1 or gaps[len(gaps) // 2] > 4 * thickness or (len(rects) == 2 and gaps[0] < 1):
            continue
        extent = bounds(rects)
        written = [
            p.box for p in dict.fromkeys(p for rect in rects for p in phrases(rect) if holds(rect, p.box))
        ]
        # A bar carries its value at most; a shaded row carries a label and several.
        if len(written) <= 1.5 * len(rects) and sum(map(area, written)) < 0.35 * sum(map(area, rects)):
            bars += [extent, *rects]
    return bars


def _is_chart(region: Rect, marks: list[Rect], phrases: Nearby[Phrase]) -> bool:
    if _is_behind_prose(region, phrases) or area(bounds(marks)) < 0.15 * area(region):
        return False
    if len(marks) >= 3:
        # Ticks and icons in the cells of a table are many, but all small.
        written = sum(area(phrase.box) for phrase in phrases(region) if holds(region, phrase.box))
        return sum(map(area, marks)) > 0.5 * written
    return sum(phrase.is_number for phrase in phrases(region, 15)) >= 4


def _with_labels(region: Rect, phrases: Nearby[Phrase]) -> Rect:
    for _ in range(2):  # The ticks, then the titles beyond them.
        labels = [phrase for phrase in phrases(region, 12.0) if phrase.turn or not phrase.is_prose]
        near = [label.box for label in labels if touches(region, label.box, min(label.size, 12.0))]
        grown = bounds([region, *near])
        if any(
            p.is_prose and not p.turn and holds(grown, p.box) and not holds(region, p.box)
            for p in phrases(grown)
        ):
            break
        region = grown
    return region


def find_lettering(images: list[Rect], phrases: Nearby[Phrase], ink: Ink) -> list[Rect]:
    """Images the shape of a line of text, too thin to be pictures: Word draws a title with effects as one."""
    strips = cluster((image for image in images if 6 < image[3] - image[1] < 45), 1.0)
    return [
        strip
        for strip in strips
        if strip[2] - strip[0] > 5 * (strip[3] - strip[1])
        and ink.detail(strip) > 0.03 * area(strip) * ink.scale**2
        and not any(holds(strip, phrase.box) for phrase in phrases(strip))
    ]


def find_outlines(paths: Paths, phrases: Nearby[Phrase]) -> list[Rect]:
    """Where words may have been drawn as paths: small filled shapes in a row, or one long one."""
    words = []
    for run in cluster(paths.glyphs, 5.0):
        wide = run[2] - run[0] > max(2.5 * min(run[3] - run[1], 20), 25)
        if wide and not phrases(run):
            words.append(run)
    return cluster(words, 15.0)
