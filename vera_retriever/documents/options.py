"""How a file is to be read, and how large it may be."""

import re
from dataclasses import dataclass, field

from vera_retriever.errors import UsageError

MAX_FILE_BYTES = 1_000_000_000
MAX_TEXT_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_MARKUP_BYTES = 250_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_CELLS = 3_000_000
MAX_PAGES = 20_000
MAX_PIXELS = 175_000_000  # An A0 sheet at 300 dpi has 140 million.

# Outside Debian, the packs for whole scripts are in a subfolder, and named like script/Latin.
_LANGUAGES = re.compile(r"\w[\w-]*([+/]\w[\w-]*)*")


class Unreadable(Exception):
    """Why a file cannot be read. The reader puts the file's name in front and raises `DocumentError`."""


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise Unreadable(f"it has more than the limit of {MAX_PAGES:,} pages; split it")


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"its tables have more than the limit of {MAX_CELLS:,} cells; split it")


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Unreadable(f"an image of {width:,} x {height:,} is over the limit of {MAX_PIXELS:,} pixels")


@dataclass(frozen=True)
class ReadOptions:
    """`docs/reading.md` explains each."""

    password: str | None = field(default=None, repr=False)
    ocr: str = "auto"
    ocr_language: str = "eng"
    density: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.password, str | None):
            raise UsageError("password must be a string.")
        if self.ocr not in ("auto", "always", "never"):
            raise UsageError(f"ocr must be 'auto', 'always' or 'never', not {self.ocr!r}.")
        if not isinstance(self.ocr_language, str) or not _LANGUAGES.fullmatch(self.ocr_language):
            raise UsageError(
                f"ocr_language must be Tesseract codes such as 'deu' or 'eng+ara', not {self.ocr_language!r}."
            )
        if not isinstance(self.density, int | float) or not 0.25 <= self.density <= 8:
            raise UsageError(f"density must be between 0.25 and 8, not {self.density!r}.")
