"""Preparing a picture of text for Tesseract, which wants dark, level lines on white and little else."""

import math

import numpy as np
import pymupdf
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from vera_retriever.documents.engine import rasterise
from vera_retriever.documents.rects import Rect, area

OCR_PIXELS = 6e6  # A letter page at 250 dpi.
_SMALL_PIXELS = 2.5e6
_MAX_OCR_PIXELS = 36e6
_MAX_SKEW = 12.0

Gray = NDArray[np.uint8]


def ocr_scale(page: Rect, resolution: float | None) -> float:
    """Pixels to the point: a fixed budget, less for a coarse scan, and more for a large and fine one."""
    scale = math.sqrt(OCR_PIXELS / area(page))
    if resolution is not None:
        scale = min(max(scale, min(resolution, 300 / 72)), useful_scale(page, resolution))
    return min(scale, math.sqrt(_MAX_OCR_PIXELS / area(page)), 30_000 / max(page))


def useful_scale(region: Rect, resolution: float) -> float:
    """How far an image is worth enlarging: twice, or three times if it is small, as its letters then are."""
    return max(2 * resolution, min(3 * resolution, math.sqrt(_SMALL_PIXELS / area(region))))


def ocr_picture(
    content: pymupdf.DisplayList, region: Rect, scale: float, known: list[Rect], resolution: float | None
) -> Image.Image:
    """A region in gray, without the text that is already known. It has a `resolution` if it is an image."""

    def size(scale: float) -> tuple[int, int]:
        return max(round((region[2] - region[0]) * scale), 8), max(round((region[3] - region[1]) * scale), 8)

    # Beyond twice its size MuPDF draws an image's pixels as squares, which Tesseract reads badly.
    drawn = scale if resolution is None or scale <= 2 * resolution else 1.5 * resolution
    image = Image.fromarray(rasterise(content, size(drawn), region, without_text=known)).convert("L")
    return image.resize(size(scale), Image.Resampling.LANCZOS)


def strokes(image: Image.Image, thickest: int, longest: int, light: bool) -> Image.Image:
    """The dark (or the light) strokes of a gray image, as black on white.

    Shapes over `thickest` pixels across and lines over `longest` pixels long are taken for background.
    That removes panels, bars, axes and grids, next to which Tesseract overlooks words.
    """
    gray = 255 - np.asarray(image) if light else np.asarray(image)
    ground = _closed(gray, thickest, thickest)
    for height, width in (1, longest), (longest, 1):
        ground = np.minimum(ground, _closed(gray, height, width))
    # As a share of the contrast there was room for, so that black on mid-gray is as strong as black on white.
    return Image.fromarray(
        255 - ((ground - gray) * (255 / np.maximum(ground, np.float32(110)))).astype(np.uint8)
    )


def _closed(gray: Gray, height: int, width: int) -> Gray:
    """The image with every dark mark that a rectangle of this size does not fit inside filled in."""
    result = np.pad(gray, ((height - 1, height - 1), (width - 1, width - 1)), constant_values=255)
    for extreme in np.maximum, np.minimum:
        for length in height, width:
            covered = 1
            while covered < length:
                step = min(covered, length - covered)
                result = extreme(result[:-step], result[step:])
                covered += step
            result = result.T
    return result


def reversed_strokes(image: Image.Image, size: int, light: bool) -> Image.Image:
    """The strokes of letters about `size` pixels tall on the bars and banners that contrast with the page."""
    ground = image.filter(ImageFilter.BoxBlur(size * 2 // 3))
    on_page = ground.point(lambda value: 255 * (value > 165 if light else value < 110))
    marks = strokes(image, max(size // 2, 12), max(3 * size, 80), light)
    marks.paste(255, mask=on_page)
    return marks


def has_light_text(image: Image.Image) -> bool:
    """Whether the thin marks in a gray image are mostly lighter than their ground."""
    small = image.reduce(max(max(image.size) // 700, 1))
    gray = np.asarray(small)
    # The gaps between letters are thin too, but they are the colour of the ground.
    ground = np.asarray(
        small.reduce(4).filter(ImageFilter.MedianFilter(7)).resize(small.size), dtype=np.int16
    )
    dark = (_closed(gray, 7, 7) - gray > 60) & (gray < ground - 40)
    light = (_closed(255 - gray, 7, 7) - (255 - gray) > 60) & (gray > ground + 40)
    return bool(light.sum() > dark.sum())


def is_paper(image: Image.Image) -> bool:
    """Whether the image is dark marks on an even, light ground already."""
    sample = np.asarray(image.resize((64, 64), Image.Resampling.BOX))
    ground = np.median(sample)
    return bool(ground > 190 and np.mean(sample < 0.65 * ground) < 0.015)


def slant(image: Image.Image) -> float:
    """The turn, in degrees anticlockwise, that makes the lines level; 0 if that is not clear."""
    gray = np.asarray(image.reduce(max(max(image.size) // 900, 1)), dtype=np.int16)
    # The edges of letters: unlike their bodies, these are as many on a dark ground as on a light one.
    ys, xs = np.nonzero(np.abs(gray[1:, 1:] - gray[1:, :-1]) + np.abs(gray[1:, 1:] - gray[:-1, 1:]) > 60)
    if len(xs) < 200:
        return 0.0
    stride = len(xs) // 20_000 + 1
    xs, ys = xs[::stride], ys[::stride]

    def sharpness(degrees: float) -> float:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        # The lines may run across the page or down it.
        profiles = (
            np.bincount((p - p.min() + 0.5).astype(int)) for p in (ys * cos - xs * sin, xs * cos + ys * sin)
        )
        return max(float(np.square(profile[3:] - profile[:-3]).sum()) for profile in profiles)

    rough = max(np.arange(-_MAX_SKEW, _MAX_SKEW + 0.1, 0.5), key=sharpness)
    best = float(max(rough + np.arange(-0.4, 0.5, 0.1), key=sharpness))
    return best if abs(best) > 0.25 and sharpness(best) > 1.2 * sharpness(0) else 0.0
