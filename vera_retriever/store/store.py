"""Opening and changing an index."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
from lancedb.expr import Expr, col
from lancedb.table import Table

from vera_retriever.errors import StoreError, UsageError
from vera_retriever.store import layout, upkeep
from vera_retriever.store.database import Database
from vera_retriever.store.filters import Where, clean_filter
from vera_retriever.store.folder import Folder, is_lance_error, pdf_name
from vera_retriever.store.journal import Journal
from vera_retriever.store.locks import Confirm, Locks
from vera_retriever.store.records import DocumentRecord, Entry
from vera_retriever.store.snapshot import Snapshot
from vera_retriever.store.version import Version

READER_PATIENCE = 300.0  # seconds that erasing waits for questions which began before it

Forget = Callable[[str], None]
"""Called with the digest of a PDF that no document uses any more."""


def _keep(digest: str) -> None:
    """Forget nothing."""


class Store:
    """An index in a folder or a bucket. Any number of threads and processes may share one."""

    def __init__(
        self,
        uri: str | Path,
        *,
        embedder: str | None,
        storage_options: Mapping[str, str] | None = None,
        create: bool = True,
    ) -> None:
        """With `create=False` a missing index is an error. `embedder=None` accepts the index's own."""
        self._folder = Folder(uri, storage_options or {})
        with self._folder.explaining("open"):
            self.embedder = self._folder.open(embedder, create and embedder is not None)
            self._database = Database(self._folder)
            self._database.follow()
        self._locks = Locks(self._folder)
        # Without write access, or beside a writer, searches make do with what is there.
        with suppress(StoreError), self._folder.explaining("mend"):
            if self._needs_mending():
                with self._locks.writer(timeout=0):
                    self._mend()

    @contextmanager
    def read(
        self, where: Where | None = None, documents: Collection[str] | None = None
    ) -> Iterator[Snapshot]:
        """The latest state, limited to `documents` that match `where`. Readable until the block ends."""
        conditions = None if where is None else clean_filter(where)
        with self._folder.explaining("read"):
            known = self._database.follow()
        # The note comes first: any version opened after it is at least as new as the one it names.
        with self._locks.reader(known):
            with self._folder.explaining("read"):
                version = self._database.latest()
                allowed = version.matching(json.dumps(conditions, sort_keys=True)) if conditions else None
            if documents is not None:
                allowed = frozenset(documents) if allowed is None else allowed.intersection(documents)
            yield Snapshot(self._folder, version, allowed)

    def has_copy(self, record: DocumentRecord) -> bool:
        """Whether its PDF is here and whole. Writing its entry again mends one that is not."""
        return self._folder.read_pdf(record.digest) is not None

    def write(self, entries: Sequence[Entry], relabelled: Sequence[DocumentRecord] = ()) -> None:
        """Add or replace `entries` in one commit. Call `finish` after the last write.

        Each of `relabelled` gives a stored document a new source and metadata, if its content is the same.
        """
        self._change(partial(self._write, entries, relabelled))

    def delete(self, document_id: str, forget: Forget = _keep) -> DocumentRecord:
        return self.delete_many([document_id], forget)[0]

    def delete_many(self, ids: Iterable[str], forget: Forget = _keep) -> list[DocumentRecord]:
        """Remove all of the documents, down to their bytes, or none if an id is unknown."""
        ids = list(ids)
        if wrong := [id_ for id_ in ids if not isinstance(id_, str)]:
            raise UsageError(f"A document id is a string, such as record.id, not {type(wrong[0]).__name__}.")
        return self._change(partial(self._delete, ids, forget))

    def finish(self, forget: Forget = _keep) -> None:
        """Bring the search indexes up to date, and erase what this or an interrupted writer has replaced."""
        with self._folder.explaining("read"):
            self._database.follow()
            version = self._database.latest()
            due = version.table is not None and (
                Journal.load(self._folder)
                or version.damaged
                or upkeep.is_due(version.table, more_to_come=False)
            )
        if due:
            self._change(partial(self._settle, forget))

    def _change[T](self, job: Callable[[Confirm], T]) -> T:
        """Run `job` as the only writer. It is run again if it meets damage in the search indexes."""
        with self._folder.explaining("change"):
            identity = self._folder.stamp().identity
            with self._locks.writer() as confirm_lock:

                def confirm() -> None:
                    if self._folder.stamp().identity != identity:
                        raise StoreError(f"{self._folder.name} was replaced during this change: try again.")
                    confirm_lock()

                confirm()
                self._folder.raise_format()
                self._database.follow()
                self._mend()
                try:
                    result = job(confirm)
                except Exception as error:
                    if not is_lance_error(error):
                        raise
                    confirm()
                    self._mend(damaged=True)
                    result = job(confirm)
                confirm()
                return result

    def _write(
        self, entries: Sequence[Entry], relabelled: Sequence[DocumentRecord], confirm: Confirm
    ) -> None:
        table = self._database.table()
        if table is None:
            if not entries:
                return
            table = self._database.create_table(entries[0].vectors.shape[1])
        upkeep.create_missing_indexes(table)
        latest = {entry.record.id: entry for entry in _still_wanted(entries, table)}
        labels = {record.id: record for record in relabelled if record.id not in latest}
        stored = Version(table).records([*latest, *labels])
        labels = {id_: record for id_, record in labels.items() if _same_content(stored.get(id_), record)}
        replaced = [stored[id_] for id_ in latest if id_ in stored]
        unlabelled = [stored[id_] for id_, record in labels.items() if _drops_labels(stored[id_], record)]
        rows = [*map(layout.record_row, [*(entry.record for entry in latest.values()), *labels.values()])]
        rows += [row for entry in latest.values() for row in layout.entry_rows(entry)]

        pdfs = {entry.record.digest: entry.pdf for entry in latest.values()}
        with self._journalled(table, len(rows), list(pdfs), replaced + unlabelled, bool(replaced)):
            for digest, pdf in pdfs.items():
                self._folder.write(pdf_name(digest), pdf)
            confirm()
            stale = col("document").isin([record.id for record in replaced]) if replaced else None
            _commit(table, rows, overwrite=bool(stored), stale=stale)
        self._tidy(table, more_to_come=True)

    def _delete(self, ids: list[str], forget: Forget, confirm: Confirm) -> list[DocumentRecord]:
        table, journal = self._database.table(), Journal.load(self._folder)
        stored = Version(table).records(ids)
        # A delete that was cut short can be repeated, and finishes even if its journal no longer names it.
        known = {record.id: record for record in journal.removed} | stored
        if unknown := [id_ for id_ in ids if id_ not in known]:
            if journal.erases and not journal.removed:
                self._settle(forget, confirm)
            raise StoreError(f"There is no document {unknown[0]!r} in {self._folder.name}.")
        if table is not None and stored:
            with self._journalled(table, 0, [], list(stored.values()), drops_chunks=True):
                confirm()
                table.delete(col("document").isin(list(stored)))
        self._settle(forget, confirm)
        return [known[id_] for id_ in dict.fromkeys(ids)]

    @contextmanager
    def _journalled(
        self, table: Table, new_rows: int, pdfs: list[str], removed: list[DocumentRecord], drops_chunks: bool
    ) -> Iterator[None]:
        """Around a commit: first note the worst that it could leave behind, then what it did."""
        before, rows_before = Journal.load(self._folder), upkeep.rows_on_disk(table)
        removed = before.removed + removed
        worst = Journal(before.written + pdfs, removed, before.stale_indexes or drops_chunks, before.tidying)
        worst.save(self._folder)
        yield
        # Compaction clears deleted rows from the search indexes, but never sees a file dropped whole.
        dropped = drops_chunks and upkeep.rows_on_disk(table) != rows_before + new_rows
        Journal(before.written, removed, before.stale_indexes or dropped, before.tidying).save(self._folder)

    def _settle(self, forget: Forget, confirm: Confirm) -> None:
        table, journal = self._database.table(), Journal.load(self._folder)
        if table is None:
            return
        if not journal:
            self._tidy(table, more_to_come=False)
            return
        upkeep.refresh(table, rebuild=journal.stale_indexes)
        oldest = self._locks.oldest_read(table.version, READER_PATIENCE if journal.erases else 0.0)
        confirm()
        upkeep.drop_versions(table, table.version if journal.erases else oldest)
        digests = {*journal.written, *(record.digest for record in journal.removed)}
        used = Version(table).column("digest", layout.under("d") & col("digest").isin(sorted(digests)))
        for digest in digests.difference(used):
            forget(digest)
            self._folder.remove(pdf_name(digest))
        self._folder.sweep()
        Journal().save(self._folder)

    def _tidy(self, table: Table, more_to_come: bool) -> None:
        if upkeep.is_due(table, more_to_come):
            with self._tidying(table):
                upkeep.refresh(table, rebuild=False)

    def _needs_mending(self) -> bool:
        version = self._database.latest()
        return not version.indexes_every_word or self._is_damaged(version)

    def _is_damaged(self, version: Version) -> bool:
        return version.table is not None and (
            version.damaged or upkeep.has_torn_indexes(version.table, self._folder)
        )

    def _mend(self, damaged: bool = False) -> None:
        """Derive again the search indexes that are damaged or out of date."""
        version = self._database.latest()
        damaged = damaged or self._is_damaged(version)
        if (damaged or not version.indexes_every_word) and (table := self._database.table()) is not None:
            with self._tidying(table):
                if damaged:
                    upkeep.discard_indexes(table)
                    upkeep.refresh(table, rebuild=False)
                else:
                    upkeep.index_words(table)

    @contextmanager
    def _tidying(self, table: Table) -> Iterator[None]:
        """Around work that supersedes files, which are then removed unless a reader needs them."""
        before = Journal.load(self._folder)
        replace(before, tidying=True).save(self._folder)
        yield
        upkeep.drop_versions(table, self._locks.oldest_read(table.version))
        before.save(self._folder)


def _still_wanted(entries: Sequence[Entry], table: Table) -> Iterator[Entry]:
    """A renewal takes the labels that its document has now, and must not bring back one that is gone."""
    stored = Version(table).records([entry.record.id for entry in entries if entry.renews])
    for entry in entries:
        if not entry.renews:
            yield entry
        elif (now := stored.get(entry.record.id)) and _same_content(now, entry.record):
            yield replace(entry, record=replace(entry.record, source=now.source, metadata=now.metadata))


def _same_content(stored: DocumentRecord | None, record: DocumentRecord) -> bool:
    return stored is not None and (stored.digest, stored.fingerprint) == (record.digest, record.fingerprint)


def _drops_labels(stored: DocumentRecord, record: DocumentRecord) -> bool:
    """Whether anything that `stored` says would be gone, and so has to be erased."""
    kept = {key: record.metadata[key] for key in stored.metadata if key in record.metadata}
    return stored.source != record.source or json.dumps(kept) != json.dumps(stored.metadata)


def _commit(table: Table, rows: list[layout.TableRow], overwrite: bool, stale: Expr | None) -> None:
    """Insert `rows`, and in the same commit delete the other rows that match `stale`."""
    if not rows:
        return
    data = pa.Table.from_pylist(rows, schema=table.schema)
    if not overwrite:
        table.add(data, on_bad_vectors="null")
        return
    merge = table.merge_insert("key").when_matched_update_all().when_not_matched_insert_all()
    if stale is not None:
        merge = merge.when_not_matched_by_source_delete(stale)
    merge.execute(data, on_bad_vectors="null")
