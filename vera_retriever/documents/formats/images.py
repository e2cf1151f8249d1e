"""Image files as PDFs, a page for each frame."""

import io
import re
import warnings

import numpy as np
import pymupdf
from PIL import ExifTags, Image, ImageOps

from vera_retriever.documents.engine import opened, save
from vera_retriever.documents.formats.base import Format
from vera_retriever.documents.options import MAX_PIXELS, Unreadable, check_page_count, check_pixels
from vera_retriever.documents.typeset.manuscript import Picture

_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|II[*+]\0|MM\0[*+]|GIF8[79]a|BM....\0\0\0\0", re.S
)
_ASSUMED_DPI = 150.0
_LARGEST_INSET = 2400  # In pixels: more than OCR uses across a typeset page.
_DECODING_ERRORS = (OSError, SyntaxError, ValueError, TypeError, EOFError)


def image_to_pdf(data: bytes) -> bytes:
    with opened() as document, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # We have a limit of our own.
        try:
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            # Only a TIFF's frames are pages; those of other formats are animation or previews.
            frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            check_page_count(frames)
            for frame in range(frames):
                image.seek(frame)
                check_pixels(*image.size)
                _add_page(document, image, data)
        except Image.DecompressionBombError:
            raise Unreadable(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
        except _DECODING_ERRORS:
            raise Unreadable("the image is truncated or damaged") from None
        return save(document)


def as_picture(
    data: bytes | None, description: str, width: float = 0, crop: tuple[float, ...] = (0, 0, 0, 0)
) -> Picture:
    """An image inside a document. `crop` is the share cut from the left, top, right and bottom."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            image: Image.Image = Image.open(io.BytesIO(data or b""), formats=_FORMATS)
            check_pixels(*image.size)
            kind = "JPEG" if image.format in ("JPEG", "MPO") else "PNG"
            image = _on_white(ImageOps.exif_transpose(image))
            left, top, right, bottom = (
                max(share, 0) * side for share, side in zip(crop, image.size * 2, strict=True)
            )
            image = image.crop((left, top, image.width - right, image.height - bottom))
            width = max(width, min(image.width * 72 / _ASSUMED_DPI, 2 * width)) or image.width * 0.75
            image.thumbnail((_LARGEST_INSET, _LARGEST_INSET))
            image.save(encoded := io.BytesIO(), kind, quality=92, compress_level=1)
        except (*_DECODING_ERRORS, Image.DecompressionBombError, SystemError):
            return Picture(None, description)
    return Picture(encoded.getvalue(), description, width, width * image.height / image.width)


def _add_page(document: pymupdf.Document, image: Image.Image, original: bytes) -> None:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    # A fax has fewer lines than dots to the inch.
    x_dpi, y_dpi = (
        float(dpi) if 50 <= dpi <= 2400 else _ASSUMED_DPI for dpi in image.info.get("dpi", (0, 0))
    )
    if orientation >= 5:
        x_dpi, y_dpi = y_dpi, x_dpi
    photograph = image.format in ("JPEG", "MPO")
    unchanged = photograph and orientation == 1 and image.mode in ("L", "RGB")
    image.load()
    if not unchanged:
        image = _on_white(ImageOps.exif_transpose(image))
        encoded = io.BytesIO()
        image.save(encoded, "JPEG" if photograph else "PNG", quality=92, compress_level=1)
        original = encoded.getvalue()
    page = document.new_page(width=image.width * 72 / x_dpi, height=image.height * 72 / y_dpi)
    number = page.insert_image(page.rect, stream=original, keep_proportion=False)
    # PyMuPDF names the image at random, but a file must always give the same PDF: its digest is a key.
    name, (contents,) = page.get_images()[0][7], page.get_contents()
    resources = int(document.xref_get_key(page.xref, "Resources")[1].split()[0])
    document.xref_set_key(resources, "XObject", f"<</Scan {number} 0 R>>")
    document.update_stream(contents, document.xref_stream(contents).replace(name.encode(), b"Scan"))


def _on_white(image: Image.Image) -> Image.Image:
    """The image as a viewer shows it, in at most 8 bits a channel and with no transparency."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=np.float32)
        return Image.fromarray((values.clip(0) * (255 / (float(values.max()) or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(image, mask=image)
        return paper
    return image if image.mode in ("1", "L", "RGB") else image.convert("RGB")


IMAGE = Format(
    frozenset({".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif"}),
    lambda file: bool(_SIGNATURE.match(file.data)),
    lambda file: image_to_pdf(file.data),
)
