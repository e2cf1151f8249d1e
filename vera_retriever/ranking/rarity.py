"""Terms weighted by how rare they are."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import log

import numpy as np

from vera_retriever.text.words import Terms


class TermWeights:
    """One kind of term, weighted by its rarity among `texts`."""

    def __init__(self, split: Callable[[str], Terms], texts: Sequence[str]) -> None:
        self.terms = [split(text) for text in texts]
        self._counts = Counter(term for terms in self.terms for term in terms)

    def weight(self, terms: Iterable[str]) -> float:
        total = len(self.terms)
        return sum(log((total + 1) / (self._counts[term] + 0.5)) for term in sorted(terms))

    def coverage(self, wanted: Terms, holders: Iterable[Terms]) -> np.ndarray:
        """The share of the `wanted` terms' weight that each of `holders` has."""
        return np.array([self.weight(wanted & terms) for terms in holders]) / (self.weight(wanted) + 1e-6)

    def containment(self, parts: Iterable[Terms], holder: Terms) -> np.ndarray:
        """The share of the weight of each of `parts` that `holder` has."""
        return np.array([self.weight(terms & holder) / (self.weight(terms) + 1e-6) for terms in parts])
