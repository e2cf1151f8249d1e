"""The units that compete for one question."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vera_retriever.pages import Page
from vera_retriever.units.patches import PatchWeights, share_out
from vera_retriever.units.splitting import split_units
from vera_retriever.units.unit import Unit

PageKey = tuple[str, int]
"""A document's id and a page's number."""


@dataclass(frozen=True)
class Pool:
    pages: Sequence[PageKey]
    units: Sequence[Unit]
    page: np.ndarray
    """For each unit, its page's position in `pages`."""
    paragraph: np.ndarray
    """For each unit, its paragraph, numbered from 0 over the whole pool."""

    @classmethod
    def of(cls, wanted: Sequence[PageKey], pages: Mapping[PageKey, Page]) -> Pool:
        """The units that touch the `wanted` pages. Their neighbours in `pages` complete what a break cuts."""
        positions = {key: position for position, key in enumerate(wanted)}
        by_document = defaultdict(list)
        for (document, _), page in sorted(pages.items()):
            by_document[document].append(page)
        units, on_page, in_paragraph = [], [], []
        paragraphs: dict[tuple[str, int], int] = {}
        for document, its_pages in by_document.items():
            for unit in split_units(its_pages):
                keys = ((document, part.page) for part in unit.parts)
                if (key := next((key for key in keys if key in positions), None)) is not None:
                    units.append(unit)
                    on_page.append(positions[key])
                    in_paragraph.append(paragraphs.setdefault((document, unit.paragraph), len(paragraphs)))
        return cls(wanted, units, np.array(on_page, dtype=int), np.array(in_paragraph, dtype=int))

    @cached_property
    def introduces(self) -> np.ndarray:
        """Which units only name what follows them."""
        return np.array([unit.introduces for unit in self.units], dtype=bool)

    def attention_on_units(self, attention: Mapping[PageKey, PatchWeights]) -> tuple[list[int], np.ndarray]:
        """The units on those pages, and (..., those units): the attention that falls on each."""
        totals: dict[int, np.ndarray] = {}
        for (document, number), weights in attention.items():
            parts = [
                (n, part.own)
                for n, unit in enumerate(self.units)
                for part in unit.parts
                if part.page == number and self.pages[self.page[n]][0] == document
            ]
            shares = np.moveaxis(share_out([box for _, box in parts], weights), -1, 0)
            for (n, _), share in zip(parts, shares, strict=True):
                totals[n] = totals.get(n, 0) + share
        seen = sorted(totals)
        return seen, np.moveaxis(np.array([totals[n] for n in seen]), 0, -1)
