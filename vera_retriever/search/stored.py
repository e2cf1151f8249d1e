"""An index as the collection that a search starts from."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from pathlib import PurePath

import numpy as np

from vera_retriever.errors import StoreError
from vera_retriever.models import Models
from vera_retriever.ranking.chunks import ScoredChunk, fuse_ranks
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.naming import Naming, document_names, read_names
from vera_retriever.ranking.profiles import Profiles
from vera_retriever.search.named_pages import pages_named
from vera_retriever.search.page_set import PageSet
from vera_retriever.search.request import Request
from vera_retriever.search.shortlist import best_few, languages, rank_chunks
from vera_retriever.search.statements import lines_asked_for
from vera_retriever.store import DocumentRecord, Snapshot, Store
from vera_retriever.store.filters import Where
from vera_retriever.text.keywords import describes_a_look
from vera_retriever.text.statements import statements_pointed_at, without_pointers
from vera_retriever.units.margins import with_asked_margins
from vera_retriever.units.pool import PageKey, Pool

CHUNKS_FETCHED = 30
PAGES_IN_POOL = 8
"""Pages whose units compete."""
NAMED_WITHIN = 2.5
"""Documents that trail the best named one by less are searched apart, so that no others crowd them out."""
MOST_NAMED = 12
MOST_FILINGS = 3
FURTHER_SEARCHES = 8
UNRELATED_LOGIT = -6.0
"""Below this, the cross-encoder sees nothing in a chunk that bears on the question."""
TEXTLESS_SHORTLISTS = 2


@contextmanager
def reading(store: Store, where: Where | None) -> Iterator[StoredCollection]:
    """The documents that match `where`, as they are now. Their pages can be encoded until the block ends."""
    with store.read(where) as snapshot:
        yield StoredCollection(snapshot, PageSet(snapshot, partial(_pdf_later, store)))


class StoredCollection:
    def __init__(self, snapshot: Snapshot, pages: PageSet) -> None:
        self.snapshot = snapshot
        self.pages = pages

    @property
    def document_names(self) -> Callable[[str], dict[str, frozenset[str]]]:
        """It still works when the reading has ended."""
        profiles, allowed = self._profiles
        return partial(document_names, profiles=profiles, allowed=allowed)

    @property
    def size(self) -> int:
        return int(self._profiles[1].sum())

    @cached_property
    def _profiles(self) -> tuple[Profiles, np.ndarray]:
        """With which of their documents are searched."""
        profiles = self.snapshot.derived(Profiles)
        return profiles, np.array([self.snapshot.allows(document) for document in profiles.ids], dtype=bool)

    def shortlist(self, request: Request, models: Models) -> Clues:
        profiles, allowed = self._profiles
        naming = read_names(request.question, profiles, allowed)
        documents = list(compress(profiles.ids, allowed))
        chunks = self._chunks(naming, documents, request, models)
        reworded, rows = self._reworded(request, naming, chunks)
        if reworded != naming:
            naming, chunks = reworded, self._chunks(reworded, documents, request, models)
        # Among a statement's many numbers, text search makes little of a line that is a match by name.
        chunks += [
            ScoredChunk(page, text, max(c.lexical for c in chunks), max(c.dense for c in chunks))
            for page, text in rows
        ]
        chunks = rank_chunks(naming.subject, chunks, request, models)
        ranked = list(dict.fromkeys(chunk.page for chunk in chunks))
        textless = self._textless(naming, chunks, request.k, models.settings.shortlist)
        named = self._named(request.question, best[0][0]) if (best := [*ranked, *textless]) else {}
        most = max(PAGES_IN_POOL, models.settings.shortlist)
        keys = [ranked[n] for n in best_few((document for document, _ in ranked), most, request, each=2)]
        # Enough pages for k passages, even if each has a single chunk, and one of an unnamed document.
        keys += [chunk.page for chunk in chunks[: request.k]]
        keys += [page for page in ranked if naming.of(page[0]) > NAMED_WITHIN][:1]
        keys = list(dict.fromkeys([*named, *(page for page, _ in rows), *keys, *textless]))
        self.pages.fetch(keys, neighbours=True)
        self.pages.fetch_table_starts(keys)
        pool = Pool.of(keys, with_asked_margins(naming.subject, keys, self.pages.fetched))
        return Clues(naming, pool, chunks, *languages(naming.subject, chunks, models), named, rows)

    def _chunks(
        self, naming: Naming, documents: list[str], request: Request, models: Models
    ) -> list[ScoredChunk]:
        vector, limit = models.embedder.embed_query(naming.subject), max(CHUNKS_FETCHED, 2 * request.k)
        named = [document for document in naming.behind if naming.of(document) < NAMED_WITHIN]
        hits = []
        if naming.others_behind >= NAMED_WITHIN and len(named) <= MOST_NAMED:
            hits = self.snapshot.within(named).search(naming.subject, vector, limit)
        hits += self.snapshot.search(naming.subject, vector, limit // 3 if hits and naming.scoped else limit)
        for _ in range(FURTHER_SEARCHES if request.per_document else 0):
            # A few long documents can fill any number of places.
            seen = {hit.document_id for hit in hits}
            if len(seen) >= min(2 * request.k, len(documents)):
                break
            hits += self.snapshot.within(set(documents) - seen).search(naming.subject, vector, limit)
        distinct = {
            (hit.document_id, hit.page, hit.text): hit for hit in sorted(hits, key=lambda hit: hit.lexical)
        }
        softness = 2 if naming.scoped else 8
        return [
            ScoredChunk(
                (document, page),
                text,
                hit.lexical,
                hit.dense,
                prior=math.exp(-naming.of(document) / softness),
            )
            for (document, page, text), hit in sorted(distinct.items())
        ]

    def _reworded(
        self, request: Request, naming: Naming, chunks: Sequence[ScoredChunk]
    ) -> tuple[Naming, dict[tuple[PageKey, str], float]]:
        """The question in the words of its first `chunks`, and the lines of statements that it asks for."""
        likely = dict.fromkeys(chunk.page[0] for chunk in fuse_ranks(chunks, 1.0))
        meant = [document for document in likely if not naming.of(document)]
        meant = meant[: max(request.k, MOST_FILINGS) if request.per_document else MOST_FILINGS]
        filings = [record for record in map(self.snapshot.record, meant) if record.statements]
        texts, pointed_at = [chunk.text for chunk in chunks], statements_pointed_at(request.question)
        rows: dict[tuple[PageKey, str], float] = {}
        bare = without_pointers(naming.subject)
        for record in filings:
            pages = {kind: self.snapshot.pages(record.id, its) for kind, its in record.statements.items()}
            lines = lines_asked_for(bare, texts, pointed_at, pages)
            rows |= {((record.id, number), text): surely for (number, text), surely in lines.items()}
        return replace(naming, subject=bare if rows else naming.subject).reworded(texts), rows

    def _named(self, question: str, document: str) -> dict[PageKey, float]:
        record, fetch = self.snapshot.record(document), partial(self.snapshot.pages, document)
        numbers = pages_named(question, record.pages, fetch, PurePath(record.source).stem)
        return {(document, number): surely for number, surely in numbers.items()}

    def _textless(self, naming: Naming, chunks: Sequence[ScoredChunk], k: int, size: int) -> list[PageKey]:
        """Pages that only a look can judge: a few from the best document, or more if no text fits."""
        ranks = {document: rank for rank, document in enumerate(dict.fromkeys(c.page[0] for c in chunks))}
        pages = self.snapshot.textless_pages(10_000)
        pages.sort(key=lambda page: (naming.of(page[0]), ranks.get(page[0], len(ranks))))
        fits = (
            chunk.lexical if chunk.cross is None else chunk.cross > UNRELATED_LOGIT for chunk in chunks[:3]
        )
        if describes_a_look(naming.subject) or not any(fits):
            count = size * TEXTLESS_SHORTLISTS
        else:
            count = sum(ranks.get(document) == 0 for document, _ in pages[: size // 2])
        return pages[: max(count, k - len(chunks))]


def _pdf_later(store: Store, record: DocumentRecord) -> bytes:
    with store.read() as snapshot:
        if snapshot.record(record.id).digest != record.digest:
            raise StoreError(f"{record.source} has changed since this evidence was found.")
        return snapshot.pdf(record.id)
