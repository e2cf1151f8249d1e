"""What the signals are computed from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vera_retriever.ranking.chunks import ScoredChunk
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.text.words import Terms, stems
from vera_retriever.units.pool import PageKey, Pool

Columns = dict[str, np.ndarray]
"""Named values, one for each unit of a pool."""


@dataclass
class Clues:
    """A question, the units that compete for it, and what the models have made of them so far."""

    question: str
    pool: Pool
    chunks: Sequence[ScoredChunk]
    named_pages: Mapping[PageKey, float] = field(default_factory=dict)
    """Those that the question points at, and how surely."""
    attention: Columns = field(default_factory=dict)
    """Each unit's share of each kind of attention; NaN where the model was not shown it."""
    first_scores: np.ndarray | None = None
    sentence_logits: np.ndarray | None = None
    """The cross-encoder's; NaN where it did not read the unit."""

    @cached_property
    def texts(self) -> list[str]:
        return [unit.text for unit in self.pool.units]

    @cached_property
    def asked(self) -> Terms:
        return stems(self.question)

    @cached_property
    def words(self) -> TermWeights:
        return TermWeights(stems, self.texts)

    @cached_property
    def headings(self) -> list[Terms]:
        return [stems(re.sub(r"\(.*?\)", "", unit.heading)) for unit in self.pool.units]

    @cached_property
    def paragraph_terms(self) -> list[Terms]:
        terms: list[set[str]] = [set() for _ in range(self.pool.paragraph.max() + 1)]
        for paragraph, own, heading in zip(self.pool.paragraph, self.words.terms, self.headings, strict=True):
            terms[paragraph] |= own | heading
        return list(map(frozenset, terms))
