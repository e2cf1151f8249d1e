"""Encoding pages ahead of their first question."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from vera_retriever.errors import LostCopyError
from vera_retriever.indexing.cluster import workers
from vera_retriever.model.cache import FeatureCache, entry_name
from vera_retriever.model.tokens import Segment
from vera_retriever.models import Models
from vera_retriever.pages import Page
from vera_retriever.settings import Settings
from vera_retriever.store import DocumentRecord, Store
from vera_retriever.vision.encoder import PageEncoder
from vera_retriever.vision.views import PageView

# Each Ray task carries the whole PDF, so a long document is cut into few tasks.
PAGES_A_TASK = 4
MAX_TASKS_A_DOCUMENT = 64


@dataclass(frozen=True)
class _Task:
    record: DocumentRecord
    pdf: bytes
    pages: Sequence[Page]
    cached: frozenset[str]
    """The names of the document's files in the index's cache."""


@dataclass(frozen=True)
class _Done:
    record: DocumentRecord
    count: int
    encoded: dict[str, Segment] = field(default_factory=dict)
    """By cache key."""


def warm_documents(
    store: Store, records: Sequence[DocumentRecord], models: Models, ray: str | None = None
) -> None:
    """Fill the disk cache with the pages of `records`. A lost copy is reported once the rest are done."""
    lost: list[LostCopyError] = []
    done, total = 0, sum(record.pages for record in records)
    if ray:
        work = partial(_on_worker, settings=models.settings.model_copy(update={"storage_options": {}}))
    else:
        work = partial(_encode, encoder=models.encoder)
    models.progress("Encoding pages", done, total)
    with workers(ray) as spread:
        tasks = _tasks(store, records, models.disk_cache, ray is not None, lost)
        for result in spread(work, tasks, vision=True):
            record = result.record
            for key, features in result.encoded.items():
                models.disk_cache.put(record.digest, key, features)
            with store.read() as snapshot:
                now = snapshot.find([record.id]).get(record.id)
            # A delete that ran meanwhile could not erase what was not yet written.
            if now is None or now.digest != record.digest:
                models.forget(record.digest)
            done += result.count
            models.progress("Encoding pages", done, total)
    if lost:
        raise LostCopyError("\n".join(map(str, lost)))


def _tasks(
    store: Store,
    records: Sequence[DocumentRecord],
    cache: FeatureCache,
    in_groups: bool,
    lost: list[LostCopyError],
) -> Iterator[_Task]:
    for listed in records:
        with store.read() as snapshot:
            if (record := snapshot.find([listed.id]).get(listed.id)) is None:
                continue
            try:
                pdf, pages = snapshot.pdf(record.id), snapshot.pages(record.id)
            except LostCopyError as error:
                lost.append(error)
                continue
        cached = cache.entries(record.digest)
        step = max(PAGES_A_TASK, math.ceil(len(pages) / MAX_TASKS_A_DOCUMENT)) if in_groups else 1
        for start in range(0, len(pages), step):
            yield _Task(record, pdf, pages[start : start + step], cached)


def _encode(task: _Task, encoder: PageEncoder) -> _Done:
    """Writes nothing, since no delete would reach a worker's disk."""
    encoded = {}
    for page in task.pages:
        view = PageView(task.record.digest, page, lambda: task.pdf)
        if entry_name(key := encoder.cache_key(view)) not in task.cached:
            encoded[key] = encoder.encode(view)
    return _Done(task.record, len(task.pages), encoded)


def _on_worker(task: _Task, settings: Settings) -> _Done:
    return _encode(task, Models(settings).encoder)
