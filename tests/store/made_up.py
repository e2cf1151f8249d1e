"""Documents with made-up vectors, for testing the store without a model."""

import hashlib
import zlib
from functools import cache

import numpy as np

from vera_retriever.pages import Box, Page, Row
from vera_retriever.store import DocumentRecord, Entry, Store, document_id

DIMENSIONS = 32


@cache
def _word_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(DIMENSIONS)


def embed(text):
    """Texts that share words are near each other."""
    vector = sum(map(_word_vector, text.lower().split() or [""]))
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def embed_all(texts):
    return np.array([embed(text) for text in texts], dtype=np.float32).reshape(-1, DIMENSIONS)


def page(number, text, pictures=()):
    rows = tuple(Row(line, Box(0.1, 0.1, 0.9, 0.2)) for line in text.splitlines())
    return Page(number, str(number), 595.0, 842.0, rows, pictures, pictures)


def entry(source, *texts, metadata=None, pictures=()):
    """A page for each of `texts`, a chunk for each line, and the texts themselves in place of a PDF."""
    pdf = "\f".join(texts).encode()
    digest = hashlib.sha256(pdf).hexdigest()
    record = DocumentRecord(document_id(source), source, len(texts), metadata or {}, digest, "eng", digest)
    pages = [page(number, text, pictures) for number, text in enumerate(texts, 1)]
    chunks = [text.splitlines() for text in texts]
    return Entry(record, pdf, pages, chunks, embed_all([line for lines in chunks for line in lines]))


def open_store(uri, **options):
    return Store(uri, embedder="made-up", **options)


def add(store, *entries, **finishing):
    store.write(entries)
    store.finish(**finishing)


def search(store, question, limit=5, **filters):
    with store.read(**filters) as snapshot:
        return snapshot.search(question, embed(question), limit)


def matches(store, question, **filters):
    """The texts that BM25 finds."""
    return [hit.text for hit in search(store, question, **filters) if hit.lexical > 0]


def sources(store, where=None):
    with store.read(where) as snapshot:
        return [record.source for record in snapshot.documents()]


def stored_files(folder):
    """Every file of an index but its locks."""
    files = (file for file in folder.rglob("*") if file.is_file() and "locks" not in file.parts)
    return {file: file.read_bytes() for file in files}
