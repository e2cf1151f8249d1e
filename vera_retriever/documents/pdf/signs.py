"""Characters whose meaning lies in how they are set: raised numbers, and the codes of dingbat fonts."""

import re
from functools import lru_cache
from typing import Any

from vera_retriever.documents.rects import upright
from vera_retriever.text.raised import RAISE

Table = dict[int, int]

_POWER_OR_NOTE = re.compile(r"[-−–+n\d\s,.]{1,16}")


def _dingbats(codes: str, signs: str) -> Table:
    """A symbol font's codes come as they are, or moved to the private use area."""
    return {base + code: sign for code, sign in str.maketrans(codes, signs).items() for base in (0, 0xF000)}


_DINGBATS = {
    "zapfdingbats": _dingbats("345678Hlmnopqru", "✓✔✕✖✗✘★●❍■❏❐❑❒◆"),
    "wingdings": _dingbats("o¨qrxýþûü", "☐☐❑❒☒☒☑✗✓"),
    "wingdings2": _dingbats("£*OPQRST", "☐☐✗✓☒☑☒☒"),
}


@lru_cache(maxsize=1024)
def dingbats_of(font: str) -> Table | None:
    """The ticks and boxes that a font's codes stand for, if it is a font of such signs."""
    found = re.search(r"zapfdingbats|wingdings\d?", re.sub(r"[\W_]", "", font.lower()))
    return _DINGBATS.get(found[0]) if found else None


def respellings(spans: list[dict[str, Any]], turn: int) -> list[Table | None]:
    """For each span of a line, what its characters stand for if not for themselves."""
    tables = [dingbats_of(span["font"]) for span in spans]
    base = max(spans, key=lambda span: span["size"])
    for index, span in enumerate(spans):
        if span["size"] >= 0.85 * base["size"]:
            base = base if span["text"].isspace() else span
        elif _POWER_OR_NOTE.fullmatch(span["text"]) and not (turn % 90 or tables[index]):
            rise = _baseline(base, turn) - _baseline(span, turn)
            tables[index] = RAISE if rise > 0.15 * base["size"] else None
    return tables


def _baseline(span: dict[str, Any], turn: int) -> float:
    return upright(2 * span["origin"], turn)[1]
