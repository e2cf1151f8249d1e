"""What Word draws that is not stored as text: equations, signs from symbol fonts, and form fields."""

from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import attribute, tag_of
from vera_retriever.documents.formats.word.styles import is_on, own_properties

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_SYMBOL = dict(zip(b"abcdefghiklmnpqrstuwxyzDFGLPSW", "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΣΩ", strict=True))
_SYMBOL |= dict(zip(b"-\xa3\xa5\xae\xb0\xb1\xb3\xb4\xb8\xb9\xbb\xd2\xd3\xd4", "−≤∞→°±≥×÷≠≈®©™", strict=True))
_SYMBOL |= {code: chr(code) for code in b" !#%&()+,./0123456789:;<=>?[]"}
_FONTS = {
    "Symbol": _SYMBOL,
    "Wingdings": dict(zip(b"oqr\xa8x\xfb\xfc\xfd\xfe\xe0", "☐☐☐☐☒✗✓☒☑→", strict=True)),
    "Wingdings 2": dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
}
_BEFORE = {"den": "/", "sup": "^", "sub": "_", "lim": "_"}


def in_font(text: str, font: str | None) -> str:
    if font not in _FONTS:
        return text
    codes = (ord(character) for character in text)
    return "".join(
        _FONTS[font].get(c & 0xFF, "•") if c >> 8 in (0, 0xF0) and c != 32 else chr(c) for c in codes
    )


def form_value(field: Element) -> str:
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        state = own_properties(box)
        return "☑" if is_on(state, "checked" if "checked" in state else "default") else "☐"
    if (choices := field.find("{*}ffData/{*}ddList")) is not None:
        chosen = int(attribute(choices.find("{*}result")) or 0)
        return "".join(
            attribute(entry) or "" for entry in choices.findall("{*}listEntry")[chosen : chosen + 1]
        )
    return ""


def equation(node: Element) -> str:
    """On one line, as `(a+b)/c^2`."""
    tag = tag_of(node)
    if tag == "t":
        return node.text or ""
    if tag in ("del", "moveFrom") or node.find("{*}rPr/{*}vanish") is not None:
        return ""
    parts = [equation(child) for child in node]
    text = "".join(parts)
    if tag == "d":
        start, end = (attribute(node.find("{*}dPr/{*}" + side)) for side in ("begChr", "endChr"))
        return (
            ("(" if start is None else start) + ", ".join(filter(None, parts)) + (")" if end is None else end)
        )
    if tag == "nary":
        return (attribute(node.find("{*}naryPr/{*}chr")) or "∫") + "".join(parts[:-1]) + " " + parts[-1]
    if tag == "rad":
        return f"{''.join(parts[:-1])}√({parts[-1]})"
    if text and (tag == "num" or tag in _BEFORE):
        return _BEFORE.get(tag, "") + (text if text.isalnum() else f"({text})")
    return text
