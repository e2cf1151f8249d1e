"""A `VERAIndex` as a LangChain retriever."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, run_in_executor
from pydantic import AliasChoices, ConfigDict, Field, PositiveInt

from langchain_vera.documents import to_document, to_excerpt
from langchain_vera.messages import evidence_blocks
from vera_retriever import Evidence, VERAIndex
from vera_retriever.adapters.conventions import all_of, open_index
from vera_retriever.adapters.excerpts import add_excerpts
from vera_retriever.settings import SearchMethod


class VERARetriever(BaseRetriever):
    """Returns the `k` best passages of an index, each with its page, boxes and score.

    `invoke` also takes `k`, `method`, and `where` (or `filter`), which narrows the retriever's own filter.
    Its `on_evidence` is called with the `Evidence` behind the documents, which can draw itself.
    """

    model_config = ConfigDict(extra="forbid")

    index: VERAIndex
    k: PositiveInt = 4
    method: SearchMethod = "fused"
    where: dict[str, Any] | None = Field(default=None, validation_alias=AliasChoices("where", "filter"))

    @classmethod
    def from_files(cls, files: Any, **kwargs: Any) -> Self:
        """Index `files`. `kwargs` are those of the retriever, of `VERAIndex` and of `VERAIndex.add`."""
        index, options = open_index(kwargs)
        retriever = cls(index=index, **kwargs)
        index.add(files, **options)
        return retriever

    @classmethod
    def from_documents(cls, documents: Iterable[Document], **kwargs: Any) -> Self:
        """Index a PDF loader's documents on their real pages, and typeset any others."""
        index, options = open_index(kwargs)
        retriever = cls(index=index, **kwargs)
        add_excerpts(index, map(to_excerpt, documents), **options)
        return retriever

    def as_context(self, *, images: bool = True) -> Runnable[str, dict[str, Any]]:
        """The first step of a chain: from a question to `question`, `documents` and `context`.

        `context` fills a `MessagesPlaceholder` with one message: the page images and the evidence.
        """

        def gather(question: str, config: RunnableConfig, **kwargs: Any) -> dict[str, Any]:
            evidence: list[Evidence] = []
            documents = self.invoke(question, config, on_evidence=evidence.extend, **kwargs)
            message = HumanMessage(evidence_blocks(documents, evidence if images else ()))
            return {"question": question, "documents": documents, "context": [message]}

        return RunnableLambda(gather, name="VERAContext")

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        k: int | None = None,
        method: SearchMethod | None = None,
        where: dict[str, Any] | None = None,
        filter: dict[str, Any] | None = None,
        on_evidence: Callable[[list[Evidence]], object] | None = None,
        verbose: bool = False,  # LangChain acts on this, then passes it along.
    ) -> list[Document]:
        found = self.index.search(
            query,
            k=self.k if k is None else k,
            method=method or self.method,
            where=all_of(self.where, where, filter),
        )
        if on_evidence:
            on_evidence(found)
        return [to_document(evidence, evidence.metadata) for evidence in found]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **kwargs
        )
