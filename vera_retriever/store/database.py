"""The connection to LanceDB, which follows whichever index is now in the folder."""

import threading

import lancedb
from lancedb.table import Table

from vera_retriever.store import layout
from vera_retriever.store.folder import Folder, Stamp
from vera_retriever.store.version import Version

VERSIONS_A_SESSION = 8
"""LanceDB caches what superseded versions used until its cache is full, so the cache is begun anew."""


class Database:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        # LanceDB heeds this when given with a table, and ignores it when given with the connection.
        self._table_options = {"local_fsync": "true"} if folder.path else None
        self._guard = threading.Lock()
        self._stamp: Stamp | None = None
        self._connection: lancedb.DBConnection
        self._version = Version(None)
        self._versions_seen = 0

    def follow(self) -> int:
        """Raises if the index is gone. Returns a version number that is no later than the latest."""
        stamp = self._folder.stamp()
        with self._guard:
            if stamp != self._stamp:
                # A new index uses the same version numbers, by which both we and LanceDB remember things.
                self._connect()
                self._stamp, self._version = stamp, Version(None)
            elif self._versions_seen >= VERSIONS_A_SESSION:
                self._connect()
            return self._version.number

    def latest(self) -> Version:
        """For reading only, since every reader of the version shares it."""
        stamp, table = self._stamp, self.table()
        with self._guard:
            if stamp != self._stamp or table is None:
                return Version(table)
            if table.version != self._version.number:
                self._version = Version(table)
                self._versions_seen += 1
            return self._version

    def table(self) -> Table | None:
        """A handle of its own, which stays at the version that is now the latest."""
        try:
            return self._open()
        except ValueError as error:
            if "not found" not in str(error):
                raise
        # The table is made before any PDF: with PDFs here, it has either just appeared or been lost.
        return self._open() if next(self._folder.digests(), None) else None

    def create_table(self, dimensions: int) -> Table:
        schema = layout.schema(dimensions)
        return self._connection.create_table(layout.TABLE, schema=schema, storage_options=self._table_options)

    def _connect(self) -> None:
        session = lancedb.Session(index_cache_size_bytes=512 << 20, metadata_cache_size_bytes=128 << 20)
        options = self._folder.storage_options or None
        self._connection = lancedb.connect(self._folder.uri, storage_options=options, session=session)
        self._versions_seen = 0

    def _open(self) -> Table:
        return self._connection.open_table(layout.TABLE, storage_options=self._table_options)
