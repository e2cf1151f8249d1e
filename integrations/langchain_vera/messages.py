"""Evidence as the content of a chat message, and messages as a history."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import convert_to_messages

from vera_retriever import Evidence
from vera_retriever.adapters.conventions import cited_texts, page_pictures
from vera_retriever.evidence.sheets import MIME_TYPE

_ROLES = "human", "user", "ai", "assistant", "system", "developer"


def evidence_blocks(
    documents: Sequence[Document], evidence: Sequence[Evidence] = (), *, images: bool = True
) -> list[str | dict[Any, Any]]:
    """Standard content blocks: each page of `evidence` once, highlighted, then the documents' text."""
    pictures = page_pictures(evidence) if images else []
    text = cited_texts((document.page_content, document.metadata) for document in documents)
    blocks = ({"type": "image", "base64": data, "mime_type": MIME_TYPE} for data in pictures)
    return [*blocks, {"type": "text", "text": text}]


def roles_and_texts(history: Sequence[Any]) -> Iterator[tuple[str, str]]:
    """From messages in any form that LangChain takes, or from `(question, answer)` pairs."""
    for item in history:
        is_turn = isinstance(item, list | tuple) and len(item) == 2 and item[0] not in _ROLES
        for message in convert_to_messages([("human", item[0]), ("ai", item[1])] if is_turn else [item]):
            yield getattr(message, "role", message.type), str(message.text)
