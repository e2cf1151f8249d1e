"""The paper's recipe: attention alone, on every page."""

from vera_retriever.errors import UsageError
from vera_retriever.evidence.passages import paper_passages
from vera_retriever.models import Models
from vera_retriever.search.findings import Findings
from vera_retriever.search.request import Request
from vera_retriever.search.shortlist import best_few
from vera_retriever.search.stored import StoredCollection

MOST_PAGES = 5_000


def search(
    request: Request, collection: StoredCollection, models: Models, answering: bool = False
) -> Findings:
    pages, records = collection.pages, collection.snapshot.documents()
    if (count := sum(record.pages for record in records)) > MOST_PAGES:
        raise UsageError(
            f'method="paper" looks at every page; {count:,} is over its limit of {MOST_PAGES:,}. '
            'Narrow the search with where=, or use method="fused".'
        )
    keys = pages.in_order((record.id, n) for record in records for n in range(1, record.pages + 1))
    if not keys:
        return Findings.of(pages)
    # With no page left to look at, drawing one raises the error that says why.
    keys = pages.visible(keys) or keys
    pages.fetch(keys)
    attention = models.heads.attend([pages.view(key) for key in keys], request.question, answering=answering)
    passages = paper_passages(
        [(key[0], pages.fetched[key]) for key in keys], attention, models.settings.top_patches
    )
    chosen = best_few((next(iter(passage.boxes))[0] for passage in passages), request.k, request, each=1)
    heat = dict(zip(keys, attention, strict=True))
    return Findings.of(pages, [passages[n] for n in chosen], lambda key, _: heat[key], keys)
