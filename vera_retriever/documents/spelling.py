"""From the characters that a PDF stores to the text that they spell."""

import re
import unicodedata

import regex

from vera_retriever.documents.phrases import NUMBER

LOST = "\ufffd"
"""Stands for a letter that the PDF draws but does not name."""

_ACCENTS = {
    "´": "\u0301",
    "¨": "\u0308",
    "ˆ": "\u0302",
    "˜": "\u0303",
    "ˇ": "\u030c",
    "¸": "\u0327",
    "˚": "\u030a",
}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_SHAPED_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe10-\ufe4f\ufe70-\ufefc]+")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_UNMAPPED_RUN = re.compile(_UNMAPPED.pattern + "+")
# A symbol font's signs and InDesign's tabs often touch the start of a line or the end of a word.
_ORNAMENT = re.compile("[\x07\x08\uf020-\uf0ff]")
_LETTER = regex.compile(r"[\p{L}\p{M}\d]")
_UNPRINTED = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\ufeff\ud800-\udfff]")
_LEADER = re.compile(r"(?: ?[.·…]){5,}")
_WORD = regex.compile(r"\p{Latin}{4,}")
_SYMBOL = re.compile(r"[!\"#$%&*+;<=>?@\\^`~]")


def tidy(text: str) -> str:
    """Single spaces, whole letters, and no dot leaders or characters that stand for nothing."""
    if not (text.isascii() and text.isprintable()):
        text = text.strip()
        if _UNMAPPED.match(text) and not text[1:2].strip():
            text = "•" + text[1:]  # A lone symbol from a dingbat font.
        if text.endswith("\xad"):
            text += "-"
        text = _UNMAPPED_RUN.sub(_lost_letters, _UNPRINTED.sub("", text))
        text = _SHAPED_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", _LOOSE_ACCENT.sub(_accented, text))
    if ".." in text or ". ." in text or "……" in text:
        text = _LEADER.sub(" ", text)
    return " ".join(text.split())


def _accented(found: re.Match[str]) -> str:
    """TeX draws an accent and then its letter; people also type ´ for an apostrophe."""
    letter = unicodedata.normalize("NFC", found[2].replace("ı", "i") + _ACCENTS[found[1]])
    return letter if len(letter) == 1 and found[0] != "´s" else found[0]


def _lost_letters(found: re.Match[str]) -> str:
    """Unmapped glyphs in a word are letters; apart from one, or by the dozen, they are ornaments."""
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    in_word = _LETTER.match(before) or (_LETTER.match(after) and not after.isupper())
    if _ORNAMENT.match(found[0]) and not (before and _LETTER.match(after)):
        return ""
    is_word = len(found[0]) >= 3 and before and after
    return LOST * len(found[0]) if (in_word or is_word) and len(found[0]) < 12 else ""


def is_unmapped(text: str) -> bool:
    """Whether so much of the text set in one font has no characters that only OCR can read it."""
    if text.isascii() and text.isprintable():
        return False
    letters = "".join(word for word in text[:600].split() if len(word) >= 3)  # Bullets stand alone.
    return len(_UNMAPPED.findall(letters)) > 0.3 * len(letters)


def is_garbled(text: str) -> bool:
    """Whether the text set in one font looks like the work of a broken character map. It may not be."""
    sample = text[:600]
    words = sample.split()
    long_words = [word for word in words if len(word) >= 3]
    if not long_words:
        return False  # Bullets and mathematical signs stand alone.
    letters = "".join(long_words)
    # Glyphs numbered in order of use come out as the first characters of ASCII: !"#$%&.
    if len(_SYMBOL.findall(letters)) > 0.15 * len(letters):
        soup = "".join(word for word in long_words if not NUMBER.fullmatch(word))
        symbols = _SYMBOL.findall(soup)
        if len(set(symbols)) >= 3 and len(symbols) > 0.15 * len(letters) > sum(map(str.islower, soup)):
            return True
    # Shuffled letters: words in the Latin alphabet are over a quarter vowels, and favour a few letters.
    latin = unicodedata.normalize("NFD", "".join(_WORD.findall(sample)).lower()).encode("ascii", "ignore")
    if len(latin) < 30 or len(latin) < 0.5 * len(letters) or len(set(latin)) < 12:
        return False
    vowels, favourites = (
        1 - len(latin.translate(None, kept)) / len(latin) for kept in (b"aeiou", b"aeinorst")
    )
    return vowels < 0.24 and favourites < 0.42
