"""LangChain's documents to and from VERA's types."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from langchain_core.documents import Document

from vera_retriever import Evidence
from vera_retriever.adapters.conventions import describe, describe_passage
from vera_retriever.adapters.excerpts import Excerpt


def to_document(evidence: Evidence, inherited: Mapping[str, Any]) -> Document:
    """Its metadata is plain data, because it is printed into prompts and saved in checkpoints."""
    metadata = describe(evidence, inherited, {"source": evidence.source, "page": evidence.page - 1})
    return Document(
        evidence.in_context, metadata=describe_passage(evidence, metadata) | {"score": evidence.score}
    )


def to_excerpt(document: Document) -> Excerpt:
    source, page = document.metadata.get("source"), document.metadata.get("page")
    return Excerpt(
        document.page_content,
        document.metadata,
        source=None if source is None else str(source),
        # Some vector stores hand every number back as a float.
        page=int(page) + 1 if isinstance(page, int | float) and isfinite(page) else None,
        id=document.id,
    )
