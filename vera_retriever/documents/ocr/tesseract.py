"""Tesseract's words for an image, and saying how to install it."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple
from xml.etree import ElementTree

from PIL import Image

from vera_retriever.documents.ocr.processes import PROGRAM, hocr_of
from vera_retriever.documents.rects import Rect

PAGE, BLOCK, SPARSE = 3, 6, 11
"""Tesseract's ways of finding lines: as columns of text, as one block, or anywhere."""
WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)


class Word(NamedTuple):
    """In pixels of the image that was read."""

    text: str
    box: Rect
    confidence: float
    baseline: float
    size: float
    line: int
    sideways: bool


def why_unavailable(language: str) -> str | None:
    """What is missing for OCR in `language`, and the command that installs it; None if nothing is."""
    if not shutil.which(PROGRAM):
        return f"Tesseract is not installed; install it with: {_install_command([])}"
    # Tesseract itself carries on without a missing language if another one is present.
    installed = _installed_packs()
    missing = [code for code in language.split("+") if code not in installed]
    if missing:
        names = "+".join(missing)
        return f"Tesseract has no {names} language pack; install it with: {_install_command(missing)}"
    return None


def installed_languages() -> list[str]:
    """The codes that `ocr_language` may name here."""
    packs = _installed_packs() if shutil.which(PROGRAM) else []
    return [pack for pack in packs if pack not in ("osd", "equ")]


def _installed_packs() -> list[str]:
    command = [PROGRAM, "--list-langs"]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return listing.stdout.replace("\\", "/").splitlines()[1:]


def _install_command(languages: list[str]) -> str:
    if sys.platform == "darwin":
        return "brew install tesseract-lang" if languages else "brew install tesseract"
    if sys.platform == "win32":
        return "winget install --interactive UB-Mannheim.TesseractOCR"
    if not all(code.islower() for code in languages):  # Debian names a script's package by a code of its own.
        return "sudo apt install PACKAGE, where `apt search tesseract-ocr-` names the package"
    packs = [f"tesseract-ocr-{code.replace('_', '-')}" for code in languages]
    return f"sudo apt install {' '.join(packs) or 'tesseract-ocr'}"


def recognise(image: Image.Image, language: str, mode: int) -> list[Word]:
    hocr = hocr_of(image, language, mode)
    words = []
    lines = (node for node in ElementTree.fromstring(hocr).iter() if "x_size" in node.get("title", ""))
    for number, line in enumerate(lines):
        facts = _facts(line)
        slope, offset = facts.get("baseline", (0.0, 0.0))
        left, _, _, bottom = facts["bbox"]
        for node in line:
            x0, y0, x1, y1 = _facts(node)["bbox"]
            baseline = bottom + offset + slope * ((x0 + x1) / 2 - left)
            sideways = (
                "textangle" in facts or abs(slope) > 1 or ("baseline" not in facts and y1 - y0 > x1 - x0)
            )
            if text := "".join(node.itertext()).strip():
                confidence = _facts(node)["x_wconf"][0]
                words.append(
                    Word(text, (x0, y0, x1, y1), confidence, baseline, facts["x_size"][0], number, sideways)
                )
    return words


def _facts(node: ElementTree.Element) -> dict[str, list[float]]:
    entries = (entry.split() for entry in node.get("title", "").split(";"))
    return {name: [float(value) for value in values] for name, *values in entries}
