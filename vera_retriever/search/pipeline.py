"""A search, from top to bottom. An index, both rerankers, evaluation and fitting all run this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vera_retriever.evidence.passages import fused_passages
from vera_retriever.models import Models
from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import chance
from vera_retriever.ranking.ranker import Ranker, load_ranker
from vera_retriever.ranking.signals import heads, leads, neighbours, place, shape, text_models, words
from vera_retriever.search.findings import Findings
from vera_retriever.search.pixels import HeatOnDemand, look_at_pages
from vera_retriever.search.reading import Search, read_as_tokens
from vera_retriever.search.request import Request
from vera_retriever.search.shortlist import Collection

QUOTED_FROM = 0.4
"""A small model is as ready to copy from a weak look-alike as from the best passage."""


@dataclass(frozen=True)
class Round:
    """The units are scored anew from their last score and some more signals."""

    name: str
    signals: Sequence[Callable[[Clues], Columns]]
    consult: Callable[[Search], bool] = lambda _: True
    """Shows the best units to a model, or says that this round is not worth its time."""

    def prepare(self, search: Search) -> bool:
        if not self.consult(search):
            return False
        clues = search.clues
        if len(clues.logits):
            clues.columns["so_far"] = clues.logits.clip(min=-10)
        for signal in self.signals:
            clues.columns |= signal(clues)
        return True


ROUNDS = (
    Round("words", [shape.shape, words.words, text_models.chunks, place.place]),
    Round("leads", [leads.leads, neighbours.neighbours]),
    Round("tokens", [heads.tokens], read_as_tokens),
    Round("pixels", [heads.pixels], look_at_pages),
    # The models know nothing of the documents and pages that are named, so those are weighed once more.
    Round("names", []),
)


def search(request: Request, collection: Collection, models: Models) -> Findings:
    # Names in the question choose documents, and text search their pages. The units of those compete.
    clues = collection.shortlist(request, models)
    if not clues.pool.units:
        return Findings.of(collection.pages)
    under_way = Search(request, clues, collection.pages, models)
    rank(under_way, load_ranker(models.settings.ranker))
    passages = fused_passages(clues.pool, chance(clues.logits), request.k, request.per_document)
    heat = HeatOnDemand(clues.question, models) if models.settings.attention else None
    return Findings.of(collection.pages, passages, heat, under_way.looked_at, QUOTED_FROM, clues.question)


def rank(under_way: Search, ranker: Ranker) -> None:
    """Each round costs more than the one before, and so reads fewer units."""
    for step in ROUNDS:
        if step.prepare(under_way):
            under_way.clues.logits = ranker.logits(step.name, under_way.clues.columns)
