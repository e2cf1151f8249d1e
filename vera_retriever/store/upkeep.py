"""Compaction, search indexes and old versions. The caller holds the writer's lock."""

import math
import time
import warnings
from datetime import timedelta
from typing import Any

from lancedb.index import BTree, IvfRq
from lancedb.table import CompactionOptions, Table

from vera_retriever.store.folder import Folder
from vera_retriever.store.layout import TABLE
from vera_retriever.store.words import WORD_INDEX

VECTOR_INDEX_FROM = 10_000  # chunks; a plain scan is exact, and as quick below this
MAX_UNINDEXED = 256  # rows that searches may scan once a write has finished
BULK_UNINDEXED = 50_000  # and while a long one is under way
MAX_VECTOR_SEGMENTS = 16

_FOOTER = b"LANC"  # ends every file that Lance writes
_TEXT_INDEXES: dict[str, Any] = {"key": BTree(), "document": BTree(), "terms": WORD_INDEX}
_COMPACTION = CompactionOptions(
    target_rows_per_fragment=8_192,
    materialize_deletions_threshold=0.0,
    num_threads=1,
    io_buffer_size=64 << 20,
)
# LanceDB compacts before it prunes. A new version made then would doom the one that readers are on.
_NO_COMPACTION = CompactionOptions(target_rows_per_fragment=1, materialize_deletions=False)


def create_missing_indexes(table: Table) -> None:
    present = {index.columns[0] for index in table.list_indices()}
    for column in _TEXT_INDEXES.keys() - present:
        table.create_index(column, config=_TEXT_INDEXES[column])


def discard_indexes(table: Table) -> None:
    """Replace the search indexes without reading them. `refresh` then makes the one of the vectors."""
    if any(index.name == "vector_idx" for index in table.list_indices()):
        table.drop_index("vector_idx")
    for column, config in _TEXT_INDEXES.items():
        table.create_index(column, config=config, replace=True)


def index_words(table: Table) -> None:
    table.create_index("terms", config=WORD_INDEX, replace=True)


def has_torn_indexes(table: Table, folder: Folder) -> bool:
    """Whether a file of the search indexes is missing, cut short or blank. Loads none of them."""
    prefix = f"{TABLE}.lance/_indices"
    files = {name: size for name, size in folder.sizes(prefix) if name.endswith((".lance", ".idx"))}
    if sum(files.values()) < sum(index.size_bytes or 0 for index in table.list_indices()):
        return True
    # Only a disk keeps a file's length while losing its content.
    return folder.path is not None and not all(
        size >= len(_FOOTER)
        and folder.objects.get_range(name, start=size - len(_FOOTER), end=size) == _FOOTER
        for name, size in files.items()
    )


def is_due(table: Table, more_to_come: bool) -> bool:
    """Upkeep costs in proportion to the table, so it waits for a share of the table to be new."""
    indexed, unindexed = _coverage(table)
    if more_to_come:
        return unindexed > max(BULK_UNINDEXED, indexed)
    return unindexed > min(MAX_UNINDEXED, indexed // 100)


def refresh(table: Table, rebuild: bool) -> None:
    """Merge small files, drop deleted rows and index new ones. `rebuild` makes the search indexes anew."""
    indexed, unindexed = _coverage(table)
    vectors = table.index_stats("vector_idx")
    if rebuild:
        index_words(table)
    # Each refresh adds a segment to the vector index, and files in different segments cannot be merged.
    if rebuild or vectors is None or unindexed > indexed or (vectors.num_indices or 0) >= MAX_VECTOR_SEGMENTS:
        chunks = table.count_rows("key < 'd'")
        if chunks >= VECTOR_INDEX_FROM:
            size = 2 * math.isqrt(chunks)
            config = IvfRq("cosine", target_partition_size=size, sample_rate=64, max_iterations=15)
            table.create_index("vector", config=config, replace=True)
        elif vectors is not None:
            table.drop_index("vector_idx")
    table.optimize(cleanup_older_than=timedelta(days=36_500), compaction_options=_COMPACTION)


def rows_on_disk(table: Table) -> int:
    """Live and deleted rows. A file whose rows are all deleted is dropped at once, and no longer counts."""
    stats: Any = table.stats()
    return stats["num_rows"] + stats["num_deleted_rows"]


def drop_versions(table: Table, oldest_read: int) -> None:
    """Remove the versions before `oldest_read`, and files that no version names."""
    age = timedelta(0)
    if oldest_read < table.version:
        made = [
            version["timestamp"] for version in table.list_versions() if version["version"] >= oldest_read
        ]
        age = timedelta(seconds=time.time() - min(made).timestamp() + 60)
    with warnings.catch_warnings():
        # LanceDB warns of readers of old versions, which the locks account for.
        warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")
        table.optimize(cleanup_older_than=age, delete_unverified=True, compaction_options=_NO_COMPACTION)


def _coverage(table: Table) -> tuple[int, int]:
    stats = table.index_stats("key_idx")
    return (0, 0) if stats is None else (stats.num_indexed_rows, stats.num_unindexed_rows)
