"""How documents lie in the table. One table holds all their parts, so one commit changes a document whole.

A row's key says what it is:

    d/<document>                    the record
    p/<document>/<page>             a page with its rows
    t/<document>/<page>             marks a page with pictures and hardly any text
    c/<document>/<page>/<position>  a searchable chunk
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
from lancedb.expr import Expr, col, lit

from vera_retriever.pages import Box, Page, Row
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


def record_row(record: DocumentRecord) -> TableRow:
    data = json.dumps(asdict(record)).encode()
    return {"key": f"d/{record.id}", "document": record.id, "digest": record.digest, "data": data}


def decode_record(data: bytes) -> DocumentRecord:
    return DocumentRecord(**json.loads(data))


def page_rows(document: str, page: Page, chunks: Sequence[str], vectors: Iterator[Vectors]) -> list[TableRow]:
    """Takes one of `vectors` for each chunk."""
    lines = [(row.text, row.box, row.block, row.kind, row.span) for row in page.rows]
    fields = page.number, page.label, page.width, page.height, lines, page.pictures, page.unread
    data = zlib.compress(json.dumps(fields, separators=(",", ":"), default=np.generic.item).encode(), 1)
    rows: list[TableRow] = [{"key": page_key("p", document, page.number), "data": data}]
    if page.pictures and sum(len(row.text) for row in page.rows if row.kind != "margin") < TEXTLESS_BELOW:
        rows.append({"key": page_key("t", document, page.number)})
    for position, text in enumerate(chunks):
        key = f"{page_key('c', document, page.number)}/{position:05d}"
        vector = next(vectors).astype(np.float16)
        rows.append({"key": key, "text": text, "terms": search_terms(text), "vector": vector})
    return [row | {"document": document} for row in rows]


def decode_page(data: bytes) -> Page:
    number, label, width, height, lines, pictures, unread = json.loads(zlib.decompress(data))
    rows = (Row(text, Box(*box), block, kind, span and tuple(span)) for text, box, block, kind, span in lines)
    return Page(number, label, width, height, tuple(rows), _boxes(pictures), _boxes(unread))


def entry_rows(entry: Entry) -> Iterator[TableRow]:
    """Every row of a document but its record."""
    vectors = iter(entry.vectors)
    for page, chunks in zip(entry.pages, entry.chunks, strict=True):
        yield from page_rows(entry.record.id, page, chunks, vectors)


def _boxes(corners: Iterable[Sequence[float]]) -> tuple[Box, ...]:
    return tuple(Box(*box) for box in corners)
