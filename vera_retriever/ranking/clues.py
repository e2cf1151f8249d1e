"""What the signals are computed from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vera_retriever.ranking.chunks import ScoredChunk
from vera_retriever.ranking.naming import Naming
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.text.words import Terms, stems
from vera_retriever.units.pool import PageKey, Pool

Columns = dict[str, np.ndarray]
"""Named values, one for each unit of a pool."""


@dataclass
class Clues:
    """A question, the units that compete for it, and what the models have made of them so far."""

    naming: Naming
    pool: Pool
    chunks: Sequence[ScoredChunk]
    english: bool = True
    """Whether the models that know only English can be trusted."""
    embedded: bool = True
    """Whether the embedder knows the language."""
    named_pages: Mapping[PageKey, float] = field(default_factory=dict)
    """Those that the question points at, and how surely."""
    named_rows: Mapping[tuple[PageKey, str], float] = field(default_factory=dict)
    """The same for table rows, by their page and text."""
    readings: Columns = field(default_factory=dict)
    """Each model's score for each unit; NaN where it was not shown the unit."""
    columns: Columns = field(default_factory=dict)
    logits: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Of each unit's being evidence, after the latest round."""

    @property
    def question(self) -> str:
        return self.naming.subject

    def note(self, model: str, units: Sequence[int], scores: np.ndarray) -> None:
        self.readings[model] = np.full(len(self.pool.units), np.nan)
        self.readings[model][list(units)] = scores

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
