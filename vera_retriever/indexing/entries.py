"""Documents that have been read, made ready for the store."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vera_retriever.documents import READER_VERSION, ReadOptions
from vera_retriever.models import Models
from vera_retriever.pages import Document
from vera_retriever.store import DocumentRecord, Entry
from vera_retriever.store.records import Vectors
from vera_retriever.units.chunks import page_chunks


def fingerprint(content_hash: str, options: ReadOptions, typeset: bool, has_pictures: bool = False) -> str:
    """Only the options that shape this kind of document count. The password is never one of them."""
    shaping: list[object] = [float(options.density)] if typeset else []
    if has_pictures or not typeset:
        shaping += [options.ocr, options.ocr_language]
    return hashlib.sha256(json.dumps([content_hash, *shaping]).encode()).hexdigest()


def as_read(record: DocumentRecord, document: Document, options: ReadOptions) -> DocumentRecord:
    """`record` with all that comes from the reading of its document."""
    return replace(
        record,
        pages=len(document.pages),
        digest=hashlib.sha256(document.pdf).hexdigest(),
        ocr=options.ocr,
        ocr_language=options.ocr_language,
        reader=READER_VERSION,
        awaits_ocr=document.awaits_ocr,
        title=document.title,
    )


def to_entries(read: Sequence[tuple[DocumentRecord, Document]], models: Models) -> list[Entry]:
    """Chunk and embed. Small documents are embedded together, which fills the embedder's batches."""
    if not read:
        return []
    chunks = [[page_chunks(page) for page in document.pages] for _, document in read]
    vectors = _embed([text for pages in chunks for page in pages for text in page], models)
    ends = np.cumsum([sum(map(len, pages)) for pages in chunks])[:-1]
    return [
        Entry(record, document.pdf, document.pages, its_chunks, its_vectors)
        for (record, document), its_chunks, its_vectors in zip(
            read, chunks, np.split(vectors, ends), strict=True
        )
    ]


def _embed(texts: list[str], models: Models) -> Vectors:
    """In slices, which bounds the tokenizer's memory on a long document and lets progress show."""
    slices = []
    for start in range(0, len(texts) or 1, 256):
        models.progress("Indexing the text", start, len(texts))
        slices.append(models.embedder.embed_passages(texts[start : start + 256]))
    return np.concatenate(slices)
