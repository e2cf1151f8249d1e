"""The full-text index, and a stand-in for one that cannot be used or mended."""

from typing import Any

import lancedb
from lancedb.index import FTS
from lancedb.table import Table

from vera_retriever.store import layout

# ICU's stop words are those of every language at once, which takes in "MIT", "care" and "Dell".
WORD_INDEX = FTS(base_tokenizer="icu", remove_stop_words=False, memory_limit=512)


def indexes_every_word(table: Table) -> bool:
    """False for a full-text index that is missing, or that was built to leave out stop words."""
    details = [index.index_details or {} for index in table.list_indices() if index.columns == ["terms"]]
    return any(each.get("remove_stop_words") is False for each in details)


def words_in_memory(table: Table) -> Table:
    """The words of the chunks, with a full-text index. Reads none of `table`'s own, and writes no file."""
    chunks: Any = table.search().where(layout.under("c")).select(["key", "document", "terms"])
    copy = lancedb.connect("memory://").create_table("words", chunks.scan_in_order().limit(None).to_arrow())
    copy.create_index("terms", config=WORD_INDEX)
    return copy
