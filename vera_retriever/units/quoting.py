"""Keeps a page to what another retriever's texts hold: the rest may have been left out on purpose."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.unit import Unit

SHORTEST_PIECE = 30
"""Characters of a sentence that a splitter cut, below which it is not worth quoting."""


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text))


def letters_of(text: str) -> str:
    """For comparisons that ignore each extractor's spacing and hyphens."""
    return "".join(words_of(text))


class _Wording:
    def __init__(self, text: str) -> None:
        self._words, self._letters = set(words_of(text)), letters_of(text)

    def share_of(self, text: str) -> str:
        """`text` if every word of it is here; else its longest start or end that is, if long enough."""
        if self._words.issuperset(words_of(text)) or letters_of(text) in self._letters:
            return text
        cuts = [match.start() for match in re.finditer(r"\s|[^\x00-\u2fff]", text)]
        starts = [text[:cut].strip() for cut in reversed(cuts)]
        ends = [text[cut:].strip() for cut in cuts]
        piece = max(self._first_held(starts), self._first_held(ends), key=len)
        return piece if len(piece) >= SHORTEST_PIECE else ""

    def holds(self, text: str) -> bool:
        return letters_of(text) in self._letters

    def _first_held(self, shrinking: Sequence[str]) -> str:
        first = bisect_left(shrinking, True, key=lambda piece: letters_of(piece) in self._letters)
        return shrinking[first] if first < len(shrinking) else ""


def _only_held(unit: Unit, wording: _Wording) -> Unit:
    """Headings, labels and the other cells of a row may lie outside the text, too."""
    labels = ("heading", "group", "table_title", "table_units", "figure")
    dropped: dict[str, Any] = {name: "" for name in labels if not wording.holds(getattr(unit, name))}
    own = letters_of(unit.text)
    whole = all(letters_of(cell.text) in own or wording.holds(cell.text) for cell in unit.cells)
    section = tuple(filter(wording.holds, unit.section))
    return replace(unit, section=section, cells=unit.cells if whole else (), **dropped)


def held_by(
    pool: Pool, texts: Sequence[str], on_page: Mapping[PageKey, Sequence[int]]
) -> tuple[Pool, np.ndarray]:
    """The pool cut down to what `texts` hold, and for each unit the position of the text that holds it."""
    wordings = [_Wording(text) for text in texts]
    units: dict[int, Unit] = {}
    kept, owners = [], []
    for position, (unit, page) in enumerate(zip(pool.units, pool.page, strict=True)):
        shares = [(wordings[n].share_of(unit.text), n) for n in on_page[pool.pages[page]]]
        text, owner = max(shares, key=lambda share: len(share[0]))
        if text:
            header = tuple(units[id(row)] for row in unit.header if id(row) in units)
            units[id(unit)] = _only_held(replace(unit, text=text, header=header), wordings[owner])
            kept.append(position)
            owners.append(owner)
    paragraphs = np.unique(pool.paragraph[kept], return_inverse=True)[1]
    return Pool(pool.pages, list(units.values()), pool.page[kept], paragraphs), np.array(owners)
