"""One version of the table, and what is worth remembering about it."""

import json
import threading
import weakref
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from typing import Any

from lancedb.expr import Expr, col
from lancedb.table import Table

from vera_retriever.store import layout
from vera_retriever.store.filters import compile_filter
from vera_retriever.store.folder import is_lance_error
from vera_retriever.store.records import DocumentRecord
from vera_retriever.store.words import indexes_every_word, words_in_memory

RECENT_ROWS = 4_096  # records and compressed pages, a few KB each


class Version:
    """Shared by the readers of a version. Nothing is loaded until it is needed."""

    def __init__(self, table: Table | None) -> None:
        """`table` is None until the first document is added."""
        self.table = table
        self.number = 0 if table is None else table.version
        # In a cycle, a superseded version would keep LanceDB's caches until Python's rare full collection.
        this = weakref.proxy(self)
        self.matching = lru_cache(maxsize=32)(lambda where_json: this._matching(where_json))
        self.derived = lru_cache(maxsize=4)(lambda make: make(this.catalogue))
        self.damaged = False
        """A read failed with the search indexes and succeeded without them."""
        self._recent: dict[str, bytes] = {}
        self._copying = threading.Lock()

    def despite_damage[T](self, read: Callable[[bool], T]) -> T:
        """`read` is told whether it may use the search indexes. They only save time."""
        if not self.damaged:
            try:
                return read(True)
            except Exception as error:
                if not is_lance_error(error):
                    raise
        result = read(False)
        self.damaged = True
        return result

    def select(self, columns: list[str], condition: Expr) -> list[layout.TableRow]:
        if (table := self.table) is None:
            return []

        def read(indexed: bool) -> list[layout.TableRow]:
            query: Any = table.search().where(condition).select(columns).limit(None)
            # A scan in order is planned without indexes.
            return layout.listed((query if indexed else query.scan_in_order()).to_arrow())

        return self.despite_damage(read)

    def words(self, indexed: bool) -> Table:
        """A table of chunks' keys and documents in which full-text search finds every word."""
        assert self.table is not None
        if indexed and self.indexes_every_word:
            return self.table
        with self._copying:
            return self._words_in_memory

    @cached_property
    def indexes_every_word(self) -> bool:
        return self.table is None or indexes_every_word(self.table)

    @cached_property
    def _words_in_memory(self) -> Table:
        assert self.table is not None
        return words_in_memory(self.table)

    def column(self, name: str, condition: Expr) -> list[Any]:
        return [row[name] for row in self.select([name], condition)]

    def lookup(self, keys: Sequence[str]) -> list[bytes]:
        """The data of those rows that exist, in no set order."""
        found = {key: data for key in keys if (data := self._recent.get(key)) is not None}
        if missing := [key for key in keys if key not in found]:
            rows = self.select(["key", "data"], col("key").isin(missing))
            found |= {row["key"]: row["data"] for row in rows}
            if len(self._recent) > RECENT_ROWS:
                self._recent = {}
            self._recent |= found
        return list(found.values())

    def records(self, ids: Collection[str]) -> dict[str, DocumentRecord]:
        found = map(layout.decode_record, self.lookup([f"d/{id_}" for id_ in ids]))
        return {record.id: record for record in found}

    @cached_property
    def catalogue(self) -> list[DocumentRecord]:
        records = map(layout.decode_record, self.column("data", layout.under("d")))
        return sorted(records, key=lambda record: (record.source, record.id))

    @cached_property
    def page_counts(self) -> dict[str, int]:
        return {record.id: record.pages for record in self.catalogue}

    @cached_property
    def textless(self) -> list[tuple[str, int]]:
        return sorted(map(layout.locate, self.column("key", layout.under("t"))))

    @cached_property
    def is_empty(self) -> bool:
        return self.table is None or self.table.count_rows() == 0

    def _matching(self, where_json: str) -> frozenset[str]:
        matches = compile_filter(json.loads(where_json))
        return frozenset(record.id for record in self.catalogue if matches(record))
