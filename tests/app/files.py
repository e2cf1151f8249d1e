import numpy as np
import pymupdf

from vera_retriever.evidence.drawing import MARKER


def pdf_of(*pages, password=None):
    with pymupdf.open() as pdf:
        for text in pages:
            pdf.new_page().insert_text((72, 72), text)
        locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password} if password else {}
        return pdf.tobytes(**locked)


def highlighted_text(content):
    with pymupdf.open(stream=content) as pdf:
        return " ".join(page.get_textbox(mark.rect) for page in pdf for mark in page.annots())


def marked_share(image, box):
    """How much of a box has the highlighter's colour."""
    region = image.convert("RGB").crop(
        [round(edge * side) for edge, side in zip(box, image.size * 2, strict=True)]
    )
    return (np.abs(np.asarray(region).astype(int) - MARKER).max(axis=-1) < 25).mean()
