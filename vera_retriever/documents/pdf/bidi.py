"""Undoing the Unicode bidirectional algorithm: from glyphs as they stand to text as it is read."""

import re
import unicodedata
from collections.abc import Sequence

# Letters: Left to right, Right to left, Arabic. Digits: european, arabic. Beside digits: sign, unit, comma.
_KINDS = {"L": "L", "R": "R", "AL": "A", "EN": "e", "AN": "a", "ES": "s", "ET": "u", "CS": "c"}
_EUROPEAN = "u*e+(?:[sc]e+)*u*"
_LATIN = f"(?:{_EUROPEAN})?L(?:[^RA]*(?:L|eu*))?"
# After an Arabic letter, signs and units are no part of a number: 2020-2024 is drawn as 2024-2020.
_ARABIC = "[ea]+(?:c[ea]+)*(?=[^LRA]*A)|a+(?:ca+)*"
_LEFT_TO_RIGHT_RUN = re.compile(f"{_LATIN}|{_ARABIC}|{_EUROPEAN}(?![^LRA]*A)")
_RIGHT_TO_LEFT_RUN = re.compile("[RA](?:[^L]*[RA])?")


def logical_order(glyphs: Sequence[str], on_right_to_left_page: bool) -> str:
    """Right-to-left text in the order it is read, from its glyphs as they stand from left to right."""
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(glyph[0]), ".") for glyph in glyphs)
    ordered = list(glyphs)
    if _is_latin_line(glyphs, kinds, on_right_to_left_page):
        for run in _RIGHT_TO_LEFT_RUN.finditer(kinds):  # A few Arabic or Hebrew words in a Latin line.
            ordered[run.start() : run.end()] = _from_the_right(glyphs[run.start() : run.end()], run[0])
    else:
        ordered = _from_the_right(glyphs, kinds)
    text = "".join(ordered)
    # Producers differ on whether a bracket is stored as typed or as mirrored.
    if 0 <= text.find(")") < text.find("(") and text.rfind(")") < text.rfind("("):
        return text.translate(str.maketrans("()", ")("))
    return text


def _is_latin_line(glyphs: Sequence[str], kinds: str, on_right_to_left_page: bool) -> bool:
    letters = [kind for kind in kinds if kind in "LRA"]
    if 2 * letters.count("L") <= len(letters):
        return False
    # A line ends where its full stop is. Failing that, the page decides unless both ends are Latin.
    if glyphs[0] == "." or glyphs[-1] == ".":
        return glyphs[-1] == "."
    return not on_right_to_left_page or letters[0] == letters[-1] == "L"


def _from_the_right(glyphs: Sequence[str], kinds: str) -> list[str]:
    ordered = list(glyphs)
    for run in _LEFT_TO_RIGHT_RUN.finditer(kinds):
        ordered[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])
    return ordered[::-1]
