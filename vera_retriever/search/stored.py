"""An index as the collection that a search starts from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath

from vera_retriever.errors import StoreError
from vera_retriever.models import Models
from vera_retriever.ranking.chunks import ScoredChunk
from vera_retriever.search.named_pages import pages_named
from vera_retriever.search.page_set import PageSet
from vera_retriever.search.shortlist import Shortlist, rank_chunks
from vera_retriever.store import DocumentRecord, Snapshot, Store
from vera_retriever.store.filters import Where
from vera_retriever.units.margins import with_asked_margins
from vera_retriever.units.pool import PageKey, Pool

CHUNKS_FETCHED = 30
PAGES_IN_POOL = 8
"""Pages whose units compete; the model looks at the first `shortlist` of them."""
UNRELATED_LOGIT = -6.0
"""Below this, the cross-encoder sees nothing in a chunk that bears on the question."""
TEXTLESS_SHORTLISTS = 8


@contextmanager
def reading(store: Store, where: Where | None) -> Iterator["StoredCollection"]:
    """The documents that match `where`, as they are now. Their pages can be encoded until the block ends."""
    with store.read(where) as snapshot:
        yield StoredCollection(snapshot, PageSet(snapshot, partial(_pdf_later, store)))


class StoredCollection:
    def __init__(self, snapshot: Snapshot, pages: PageSet) -> None:
        self.snapshot = snapshot
        self.pages = pages

    def shortlist(self, question: str, k: int, models: Models) -> Shortlist:
        size = models.settings.shortlist
        hits = self.snapshot.search(
            question, models.embedder.embed_query(question), max(CHUNKS_FETCHED, 2 * k)
        )
        chunks = [ScoredChunk((hit.document_id, hit.page), hit.text, hit.lexical, hit.dense) for hit in hits]
        chunks = rank_chunks(question, chunks, models)
        ranked = list(dict.fromkeys(chunk.page for chunk in chunks))
        textless = self._textless(chunks, k, size)
        named = self._named(question, best[0][0]) if (best := [*ranked, *textless]) else {}
        ranked = list(dict.fromkeys([*named, *ranked]))
        # Enough pages for k passages, even if each has a single chunk.
        enough = {chunk.page for chunk in chunks[:k]}
        keys = [
            page
            for n, page in enumerate(ranked)
            if n < max(PAGES_IN_POOL, size, len(named)) or page in enough
        ]
        keys = list(dict.fromkeys([*keys, *textless]))
        self.pages.fetch(keys, neighbours=True)
        self.pages.fetch_table_starts(keys)
        pool = Pool.of(keys, with_asked_margins(question, keys, self.pages.fetched))
        return Shortlist(chunks, pool, self.pages.in_order([*ranked[:size], *textless]), named)

    def _named(self, question: str, document: str) -> dict[PageKey, float]:
        record, fetch = self.snapshot.record(document), partial(self.snapshot.pages, document)
        numbers = pages_named(question, record.pages, fetch, PurePath(record.source).stem)
        return {(document, number): surely for number, surely in numbers.items()}

    def _textless(self, chunks: Sequence[ScoredChunk], k: int, size: int) -> list[PageKey]:
        """Pages that only a look can judge: a few from the best document, or many if no text fits."""
        ranks = {document: rank for rank, document in enumerate(dict.fromkeys(c.page[0] for c in chunks))}
        pages = sorted(self.snapshot.textless_pages(10_000), key=lambda page: ranks.get(page[0], len(ranks)))
        if any(
            chunk.lexical if chunk.cross is None else chunk.cross > UNRELATED_LOGIT for chunk in chunks[:3]
        ):
            count = sum(ranks.get(document) == 0 for document, _ in pages[: size // 2])
        else:
            count = size * TEXTLESS_SHORTLISTS
        return pages[: max(count, k - len(chunks))]


def _pdf_later(store: Store, record: DocumentRecord) -> bytes:
    with store.read() as snapshot:
        if snapshot.record(record.id).digest != record.digest:
            raise StoreError(f"{record.source} has changed since this evidence was found.")
        return snapshot.pdf(record.id)
