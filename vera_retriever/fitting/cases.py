"""Labelled questions, each as a search that is under way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vera_retriever.evaluation.overlap import evidence_precision
from vera_retriever.evaluation.questions import Question
from vera_retriever.fitting.networks import Sample
from vera_retriever.models import Models
from vera_retriever.search.reading import Search
from vera_retriever.search.request import check_request
from vera_retriever.search.stored import reading
from vera_retriever.store import Store
from vera_retriever.store.filters import Where
from vera_retriever.units.unit import Unit

PASSAGES = 4


@dataclass
class Case:
    group: str
    fold: int
    question: Question
    search: Search
    document: str
    """The id of the one that holds the evidence."""
    weight: float = 1.0
    """0 for a question that is only measured."""
    label: Callable[[Unit], float] | None = None
    """For evidence that is not known as text."""

    @cached_property
    def right(self) -> np.ndarray:
        """On a labelled page or, where pages are not labelled, in the evidence."""
        if not self.question.evidence_pages:
            return self.labels > 0.3
        pool = self.search.clues.pool
        wanted = [page[0] == self.document and page[1] in self.question.evidence_pages for page in pool.pages]
        return np.array(wanted)[pool.page]

    @cached_property
    def labels(self) -> np.ndarray:
        pool, question = self.search.clues.pool, self.question
        if question.evidence_pages:
            may_be = self.right
        else:
            may_be = np.array([document == self.document for document, _ in pool.pages])[pool.page]
        if not (self.label or question.evidence_texts):
            return may_be * float(bool(question.evidence_pages))
        label = self.label or (lambda unit: evidence_precision(question.evidence_texts, [unit.text]))
        shares = np.array([label(unit) if may else 0.0 for unit, may in zip(pool.units, may_be, strict=True)])
        # An extract may be a few words of a long sentence, while a stray phrase in common is no evidence.
        shares /= max(shares.max(), 0.2)
        return np.where(shares > 0.25, shares, 0.0)

    @property
    def sample(self) -> Sample:
        return Sample(self.search.clues.columns, self.labels, self.right, self.weight)


def begin_search(question: str, store: Store, where: Where | None, models: Models) -> Search:
    """Its pages stay readable for as long as nothing writes to `store`."""
    request = check_request(question, PASSAGES, where=where)
    with reading(store, where) as collection:
        return Search(request, collection.shortlist(request, models), collection.pages, models)
