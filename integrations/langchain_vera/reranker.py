"""VERA as a second stage after any other retriever."""

from collections.abc import Sequence

from langchain_core.callbacks import Callbacks
from langchain_core.documents import BaseDocumentCompressor, Document
from pydantic import AliasChoices, ConfigDict, Field, PositiveInt

from langchain_vera.documents import to_document, to_excerpt
from vera_retriever import Evidence, VERAIndex
from vera_retriever.adapters.excerpts import rerank_excerpts


class VERAReranker(BaseDocumentCompressor):
    """Narrows documents to their `k` best passages. `index` lends its settings; nothing is stored in it."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    index: VERAIndex = Field(default_factory=VERAIndex)
    k: PositiveInt = Field(default=4, validation_alias=AliasChoices("k", "top_n"))

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> Sequence[Document]:
        return self.rerank(documents, query)[0]

    def rerank(self, documents: Sequence[Document], query: str) -> tuple[list[Document], list[Evidence]]:
        """The passages, and the `Evidence` behind each: the two arguments of `evidence_blocks`."""
        ranked = rerank_excerpts(self.index, query, [to_excerpt(document) for document in documents], self.k)
        passages = []
        for position, evidence in ranked:
            passage = to_document(evidence, documents[position].metadata)
            passage.id = documents[position].id
            passage.metadata["relevance_score"] = evidence.score
            passages.append(passage)
        return passages, [evidence for _, evidence in ranked]
