"""What goes into the store and what comes out."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from vera_retriever.errors import UsageError
from vera_retriever.pages import Page

MAX_METADATA_BYTES = 1_000_000

Vectors = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class DocumentRecord:
    """A document in an index."""

    id: str
    source: str
    pages: int
    metadata: dict[str, Any]
    digest: str = field(repr=False)
    """SHA-256 of the stored PDF."""
    ocr_language: str = field(default="eng", repr=False)
    fingerprint: str = field(default="", repr=False)
    """Hash of the file as given and of the options that shaped its reading."""
    ocr: str = field(default="", repr=False)
    """The `ocr` option that it was read with; empty if it was stored before that was kept."""
    reader: int = field(default=0, repr=False)
    """The version of the reader that made its pages."""
    awaits_ocr: bool = field(default=False, repr=False)
    title: str = field(default="", repr=False)
    """What the document calls itself; empty if it does not say."""
    density: float | None = field(default=None, repr=False)
    path: str | None = field(default=None, repr=False)
    """Where its file was found: empty if it came from none, and None if stored before that was kept."""
    profile: str = field(default="", repr=False)
    """The terms by which a question may name it."""
    statements: dict[str, list[int]] = field(default_factory=dict, repr=False)
    """The pages of its main financial statements, by kind."""

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "source": self.source, "pages": self.pages, "metadata": self.metadata}


@dataclass(frozen=True, slots=True)
class Entry:
    """A document that is read, embedded and ready to be written."""

    record: DocumentRecord
    pdf: bytes
    pages: Sequence[Page]
    chunks: Sequence[Sequence[str]]
    """The searchable texts of each page."""
    vectors: Vectors
    """(chunks of all pages, dimensions), in page order."""
    renews: bool = False
    """A new reading of a stored copy. It is dropped if that document has since changed or gone."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A chunk that text search found."""

    document_id: str
    page: int
    text: str
    lexical: float
    """BM25, or 0 when the chunk is not among the best by BM25."""
    dense: float
    """Cosine between the chunk and the question."""


def document_id(key: str) -> str:
    """The same id for the same source, whatever its content."""
    return hashlib.sha256(key.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def clean_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """`metadata` as it will read back: plain JSON."""
    if not isinstance(metadata, Mapping):
        raise UsageError(f"Metadata must be a dict, not {type(metadata).__name__}.")
    cleaned = as_json(dict(metadata), "Metadata")
    if len(to_json(cleaned)) > MAX_METADATA_BYTES:
        raise UsageError(f"Metadata is over the limit of {MAX_METADATA_BYTES:,} bytes for a document.")
    return cleaned


def as_json(value: Any, what: str) -> Any:
    """Dates become ISO text, paths text, numpy values numbers, and NaN null."""
    try:
        return json.loads(to_json(value, inf_nan_mode="null", fallback=_plain))
    except (TypeError, ValueError) as error:
        raise UsageError(f"{what} must be JSON values, dates or paths: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"found {type(value).__name__}")
