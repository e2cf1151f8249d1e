"""Documents, rows, text search and filters. The only user of LanceDB."""

# ruff: noqa: E402
from vera_retriever.store.importing import import_lancedb

import_lancedb()

from vera_retriever.store.records import DocumentRecord, Entry, Hit, clean_metadata, document_id
from vera_retriever.store.snapshot import Snapshot
from vera_retriever.store.store import Forget, Store

__all__ = ["DocumentRecord", "Entry", "Forget", "Hit", "Snapshot", "Store", "clean_metadata", "document_id"]
