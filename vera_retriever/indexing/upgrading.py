"""Reading stored copies again, when the reader has improved or Tesseract has been installed."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from vera_retriever.documents import READER_VERSION, ReadOptions, read_again, why_unavailable
from vera_retriever.errors import StoreError, VERAError
from vera_retriever.indexing.entries import as_read, fingerprint, to_entries
from vera_retriever.models import Models
from vera_retriever.pages import Document
from vera_retriever.store import DocumentRecord, Store

_log = logging.getLogger(__name__)

COMMIT_PAGES = 200


def outdated_test() -> Callable[[DocumentRecord], bool]:
    """Tells the documents that would read better now. Tesseract is asked once for each language."""
    obstacle = cache(why_unavailable)
    return lambda record: (
        record.reader < READER_VERSION or (record.awaits_ocr and not obstacle(record.ocr_language))
    )


def upgrade_documents(store: Store, models: Models) -> None:
    """Can be stopped and resumed. An index that cannot be changed goes on serving what it holds."""
    try:
        with store.read() as snapshot:
            outdated = list(filter(outdated_test(), snapshot.documents()))
        if outdated:
            store.write([])  # Fails at once without write access.
            for batch in _batches(store, outdated, models):
                store.write([replace(entry, renews=True) for entry in to_entries(batch, models)])
            store.finish(models.forget)
    except VERAError as error:
        _log.warning("Stored documents were not read again with this version's reader. %s", error)


def _batches(
    store: Store, records: Sequence[DocumentRecord], models: Models
) -> Iterator[list[tuple[DocumentRecord, Document]]]:
    batch = []
    for done, record in enumerate(records):
        models.progress("Reading stored documents again", done, len(records))
        try:
            with store.read() as snapshot:
                if snapshot.record(record.id) != record:
                    continue  # Another process has got to it.
                stored = Document(
                    record.source,
                    snapshot.pdf(record.id),
                    tuple(snapshot.pages(record.id)),
                    title=record.title,
                )
        except StoreError:
            continue  # It is deleted, or its copy is lost.
        options = _options_of(record)
        document = read_again(stored, options)
        batch.append((as_read(record, document, options), document))
        if sum(each.pages for each, _ in batch) >= COMMIT_PAGES:
            yield batch
            batch = []
    if batch:
        yield batch


def _options_of(record: DocumentRecord) -> ReadOptions:
    """Format 1 kept the `ocr` option only within the fingerprint, which shows it for a plain PDF."""
    choices = [ReadOptions(ocr=ocr, ocr_language=record.ocr_language) for ocr in ("auto", "always", "never")]
    for options in choices:
        if options.ocr == record.ocr or fingerprint(record.digest, options, False) == record.fingerprint:
            return options
    return choices[0]
