"""`VERAIndex`: add documents, search them, ask them."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Self

from vera_retriever.answering import asking, citing
from vera_retriever.answering.answer import Answer, Citation
from vera_retriever.answering.base import ChatMessage
from vera_retriever.answering.history import History
from vera_retriever.answering.stream import AnswerStream
from vera_retriever.documents import Source, gather_sources, text_source
from vera_retriever.errors import StoreError, UsageError
from vera_retriever.evidence.results import Evidence, Results
from vera_retriever.indexing.adding import AddError, add_sources
from vera_retriever.indexing.departures import mention_departed
from vera_retriever.indexing.requested import Requested
from vera_retriever.indexing.syncing import Changes, SyncError, sync_sources
from vera_retriever.indexing.upgrading import upgrade_documents
from vera_retriever.indexing.watching import watch_paths
from vera_retriever.models import Models
from vera_retriever.progress import Progress, silent
from vera_retriever.search.methods import find
from vera_retriever.search.request import check_request
from vera_retriever.search.reranking import Candidate, rerank
from vera_retriever.settings import SearchMethod, Settings
from vera_retriever.store import DocumentRecord, Store, clean_metadata, document_id
from vera_retriever.store.filters import Where
from vera_retriever.temporary import TemporaryFolder, clear_abandoned

Metadata = Mapping[str, Any] | None
Folders = str | Path | Iterable[str | Path]


class VERAIndex:
    """Documents that can be searched and asked. Safe to share between threads.

    Args:
        path: a folder or an `s3://` address; without one the index is temporary.
        create: whether a missing index is made, rather than refused.
        upgrade: whether documents that would read better now are read again from their stored copies.
        progress: called as slow work advances.
        settings: see `Settings`. Models are loaded when first needed, and shared within the process.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        create: bool = True,
        upgrade: bool = True,
        progress: Progress = silent,
        **settings: Any,
    ) -> None:
        self.settings = Settings.parse(**settings)
        if {"model", "heads"} & settings.keys():
            Models(self.settings).heads.check()
        self._temporary = None
        if path is None:
            self._temporary = TemporaryFolder()
            path = str(self._temporary.path)
        elif self.settings.only_for:
            raise UsageError("only_for is for a temporary index: a stored one must serve any question.")
        else:
            clear_abandoned()
        self.path = path
        self._store = open_store(path, self.settings, create)
        self.settings = self.settings.model_copy(update={"embedder": self.store.embedder})
        self.models = Models(self.settings, progress)
        if upgrade and self._temporary is None:
            upgrade_documents(self.store, self.models)

    def add(
        self,
        inputs: Any,
        *,
        metadata: Metadata = None,
        password: str | None = None,
        ocr: str | None = None,
        ocr_language: str | None = None,
        source: str | Path | None = None,
        ray: str | None = None,
        warm: bool = False,
    ) -> list[DocumentRecord]:
        """Add a path, a folder, bytes, an open file or a list of those. A changed file replaces its old self.

        Without `ocr` or `ocr_language`, a document keeps what it was read with; a new one gets "auto", "eng".
        Raises `DocumentError`, naming each file that could not be read, after adding the others.
        """
        requested, sources = self._requested(password, ocr, ocr_language), gather_sources(inputs, source)
        mention_departed(self.store, sources)
        return self._add(sources, requested, metadata, ray, warm)

    def sync(self, folder: Folders, **options: Any) -> Changes:
        """As `add` with its `options`, but also follow renames and remove what has left `folder`.

        A folder that is missing, unreadable or empty removes nothing, and raises `DocumentError`.
        """
        changes = self._sync(_listed(folder), lambda source: False, **options)
        if changes.failures:
            raise SyncError(changes)
        return changes

    def watch(
        self, folder: Folders, *, stop: threading.Event | None = None, **options: Any
    ) -> Iterator[Changes]:
        """Sync now and after each change, until `stop` is set. What fails is in `Changes.failures`."""
        paths = _listed(folder)
        return watch_paths(paths, lambda settled: self._sync(paths, settled, **options), stop)

    def add_text(self, text: str, *, source: str | None = None, metadata: Metadata = None) -> DocumentRecord:
        """Typeset and add `text`, replacing any text that was added under the same `source`."""
        given = (
            _known_by(text_source(text, "text"), text, {}) if source is None else text_source(text, source)
        )
        return self._add([given], self._requested(), metadata)[0]

    def add_texts(
        self, texts: Iterable[tuple[str, str, Metadata]], ids: Iterable[str | None] = ()
    ) -> list[DocumentRecord]:
        """Add many `(text, source, metadata)`. A text replaces only one with the same source and id."""
        sources, labels = [], []
        for (text, name, metadata), given in zip(texts, chain(ids, repeat(None)), strict=False):
            identity = [given] if given else [text, clean_metadata(metadata or {})]
            sources.append(_known_by(text_source(text, name), *identity))
            labels.append(metadata)
        return self._add(sources, self._requested(), labels)

    def search(
        self,
        question: str,
        k: int = 4,
        method: SearchMethod = "fused",
        where: Where | None = None,
        *,
        per_document: int | None = None,
    ) -> Results:
        """The `k` best passages from the documents that match `where`, at most `per_document` from each."""
        with find(check_request(question, k, method, where, per_document), self.store, self.models) as found:
            return found.evidence

    def ask(
        self,
        question: str,
        k: int = 4,
        method: SearchMethod = "fused",
        where: Where | None = None,
        *,
        history: History | None = None,
        per_document: int | None = None,
    ) -> Answer:
        """Answer from the evidence that `search` finds. `history` is earlier `(question, answer)` pairs."""
        return self.ask_stream(
            question, k, method, where, history=history, per_document=per_document
        ).finish()

    def ask_stream(
        self,
        question: str,
        k: int = 4,
        method: SearchMethod = "fused",
        where: Where | None = None,
        *,
        history: History | None = None,
        per_document: int | None = None,
    ) -> AnswerStream:
        """As `ask`, but returns once the evidence is found; iterate for the answer as it is written."""
        return asking.ask(
            check_request(question, k, method, where, per_document), history, self.store, self.models
        )

    def cite(self, question: str, text: str, *, where: Where | None = None) -> list[Citation]:
        """Check an answer written anywhere: the place of each sentence, and whether it is supported."""
        return citing.cite(
            check_request(question, citing.PASSAGES, where=where), text, self.store, self.models
        )

    def chat(self, messages: Sequence[ChatMessage], max_tokens: int | None = None) -> Iterator[str]:
        """Stream the model's reply to `(role, [text or image, ...])` messages, without any retrieval."""
        from vera_retriever.answering.writer import Writer

        return Writer(self.settings, self.models.contexts).chat(messages, max_tokens)

    def rerank(
        self, question: str, candidates: Sequence[Candidate], k: int = 4
    ) -> list[tuple[int, Evidence]]:
        """The best passages within `candidates`, each with its candidate's position. Nothing is stored."""
        return rerank(check_request(question, k), candidates, self.models)

    def documents(self, where: Where | None = None) -> list[DocumentRecord]:
        with self.store.read(where) as snapshot:
            return snapshot.documents()

    def delete(self, *document_ids: str) -> list[DocumentRecord]:
        """Erase documents, with their text, pages and cached features."""
        return self.store.delete_many(document_ids, self.models.forget)

    def warm(self, where: Where | None = None, *, ray: str | None = None) -> None:
        """Encode pages now, rather than when a question first needs them."""
        self._warm(self.documents(where), ray)

    def close(self) -> None:
        """Remove a temporary index now. An index with a path needs no closing."""
        if self._temporary is not None:
            self._temporary.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Frameworks copy retrievers; every copy means the same index."""
        return self

    @property
    def store(self) -> Store:
        if self._temporary is not None and self._temporary.closed:
            raise UsageError("This temporary index is closed.")
        return self._store

    @property
    def progress(self) -> Progress:
        return self.models.progress

    @progress.setter
    def progress(self, progress: Progress) -> None:
        self.models.progress = progress

    def _requested(
        self, password: str | None = None, ocr: str | None = None, ocr_language: str | None = None
    ) -> Requested:
        named = "density" in self.settings.model_fields_set
        return Requested(password, ocr, ocr_language, self.settings.density if named else None)

    def _sync(
        self,
        paths: Sequence[str | Path],
        settled: Callable[[Source], bool],
        *,
        metadata: Metadata = None,
        password: str | None = None,
        ocr: str | None = None,
        ocr_language: str | None = None,
        ray: str | None = None,
        warm: bool = False,
    ) -> Changes:
        requested = self._requested(password, ocr, ocr_language)
        add = partial(self._add, requested=requested, metadata=metadata, ray=ray, warm=warm)
        return sync_sources(self.store, gather_sources(paths), requested, add, self.models.forget, settled)

    def _add(
        self,
        sources: Sequence[Source],
        requested: Requested,
        metadata: Metadata | Sequence[Metadata],
        ray: str | None = None,
        warm: bool = False,
    ) -> list[DocumentRecord]:
        added: list[DocumentRecord] = []
        try:
            added = add_sources(
                self.store,
                sources,
                requested,
                self.settings,
                metadata,
                self.progress,
                self.models.forget,
                ray,
            )
        except AddError as error:
            added = error.added
            raise
        finally:
            if self._temporary is not None:
                # Encoded pages serve the next index only for files that lie open on the disk anyway.
                lasting = {
                    document_id(s.key)
                    for s in sources
                    if isinstance(s.content, Path) and not requested.password
                }
                private = (record.digest for record in added if record.id not in lasting)
                self._temporary.also_remove(map(self.models.disk_cache.folder_of, private))
            if warm and added:
                self._warm(added, ray)
        return added

    def _warm(self, records: Sequence[DocumentRecord], ray: str | None) -> None:
        from vera_retriever.indexing.warming import warm_documents

        if self.settings.attention:
            warm_documents(self.store, records, self.models, ray)


def _listed(folder: Folders) -> list[str | Path]:
    paths = list(folder) if isinstance(folder, Iterable) and not isinstance(folder, str) else [folder]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("Give the path of a folder to keep in step, or a list of them.")
    return paths


def _known_by(source: Source, *identity: Any) -> Source:
    described = json.dumps([source.name, *identity], sort_keys=True)
    return replace(source, key=hashlib.sha256(described.encode()).hexdigest())


def open_store(path: str | Path, settings: Settings, create: bool) -> Store:
    """An existing index keeps its own embedder, unless the settings name one."""
    if "embedder" not in settings.model_fields_set:
        try:
            return Store(path, embedder=None, storage_options=settings.storage_options, create=False)
        except StoreError:
            if not create:
                raise
    return Store(path, embedder=settings.embedder, storage_options=settings.storage_options, create=create)
