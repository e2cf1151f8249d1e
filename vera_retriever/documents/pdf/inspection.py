"""One look at a PDF page: its visible text, its pictures, and whether it needs OCR."""

import zlib
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import numpy as np
import pymupdf

from vera_retriever.documents.layout.sidebars import mark_sidebars
from vera_retriever.documents.options import check_pixels
from vera_retriever.documents.pdf.ink import Ink
from vera_retriever.documents.pdf.overlaps import find_patches, join_vertical, overlapping, without_repeats
from vera_retriever.documents.pdf.pictures import (
    find_charts,
    find_images,
    find_lettering,
    find_outlines,
    sort_paths,
)
from vera_retriever.documents.pdf.rules import find_rules, fit_strokes
from vera_retriever.documents.pdf.stored_lines import Json
from vera_retriever.documents.pdf.textlayer import TextLayer
from vera_retriever.documents.pdf.tracking import join_letters
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Nearby, Rect, area, cluster, holds, touches

# MuPDF would spell out an Arabic ligature before putting the line in order, and so backwards.
_FLAGS = (
    pymupdf.TEXT_CLIP
    | pymupdf.TEXT_PRESERVE_LIGATURES
    | pymupdf.TEXT_COLLECT_VECTORS
    | pymupdf.TEXT_PRESERVE_WHITESPACE
)

Need = Literal["none", "likely", "certain"]


@dataclass
class Inspection:
    """All in points, on the page as displayed."""

    width: float
    height: float
    phrases: list[Phrase]
    rules: list[Rect]
    pictures: dict[Rect, int]
    """Each with a checksum of its pixels, by which one that is on many pages is known."""
    figures: list[Rect]
    """The pictures whose words are labels, as opposed to the page's own text."""
    unread: list[Rect]
    resolution: float | None
    """Pixels to the point in the image that the page is a scan of, if it is one."""
    ocr_need: Need
    """`likely` where the page may be only a photograph, or is readable in the main without OCR."""
    scanner_text: list[Phrase]
    """A scan's invisible text layer, which may be wrong."""


def resolutions(content: pymupdf.DisplayList, regions: list[Rect], known: Nearby[Rect]) -> list[float | None]:
    """Pixels to the point in each region, if whatever text it has beyond the `known` is in images."""
    blocks = pymupdf.TextPage(content.get_textpage(_FLAGS)).extractDICT()["blocks"]
    lines = [line["bbox"] for block in blocks for line in block.get("lines", ()) if _has_text(line)]
    unknown = [line for line in lines if not any(holds(rect, line) for rect in known(line))]
    drawn = Nearby(sort_paths(blocks).glyphs + unknown, lambda rect: rect)
    images = Nearby(list(_images(content, tuple(content.rect)).items()), lambda image: image[0])
    return [
        None
        if any(holds(region, rect) for rect in drawn(region))
        else max((resolution for _, resolution in images(region)), default=None)
        for region in regions
    ]


def _has_text(line: Json) -> bool:
    return any(span["text"].strip() for span in line["spans"])


def inspect_page(content: pymupdf.DisplayList) -> Inspection:
    width, height = content.rect.width, content.rect.height
    page = 0.0, 0.0, width, height
    images = _images(content, page)
    layer = TextLayer(pymupdf.TextPage(content.get_textpage(_FLAGS)))
    ink = Ink(
        content, layer.small_size, has_graphics=bool(images) or any(block["type"] for block in layer.blocks)
    )
    phrases, garbled = _visible_text(content, layer, ink)

    fit_strokes(content, layer.blocks)
    paths = sort_paths(layer.blocks)
    phrases_at = Nearby(phrases, attrgetter("box"))
    mark_sidebars(phrases_at, paths.boxes)
    # A scanner lays invisible text over its picture, and so does Word over a title that it draws as one.
    scanner_text = (
        [p for p in layer.unpainted() if ink.detail(p.box) > len(p.text)] if images or paths.glyphs else []
    )
    rasters = find_images(list(images), phrases_at, ink, page)
    outlines = [
        rect
        for rect in find_outlines(paths, phrases_at)
        if ink.detail(rect) > 0.03 * area(rect) * ink.scale**2
    ]
    charts = [
        chart
        for chart in find_charts(paths, phrases_at, ink, page)
        if sum(area(rect) for rect in outlines if holds(chart, rect)) < 0.4 * area(chart)
    ]
    wordless = [
        chart for chart in charts if not any(holds(chart, phrase.box) for phrase in phrases_at(chart))
    ]
    lettering = find_lettering(list(images), phrases_at, ink)
    unread = cluster(
        rasters + lettering + outlines + wordless + cluster((phrase.box for phrase in garbled), 20.0), 0.0
    )
    need = _ocr_need(phrases, garbled, list(images), outlines, bool(paths.shapes), ink, page)
    is_scan = need != "none" and not garbled and not outlines and bool(images)
    if need == "none" and sum(len(phrase.text) for phrase in scanner_text) >= 15:
        need = "likely"
    pictures = {
        rect: zlib.crc32(ink.backdrop(rect).tobytes())
        for rect in cluster(rasters + charts, -3.0)
        if is_scan
        or sum(area(phrase.box) for phrase in scanner_text if holds(rect, phrase.box)) < 0.4 * area(rect)
    }
    # On a scan or a slide, the picture is the page: its words have headings and paragraphs like any others.
    figures = [] if is_scan else [rect for rect in pictures if area(rect) < 0.7 * area(page)]
    resolution = max(images.values()) if is_scan else None
    rules = find_rules(layer.blocks)
    return Inspection(
        width, height, phrases, rules, pictures, figures, unread, resolution, need, scanner_text
    )


def _visible_text(
    content: pymupdf.DisplayList, layer: TextLayer, ink: Ink
) -> tuple[list[Phrase], list[Phrase]]:
    """The readable phrases and the garbled ones."""
    phrases, garbled = layer.visible(ink)
    if pairs := list(overlapping(phrases)):
        # Only here, since extractBLOCKS leaks its strings.
        drawn = pymupdf.TextPage(content.get_textpage(_FLAGS | pymupdf.TEXT_PRESERVE_IMAGES)).extractBLOCKS()
        if patches := find_patches(pairs, drawn):
            phrases, garbled = layer.visible(ink, patches)
            pairs = list(overlapping(phrases))
        phrases = without_repeats(phrases, pairs)
    return join_letters(join_vertical(phrases)), garbled


def _images(content: pymupdf.DisplayList, page: Rect) -> dict[Rect, float]:
    """Where each image is, and its pixels to the point."""
    # Apart from the text, whose extraction would encode every image that the page holds.
    textpage = pymupdf.TextPage(content.get_textpage(pymupdf.TEXT_CLIP | pymupdf.TEXT_PRESERVE_IMAGES))
    images = {}
    for image in textpage.extractIMGINFO():
        x0, y0, x1, y1 = rect = image["bbox"]
        if touches(page, rect):
            check_pixels(image["width"], image["height"])
            visible = max(x0, 0.0), max(y0, 0.0), min(x1, page[2]), min(y1, page[3])
            images[visible] = (image["width"] * image["height"] / max(area(rect), 1)) ** 0.5
    return images


def _room_for_pictures(characters: int) -> float:
    """The share of a page that images may cover, beside so much stored text, before it may be a scan."""
    return 0.7 if characters > 200 else 0.5 if characters >= 30 else 0.2


def _ocr_need(
    phrases: list[Phrase],
    garbled: list[Phrase],
    images: list[Rect],
    outlines: list[Rect],
    has_shapes: bool,
    ink: Ink,
    page: Rect,
) -> Need:
    readable, unreadable = (sum([len(phrase.text) for phrase in group]) for group in (phrases, garbled))
    if unreadable > readable:
        return "certain"
    if sum(map(area, outlines)) > sum([area(phrase.box) for phrase in phrases if outlines]):
        return "likely" if phrases else "certain"
    if unreadable >= 60:
        return "likely"
    if not images and (phrases or not has_shapes):
        return "none"
    covered = sum(map(area, images)) / area(page)
    if phrases and covered < _room_for_pictures(readable):
        return "none"
    detail = ink.detail()
    if detail < max(10, 0.7 * ink.text_pixels()):
        return "none"
    gray = ink.backdrop()[::3, ::3]
    on_paper = np.mean(np.abs(gray - np.median(gray)) < 25) > 0.7
    if on_paper and covered > 0.5 and readable < 100:
        return "certain"
    return "likely" if on_paper or readable < 30 else "none"
