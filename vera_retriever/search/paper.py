"""The paper's recipe: attention alone, on every page."""

from vera_retriever.errors import UsageError
from vera_retriever.evidence.passages import paper_passages
from vera_retriever.models import Models
from vera_retriever.search.findings import Findings
from vera_retriever.search.stored import StoredCollection

MOST_PAGES = 5_000


def search(
    question: str, k: int, collection: StoredCollection, models: Models, answering: bool = False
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
    attention = models.heads.attend([pages.view(key) for key in keys], question, answering=answering)
    passages = paper_passages(
        [(key[0], pages.fetched[key]) for key in keys], attention, models.settings.top_patches
    )
    return Findings.of(pages, passages[:k], dict(zip(keys, attention, strict=True)), keys)
