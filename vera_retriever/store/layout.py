"""How documents lie in the table. One table holds all their parts, so one commit changes a document whole.

A row's key says what it is:

    d/<document>                    the record
    p/<document>/<page>             a page with its rows
    t/<document>/<page>             marks a page with pictures and hardly any text
    c/<document>/<page>/<position>  a searchable chunk
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
from lancedb.expr import Expr, col, lit

from vera_retriever.pages import Page
from vera_retriever.store.encoding import encode_page
from vera_retriever.store.records import DocumentRecord, Entry, Vectors
from vera_retriever.text.terms import search_terms

TABLE = "documents"
TEXTLESS_BELOW = 100  # characters outside the margins: a title or a caption, but not a paragraph

TableRow = dict[str, Any]


def schema(dimensions: int) -> pa.Schema:
    return pa.schema(
        [
            ("key", pa.string()),
            ("document", pa.string()),
            ("digest", pa.string()),
            ("data", pa.large_binary()),
            ("text", pa.string()),
            ("terms", pa.string()),
            ("vector", pa.list_(pa.float16(), dimensions)),
        ]
    )


def page_key(kind: str, document: str, number: int) -> str:
    return f"{kind}/{document}/{number:06d}"


def locate(key: str) -> tuple[str, int]:
    """The document and page number of any row but a record."""
    _, document, number, *_ = key.split("/")
    return document, int(number)


def under(prefix: str) -> Expr:
    """Keys that begin with `prefix/`, as a range that the key index can serve."""
    return (col("key") >= lit(f"{prefix}/")) & (col("key") < lit(f"{prefix}0"))


def listed(table: pa.Table) -> list[TableRow]:
    """Vectors stay arrays, which is far quicker than making each of their numbers a Python float."""
    columns = [
        column.to_numpy() if name == "vector" else column.to_pylist()
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def record_row(record: DocumentRecord) -> TableRow:
    data = json.dumps(asdict(record)).encode()
    return {"key": f"d/{record.id}", "document": record.id, "digest": record.digest, "data": data}


def decode_record(data: bytes) -> DocumentRecord:
    """A field that an older version did not store takes its default."""
    return DocumentRecord(**json.loads(data))


def page_rows(document: str, page: Page, chunks: Sequence[str], vectors: Iterator[Vectors]) -> list[TableRow]:
    """Takes one of `vectors` for each chunk."""
    rows: list[TableRow] = [{"key": page_key("p", document, page.number), "data": encode_page(page)}]
    if page.pictures and sum(len(row.text) for row in page.rows if row.kind != "margin") < TEXTLESS_BELOW:
        rows.append({"key": page_key("t", document, page.number)})
    for position, text in enumerate(chunks):
        key = f"{page_key('c', document, page.number)}/{position:05d}"
        vector = next(vectors).astype(np.float16)
        rows.append({"key": key, "text": text, "terms": search_terms(text), "vector": vector})
    return [row | {"document": document} for row in rows]


def entry_rows(entry: Entry) -> Iterator[TableRow]:
    """Every row of a document but its record."""
    vectors = iter(entry.vectors)
    for page, chunks in zip(entry.pages, entry.chunks, strict=True):
        yield from page_rows(entry.record.id, page, chunks, vectors)
