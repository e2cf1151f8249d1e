"""Evidence as the content of a chat message."""

from collections.abc import Sequence
from typing import Any

from langchain_core.documents import Document

from vera_retriever import Evidence
from vera_retriever.adapters.conventions import cited_texts, page_pictures
from vera_retriever.evidence.sheets import MIME_TYPE


def evidence_blocks(
    documents: Sequence[Document], evidence: Sequence[Evidence] = ()
) -> list[str | dict[Any, Any]]:
    """Standard content blocks: each page of `evidence` once, highlighted, then the documents' text."""
    images = [{"type": "image", "base64": data, "mime_type": MIME_TYPE} for data in page_pictures(evidence)]
    text = cited_texts((document.page_content, document.metadata) for document in documents)
    return [*images, {"type": "text", "text": text}]
