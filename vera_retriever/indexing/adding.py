"""Sources to stored documents: skip the unchanged, read and embed the rest in batches, and commit them."""

import hashlib
import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from vera_retriever.documents import ReadOptions, Source, read_all_pictures, read_document
from vera_retriever.errors import DocumentError, VERAError
from vera_retriever.indexing.cluster import workers
from vera_retriever.indexing.entries import Embedding, as_read, fingerprint
from vera_retriever.indexing.requested import Requested
from vera_retriever.indexing.upgrading import outdated_test
from vera_retriever.models import Models
from vera_retriever.pages import Document
from vera_retriever.progress import Progress, silent
from vera_retriever.settings import Settings
from vera_retriever.store import DocumentRecord, Entry, Forget, Store, clean_metadata, document_id

# A batch is embedded together, and is one Ray task.
BATCH_DOCUMENTS = 32
BATCH_BYTES = 256_000
# Work waits in memory until it passes one of these; the last bounds what a crash can cost.
COMMIT_PAGES = 1_000
COMMIT_BYTES = 64_000_000
COMMIT_SECONDS = 10.0
LOOKUP_DOCUMENTS = 1_000

Metadata = Mapping[str, Any] | None
Outcomes = dict[str, Entry | DocumentError]


class AddError(DocumentError):
    """Some files could not be read. The others were added."""

    def __init__(self, added: list[DocumentRecord], failures: list[DocumentError]) -> None:
        super().__init__(added, failures)
        self.added = added
        self.failures = failures

    def __str__(self) -> str:
        return "\n".join(map(str, self.failures))


@dataclass(frozen=True)
class _Job:
    source: Source
    """Holds its bytes, so that a worker needs no access to the file and reads what was hashed."""
    name: str
    content_hash: str
    metadata: dict[str, Any]
    options: ReadOptions
    path: str


def add_sources(
    store: Store,
    sources: Sequence[Source],
    requested: Requested,
    settings: Settings,
    metadata: Metadata | Sequence[Metadata],
    progress: Progress,
    forget: Forget,
    ray: str | None = None,
) -> list[DocumentRecord]:
    """The records of `sources`, in order, once they are in `store`. Raises `AddError` if any cannot be read.

    `metadata` is for all sources, or a list with one for each. None keeps what a document already has.
    """
    if isinstance(metadata, list | tuple):
        labels = [None if each is None else clean_metadata(each) for each in metadata]
    else:
        labels = [None if metadata is None else clean_metadata(metadata)] * len(sources)  # type: ignore[arg-type]
    # Of two sources with one identity, the later wins.
    wanted = {document_id(source.key): (source, label) for source, label in zip(sources, labels, strict=True)}
    run = _Run(store, requested)
    batches = _batches(run.jobs(wanted))
    # Workers never open the index, so they get no keys to it.
    # Reading is given no GPU, but Ray hides none, so every worker would load the embedder onto the first.
    public = settings.model_copy(update={"storage_options": {}, "device": "cpu"})
    with workers(ray) as spread, closing(_prepare_here(batches, settings, progress)) as here:
        try:
            for outcomes in here if ray is None else spread(partial(_prepare, settings=public), batches):
                run.take(outcomes)
                if ray is not None:
                    progress("Reading on the cluster", len(run.outcomes), len(wanted))
        finally:
            run.commit()
    store.finish(forget)
    added = [each for id_ in wanted if isinstance(each := run.outcomes[id_], DocumentRecord)]
    if failures := [each for id_ in wanted if isinstance(each := run.outcomes[id_], DocumentError)]:
        raise AddError(added, failures)
    return added


class _Run:
    """What became of each source, and what awaits the next commit."""

    def __init__(self, store: Store, requested: Requested) -> None:
        self.outcomes: dict[str, DocumentRecord | DocumentError] = {}
        self._store = store
        self._requested = requested
        self._is_outdated = outdated_test()
        self._entries: list[Entry] = []
        self._relabelled: list[DocumentRecord] = []
        self._committed_at = time.monotonic()

    def jobs(self, wanted: dict[str, tuple[Source, dict[str, Any] | None]]) -> Iterator[_Job]:
        """The sources that need reading."""
        ids = iter(wanted)
        while group := list(islice(ids, LOOKUP_DOCUMENTS)):
            with self._store.read() as snapshot:
                stored = snapshot.find(group)
            for id_ in group:
                try:
                    if job := self._plan(*wanted[id_], stored.get(id_)):
                        yield job
                except DocumentError as error:
                    self.outcomes[id_] = error

    def take(self, outcomes: Mapping[str, Entry | DocumentError]) -> None:
        for id_, outcome in outcomes.items():
            self.outcomes[id_] = outcome.record if isinstance(outcome, Entry) else outcome
        self._entries += [outcome for outcome in outcomes.values() if isinstance(outcome, Entry)]
        if (
            sum(entry.record.pages for entry in self._entries) >= COMMIT_PAGES
            or sum(len(entry.pdf) for entry in self._entries) >= COMMIT_BYTES
            or time.monotonic() - self._committed_at >= COMMIT_SECONDS
        ):
            self.commit()

    def commit(self) -> None:
        entries, relabelled, self._entries, self._relabelled = self._entries, self._relabelled, [], []
        if entries or relabelled:
            self._store.write(entries, relabelled)
        self._committed_at = time.monotonic()

    def _plan(
        self, source: Source, metadata: dict[str, Any] | None, stored: DocumentRecord | None
    ) -> _Job | None:
        content = source.read()
        content_hash = hashlib.sha256(content).hexdigest()
        if metadata is None:
            metadata = stored.metadata if stored else {}
        # A file that was added in its own right does not leave with a link to it.
        path = source.key if stored and stored.path == source.key else source.path
        same = stored and self._requested.unchanged(stored, content_hash)
        if not stored or not same or self._is_outdated(stored) or not self._store.has_copy(stored):
            options = same or self._requested.options(stored)
            return _Job(_loaded(source, content), source.name, content_hash, metadata, options, path)
        record = replace(stored, source=source.name, metadata=metadata, path=path, ocr=same.ocr)
        self.outcomes[stored.id] = record
        # As text, because in Python True equals 1.
        if json.dumps(asdict(record), sort_keys=True) != json.dumps(asdict(stored), sort_keys=True):
            self._relabelled.append(record)
        return None


def _loaded(source: Source, content: bytes) -> Source:
    """Once the path is gone, the reader has only the name to take the extension from."""
    path = source.content
    renamed = isinstance(path, Path) and path.suffix != Path(source.name).suffix
    return replace(source, name=str(path) if renamed else source.name, content=content)


def _batches(jobs: Iterable[_Job]) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    for job in jobs:
        batch.append(job)
        if len(batch) >= BATCH_DOCUMENTS or sum(len(each.source.read()) for each in batch) >= BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _prepare(jobs: list[_Job], settings: Settings) -> Outcomes:
    """Read and embed a batch on a Ray worker. Writes nothing, so it can be run twice."""
    with Embedding(Models(settings)) as embedding:
        return _start(jobs, embedding, silent)()


def _prepare_here(
    batches: Iterable[list[_Job]], settings: Settings, progress: Progress
) -> Generator[Outcomes]:
    """Each batch is read while the one before it is embedded."""
    with Embedding(Models(settings, progress)) as embedding:
        finish: Callable[[], Outcomes] = dict
        try:
            for jobs in batches:
                previous, finish = finish, _start(jobs, embedding, progress)
                yield previous()
        except VERAError:
            yield finish()  # What was read before the failure is kept.
            raise
        yield finish()


def _start(jobs: list[_Job], embedding: Embedding, progress: Progress) -> Callable[[], Outcomes]:
    outcomes: Outcomes = {}
    read = []

    def get_ahead(document: Document) -> None:
        """Reading keeps one core busy, as does one picture's OCR, and would leave the others idle."""
        embedding.begin(page for page in document.pages if not page.unread)

    for job in jobs:
        id_, options = document_id(job.source.key), job.options
        try:
            document = read_document(job.source, options, progress, preview=get_ahead)
            if any(page.unread for page in document.pages):
                get_ahead(document)
            document = read_all_pictures(document, options.ocr_language, progress)
        except DocumentError as error:
            # A new error, whose lack of a traceback lets the file's bytes go.
            outcomes[id_] = DocumentError(str(error))
            continue
        except VERAError:
            raise
        except Exception as error:  # One odd file must not stop a folder of thousands.
            outcomes[id_] = DocumentError(f"{job.name}: reading failed with {error!r}.")
            continue
        has_pictures = any(page.pictures for page in document.pages)
        known_by = fingerprint(job.content_hash, options, document.is_typeset, has_pictures)
        record = DocumentRecord(
            id_, job.name, 0, job.metadata, "", fingerprint=known_by, density=options.density, path=job.path
        )
        read.append((as_read(record, document, options), document))
    entries = embedding.start(read)
    return lambda: outcomes | {entry.record.id: entry for entry in entries()}
