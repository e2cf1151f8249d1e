"""Documents that have been read, made ready for the store."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import Self

import numpy as np

from vera_retriever.documents import READER_VERSION, ReadOptions
from vera_retriever.indexing.sparing import spare_chunks
from vera_retriever.models import Models
from vera_retriever.pages import Document, Page
from vera_retriever.ranking.profiles import profile_of, statements_of
from vera_retriever.store import DocumentRecord, Entry
from vera_retriever.store.records import Vectors
from vera_retriever.text.keywords import gist
from vera_retriever.units.chunks import page_chunks

SLICE = 128
"""Texts embedded at a time: few enough for progress to show, and for an interrupt to be heeded."""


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
        profile=profile_of(document),
        statements=statements_of(document),
    )


def to_entries(read: Sequence[tuple[DocumentRecord, Document]], models: Models) -> list[Entry]:
    with Embedding(models) as embedding:
        return embedding.start(read)()


class Embedding:
    """Embeds on another thread, so that the caller can go on to read the next documents."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._thread = ThreadPoolExecutor(1)
        self._loaded = False
        self._chunks: dict[Page, list[str]] = {}
        self._places: dict[str, int] = {}
        self._slices: list[Future[Vectors]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def begin(self, pages: Iterable[Page], spare: Collection[str] = ()) -> None:
        """Chunk some pages of the next `start` now, and embed each new text but the `spare`."""
        if not self._loaded:
            self._models.progress("Indexing the text", 0, 1)
            _embed([], self._models)  # On this thread, where a first download can be interrupted.
            self._loaded = True
        chunks = (text for page in pages for text in self._chunked(page))
        texts = (text for text in chunks if text not in self._places and text not in spare)
        while (some := list(dict.fromkeys(islice(texts, SLICE)))) or not self._slices:
            self._places |= {text: place for place, text in enumerate(some, len(self._places))}
            self._slices.append(self._thread.submit(_embed, some, self._models))

    def start(self, read: Sequence[tuple[DocumentRecord, Document]]) -> Callable[[], list[Entry]]:
        """Call the result to wait for the entries."""
        if not read:
            return list
        pages = [page for _, document in read for page in document.pages]
        spare = set().union(*(self._spare(document) for _, document in read))
        self.begin(pages, spare)
        chunks = [[self._chunks[page] for page in document.pages] for _, document in read]
        places, slices = self._places, self._slices
        self._chunks, self._places, self._slices = {}, {}, []

        def finish() -> list[Entry]:
            done = 0
            for each in slices:
                self._models.progress("Indexing the text", done, len(places))
                done += len(each.result())
            vectors = np.concatenate([each.result() for each in slices])
            if spare:
                # They take the vector that is farthest from the question, so its meaning never leads to them.
                cosines = vectors @ self._models.embedder.embed_query(str(self._models.settings.only_for))
                places.update(dict.fromkeys(spare - places.keys(), int(cosines.argmin())))
            return [
                Entry(
                    record,
                    document.pdf,
                    document.pages,
                    pages,
                    vectors[[places[t] for p in pages for t in p]],
                )
                for (record, document), pages in zip(read, chunks, strict=True)
            ]

        return finish

    def _chunked(self, page: Page) -> list[str]:
        if page not in self._chunks:
            self._chunks[page] = page_chunks(page)
        return self._chunks[page]

    def _spare(self, document: Document) -> set[str]:
        if not (question := self._models.settings.only_for):
            return set()
        return spare_chunks(question, [text for page in document.pages for text in self._chunked(page)])


def _embed(texts: list[str], models: Models) -> Vectors:
    return models.embedder.embed_passages(list(map(gist, texts)))
