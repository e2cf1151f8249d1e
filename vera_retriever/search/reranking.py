"""Narrows what another retriever found to the passages that answer, storing nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from vera_retriever.documents import ReadOptions, count_pages, find_sources, read_document, text_source
from vera_retriever.errors import VERAError
from vera_retriever.evidence.results import Evidence
from vera_retriever.models import Models
from vera_retriever.pages import Document, Page
from vera_retriever.ranking.chunks import ScoredChunk
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.naming import read_names
from vera_retriever.ranking.profiles import Profiles
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.search.page_set import PageSet
from vera_retriever.search.pipeline import search
from vera_retriever.search.request import Request
from vera_retriever.search.shortlist import languages, rank_chunks
from vera_retriever.store import DocumentRecord
from vera_retriever.text.keywords import gist
from vera_retriever.text.words import stems
from vera_retriever.units.chunks import pack_units
from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.quoting import held_by


@dataclass(frozen=True)
class Candidate:
    """A text, and the PDF page (from 1) that it came from if that is known."""

    text: str
    path: str | Path | None = None
    page: int | None = None


class _CandidateDocuments:
    """The candidates' pages, read or typeset, held as an index would hold them."""

    def __init__(self, candidates: Sequence[Candidate], options: ReadOptions) -> None:
        self._documents: dict[str, tuple[DocumentRecord, Document]] = {}
        self.owners: dict[PageKey, list[int]] = defaultdict(list)
        """The positions of the candidates on each page."""
        numbers = defaultdict(set)
        for candidate in candidates:
            if candidate.path and candidate.page:
                numbers[str(candidate.path)].add(candidate.page)
        real = {path: self._read(path, pages, options) for path, pages in numbers.items()}
        for position, candidate in enumerate(candidates):
            if candidate.page and (document_id := real.get(str(candidate.path))):
                self.owners[document_id, candidate.page].append(position)
            elif candidate.text.strip():
                document = read_document(text_source(candidate.text, "text"), options)
                document_id = self._hold(document, len(document.pages))
                for page in document.pages:
                    self.owners[document_id, page.number].append(position)

    def record(self, document_id: str) -> DocumentRecord:
        return self._documents[document_id][0]

    def pages(self, document_id: str, numbers: Iterable[int] | None = None) -> list[Page]:
        wanted = None if numbers is None else set(numbers)
        return [
            page for page in self._documents[document_id][1].pages if wanted is None or page.number in wanted
        ]

    def pdf(self, document_id: str) -> bytes:
        return self._documents[document_id][1].pdf

    def _read(self, path: str, numbers: set[int], options: ReadOptions) -> str | None:
        try:
            count = count_pages(path)
            document = read_document(find_sources(path)[0], options, pages=numbers)
        except VERAError:
            return None
        return self._hold(document, count)

    def _hold(self, document: Document, pages: int) -> str:
        digest = sha256(document.pdf).hexdigest()
        document_id = sha256(f"{digest} {document.source}".encode()).hexdigest()[:16]
        self._documents[document_id] = (
            DocumentRecord(document_id, document.source, pages, {}, digest),
            document,
        )
        return document_id


class _CandidateCollection:
    """Only what the candidates' texts hold competes: the rest of their pages may be left out on purpose."""

    def __init__(self, candidates: Sequence[Candidate], options: ReadOptions) -> None:
        documents = _CandidateDocuments(candidates, options)
        self.pages = PageSet(documents, stored=False)
        self.pages.fetch(documents.owners)
        whole = Pool.of(list(documents.owners), self.pages.fetched)
        self.pool, self.owners = held_by(
            whole, [candidate.text for candidate in candidates], documents.owners
        )
        self.pages.held = self.pool

    def shortlist(self, request: Request, models: Models) -> Clues:
        profiles = Profiles(
            [self.pages.documents.record(id_) for id_ in dict.fromkeys(p[0] for p in self.pool.pages)]
        )
        naming = read_names(request.question, profiles, np.ones(len(profiles.ids), dtype=bool))
        if not self.pool.units:
            return Clues(naming, self.pool, [])
        pages, texts = zip(*_chunks(self.pool), strict=True)
        naming = naming.reworded(texts)
        question = naming.subject
        dense = models.embedder.embed_passages(list(map(gist, texts))) @ models.embedder.embed_query(question)
        words = TermWeights(stems, texts)
        lexical = words.coverage(stems(question), words.terms)
        chunks = rank_chunks(
            question, list(map(ScoredChunk, pages, texts, lexical, dense, strict=True)), request, models
        )
        return Clues(naming, self.pool, chunks, *languages(question, chunks, models))


def rerank(request: Request, candidates: Sequence[Candidate], models: Models) -> list[tuple[int, Evidence]]:
    collection = _CandidateCollection(candidates, ReadOptions(density=models.settings.density))
    found = search(request, collection, models)
    # A heading may lie outside the candidates.
    return [
        (int(collection.owners[passage.best_unit or 0]), replace(evidence, heading=""))
        for passage, evidence in zip(found.passages, found.evidence, strict=True)
    ]


def _chunks(pool: Pool) -> list[tuple[PageKey, str]]:
    on_page = defaultdict(list)
    for unit, page in zip(pool.units, pool.page, strict=True):
        on_page[pool.pages[page]].append(unit)
    return [(page, text) for page, units in on_page.items() for text in pack_units(units)]
