"""Bringing an index into step with folders: follow renames, add, and only then remove."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from vera_retriever.documents import Source
from vera_retriever.errors import DocumentError, StoreError, VERAError
from vera_retriever.indexing.adding import COMMIT_BYTES, COMMIT_PAGES, AddError
from vera_retriever.indexing.departures import departed, mention_emptied
from vera_retriever.indexing.requested import Requested, fingerprints
from vera_retriever.store import DocumentRecord, Entry, Forget, Store, document_id


@dataclass(frozen=True)
class Changes:
    """What a sync did. False if it changed nothing and nothing failed."""

    added: list[DocumentRecord] = field(default_factory=list)
    updated: list[DocumentRecord] = field(default_factory=list)
    renamed: list[tuple[DocumentRecord, DocumentRecord]] = field(default_factory=list)
    """Each as it was and as it is."""
    removed: list[DocumentRecord] = field(default_factory=list)
    failures: Sequence[VERAError] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "added": [record.to_dict() for record in self.added],
            "updated": [record.to_dict() for record in self.updated],
            "renamed": [new.to_dict() | {"was": old.to_dict()} for old, new in self.renamed],
            "removed": [record.to_dict() for record in self.removed],
            "failures": [str(failure) for failure in self.failures],
        }


class SyncError(AddError):
    """Some files or folders could not be read. `changes` tells what was done all the same."""

    def __init__(self, changes: Changes) -> None:
        super().__init__(changes.added, [DocumentError(str(failure)) for failure in changes.failures])
        self.changes, self.args = changes, (changes,)


def sync_sources(
    store: Store,
    found: Sequence[Source],
    requested: Requested,
    add: Callable[[Sequence[Source]], list[DocumentRecord]],
    forget: Forget,
    settled: Callable[[Source], bool],
) -> Changes:
    """`settled` tells the sources that need no look. Stopped at any point, this has removed nothing early."""
    before_adding = departed(store, found)
    due = [source for source in found if not settled(source)]
    with store.read() as snapshot:
        before = snapshot.find(document_id(source.key) for source in due)
    new = [source for source in due if document_id(source.key) not in before]
    origins = _follow(store, _renames(before_adding.absent, new, requested))
    try:
        records, failures = add(due), []
    except AddError as error:
        records, failures = error.added, error.failures
    moved = {old.id for old in origins.values()}
    # Adding can take hours, in which a file may come back.
    leaving = moved.union(record.id for record in before_adding.gone)
    if leaving:
        leaving &= {record.id for record in departed(store, found).absent}
    removed = store.delete_many(sorted(leaving), forget) if leaving else []
    if before_adding.emptied:
        mention_emptied(departed(store, found))
    return Changes(
        added=[record for record in records if record.id not in before and record.id not in origins],
        updated=[now for now in records if now.id in before and _differs(before[now.id], now)],
        renamed=[(origins[record.id], record) for record in records if record.id in origins],
        removed=sorted((record for record in removed if record.id not in moved), key=lambda r: r.source),
        failures=failures,
    )


def _differs(old: DocumentRecord, new: DocumentRecord) -> bool:
    return (old.fingerprint, old.metadata) != (new.fingerprint, new.metadata)


def _renames(
    gone: Sequence[DocumentRecord], new: Sequence[Source], requested: Requested
) -> Iterator[tuple[DocumentRecord, Source]]:
    """Pairs with the same content and extension. The extension may decide how content is read."""
    unclaimed = defaultdict(list)
    for record in gone:
        unclaimed[record.fingerprint, PurePath(record.path or "").suffix.lower()].append(record)
    readings = {
        each for record in gone for asked in (Requested(), requested) for each in asked.possible(record)
    }
    for source in new if gone else ():
        try:
            content_hash = hashlib.sha256(source.read()).hexdigest()
        except DocumentError:
            continue  # Adding reports it.
        known_by = {known for options in readings for known in fingerprints(content_hash, options)}
        if twins := [record for known in known_by for record in unclaimed.get((known, source.suffix), ())]:
            name = PurePath(source.path).name
            old = min(twins, key=lambda record: (PurePath(record.path or "").name != name, record.source))
            unclaimed[old.fingerprint, source.suffix].remove(old)
            yield old, source


def _follow(store: Store, renames: Iterator[tuple[DocumentRecord, Source]]) -> dict[str, DocumentRecord]:
    """Store each document again under its new name. Returns the old records by their new ids."""
    origins = {}
    waiting: list[Entry] = []
    for old, source in renames:
        try:
            with store.read() as snapshot:
                entry = snapshot.entry(old.id)
        except StoreError:
            continue  # It is deleted, or its copy is lost: the file is read afresh.
        record = replace(entry.record, id=document_id(source.key), source=source.name, path=source.path)
        origins[record.id] = old
        waiting.append(replace(entry, record=record))
        if (
            sum(each.record.pages for each in waiting) >= COMMIT_PAGES
            or sum(len(each.pdf) for each in waiting) >= COMMIT_BYTES
        ):
            store.write(waiting)
            waiting = []
    if waiting:
        store.write(waiting)
    return origins
