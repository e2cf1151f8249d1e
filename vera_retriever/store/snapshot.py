"""Reading and searching one consistent view of an index."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from lancedb.expr import col
from lancedb.query import MatchQuery

from vera_retriever.errors import LostCopyError, StoreError
from vera_retriever.pages import Page
from vera_retriever.store import layout
from vera_retriever.store.encoding import decode_page
from vera_retriever.store.folder import Folder
from vera_retriever.store.records import DocumentRecord, Entry, Hit, Vectors
from vera_retriever.store.version import Version
from vera_retriever.text.keywords import keywords
from vera_retriever.text.terms import search_terms

EXACT_UP_TO_PAGES = 2_000  # a filter that leaves no more is searched without the vector index
MAX_TIED = 4_096  # chunks fetched to settle a tie for the last place
PROBES = 40  # partitions of the vector index searched
REFINE = 2  # candidates scored exactly for each one wanted


_SHOWN = ["key", "text", "vector"]


class Snapshot:
    """The documents that passed the filter, as they were when the view was opened."""

    def __init__(self, folder: Folder, version: Version, allowed: frozenset[str] | None) -> None:
        """`allowed` is None when there is no filter."""
        self._folder = folder
        self._version = version
        self._allowed = allowed

    def documents(self) -> list[DocumentRecord]:
        """Sorted by source."""
        with self._folder.explaining("read"):
            return [deepcopy(record) for record in self._version.catalogue if self.allows(record.id)]

    def within(self, ids: Iterable[str]) -> Snapshot:
        return Snapshot(self._folder, self._version, frozenset(filter(self.allows, ids)))

    def derived[T](self, make: Callable[[Sequence[DocumentRecord]], T]) -> T:
        """What `make` gives for all records, filtered or not. It is kept until the index changes."""
        with self._folder.explaining("read"):
            return self._version.derived(make)

    def find(self, ids: Iterable[str]) -> dict[str, DocumentRecord]:
        """The records of those `ids` that are here."""
        with self._folder.explaining("read"):
            return self._version.records(set(filter(self.allows, ids)))

    def record(self, document_id: str) -> DocumentRecord:
        if (record := self.find([document_id]).get(document_id)) is None:
            raise StoreError(f"There is no document {document_id!r} in {self._folder.name}.")
        return record

    def pages(self, document_id: str, numbers: Iterable[int] | None = None) -> list[Page]:
        """The pages `numbers` (from 1) in that order, or all of them."""
        wanted = list(range(1, self.record(document_id).pages + 1) if numbers is None else numbers)
        with self._folder.explaining("read"):
            found = self._version.lookup([layout.page_key("p", document_id, number) for number in wanted])
        pages = {page.number: page for page in map(decode_page, found)}
        if missing := [number for number in wanted if number not in pages]:
            raise StoreError(f"{self.record(document_id).source} has no page {missing[0]}.")
        return [pages[number] for number in wanted]

    def pdf(self, document_id: str) -> bytes:
        """Raises `LostCopyError` rather than give bytes that would draw the wrong page."""
        record = self.record(document_id)
        if (pdf := self._folder.read_pdf(record.digest)) is None:
            raise LostCopyError(
                f"The copy of {record.source} in {self._folder.name} is missing or damaged: "
                "add the file again."
            )
        return pdf

    def entry(self, document_id: str) -> Entry:
        """All that is stored of a document, ready to be written again."""
        record, pages = self.record(document_id), self.pages(document_id)
        with self._folder.explaining("read"):
            rows = sorted(
                self._version.select(_SHOWN, layout.under(f"c/{document_id}")), key=itemgetter("key")
            )
        chunks: list[list[str]] = [[] for _ in pages]
        for row in rows:
            chunks[layout.locate(row["key"])[1] - 1].append(row["text"])
        vectors = np.array([row["vector"] for row in rows], dtype=np.float32)
        return Entry(record, self.pdf(document_id), pages, chunks, vectors)

    def textless_pages(self, limit: int) -> list[tuple[str, int]]:
        """(document id, page) of pages with pictures and hardly any text, which text search cannot find."""
        with self._folder.explaining("read"):
            return list(islice((page for page in self._version.textless if self.allows(page[0])), limit))

    def search(self, question: str, vector: Vectors, limit: int) -> list[Hit]:
        """The best `limit` chunks by BM25, then the rest of the best `limit` by cosine."""
        with self._folder.explaining("search"):
            if self._version.is_empty or self._allowed == frozenset() or limit < 1:
                return []
            lexical = self._version.despite_damage(partial(self._by_words, question, limit))
            dense = self._version.despite_damage(partial(self._by_meaning, vector, limit))
        hits = _hits(lexical, vector)
        hits |= {key: hit for key, hit in _hits(dense, vector).items() if key not in hits}
        return list(hits.values())

    def _by_words(self, question: str, limit: int, indexed: bool) -> list[layout.TableRow]:
        table = self._version.words(indexed)
        query = table.search(MatchQuery(keywords(search_terms(question)), "terms"))  # type: ignore[call-arg]
        if table is self._version.table:
            return self._best(query.select([*_SHOWN, "_score"]), "_score", "descending", limit, indexed)
        best = self._best(query.select(["key", "_score"]), "_score", "descending", limit, indexed)
        rows = self._version.select(_SHOWN, col("key").isin([row["key"] for row in best])) if best else []
        by_key = {row["key"]: row for row in rows}
        return [by_key[row["key"]] | row for row in best]

    def _by_meaning(self, vector: Vectors, limit: int, indexed: bool) -> list[layout.TableRow]:
        assert self._version.table is not None
        query: Any = self._version.table.search(vector, vector_column_name="vector")
        query = query.distance_type("cosine").nprobes(PROBES).refine_factor(REFINE)
        if self._is_narrow or not indexed:
            query = query.bypass_vector_index()
        return self._best(query.select([*_SHOWN, "_distance"]), "_distance", "ascending", limit, indexed)

    def _best(self, query: Any, score: str, order: str, limit: int, indexed: bool) -> list[layout.TableRow]:
        """Equal scores are ordered by key, so that the order of adding does not show in results."""
        if self._allowed is not None:
            # No index serves a computed value, and ids are in lower case already.
            document = col("document") if indexed else col("document").lower()
            query = query.where(document.isin(sorted(self._allowed)), prefilter=True)
        wanted = limit + 8
        while True:
            rows = query.limit(wanted).to_arrow().sort_by([(score, order), ("key", "ascending")])
            if len(rows) < wanted or rows[score][limit - 1] != rows[score][-1] or wanted >= limit + MAX_TIED:
                return layout.listed(rows.slice(0, limit))
            wanted = min(wanted * 8, limit + MAX_TIED)

    def allows(self, document_id: str) -> bool:
        return self._allowed is None or document_id in self._allowed

    @cached_property
    def _is_narrow(self) -> bool:
        """The partitions that the vector index probes may hold none of a few documents' chunks."""
        if self._allowed is None:
            return False
        return sum(self._version.page_counts.get(id_, 0) for id_ in self._allowed) <= EXACT_UP_TO_PAGES


def _hits(rows: list[layout.TableRow], question: Vectors) -> dict[str, Hit]:
    vectors = np.array([row["vector"] for row in rows], dtype=np.float64).reshape(len(rows), len(question))
    # Not a matrix product, whose rounding depends on a row's position.
    cosines = (vectors * question).sum(axis=1).clip(-1, 1).tolist()
    return {
        row["key"]: Hit(*layout.locate(row["key"]), row["text"], row.get("_score", 0.0), cosine)
        for row, cosine in zip(rows, cosines, strict=True)
    }
