"""A `VERAIndex` as a LangChain retriever."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, run_in_executor
from pydantic import AliasChoices, ConfigDict, Field, PositiveInt

from langchain_vera.documents import to_document, to_excerpt
from langchain_vera.messages import evidence_blocks, roles_and_texts
from vera_retriever import Evidence, UsageError, VERAIndex
from vera_retriever.adapters.conventions import all_of, open_index
from vera_retriever.adapters.conversations import made_whole
from vera_retriever.adapters.excerpts import add_excerpts
from vera_retriever.answering.answer import with_marks
from vera_retriever.settings import SearchMethod


class VERARetriever(BaseRetriever):
    """Returns the `k` best passages of an index, each with its page, boxes and score.

    `invoke` also takes `k`, `method`, `per_document`, and `where` (or `filter`), which narrows the filter.
    Its `on_evidence` is called with the `Evidence` behind the documents, which can draw itself.
    """

    model_config = ConfigDict(extra="forbid")

    index: VERAIndex
    k: PositiveInt = 4
    method: SearchMethod = "fused"
    per_document: PositiveInt | None = None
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

    def as_context(self, *, images: bool = True) -> Runnable[str | dict[str, Any], dict[str, Any]]:
        """The first step of a chain: from a question to `question`, `documents` and `context`.

        `context` fills a `MessagesPlaceholder` with one message: the page images and the evidence.
        The input may be a dict with `question` (or `input`) and `chat_history`; its keys are passed on.
        """

        def gather(given: str | dict[str, Any], config: RunnableConfig, **kwargs: Any) -> dict[str, Any]:
            inputs = given if isinstance(given, dict) else {"question": given}
            question = self._whole_question(inputs)
            evidence: list[Evidence] = []
            documents = self.invoke(question, config, on_evidence=evidence.extend, **kwargs)
            message = HumanMessage(evidence_blocks(documents, evidence, images=images))
            return inputs | {"question": question, "documents": documents, "context": [message]}

        return RunnableLambda(gather, name="VERAContext")

    def as_citer(self) -> Runnable[dict[str, Any], dict[str, Any]]:
        """The last step of a chain: checks `answer` to `question` (or `input`) against the documents.

        `answer` becomes text in which unsupported sentences are marked, and `citations` is added.
        """

        def cite(inputs: dict[str, Any]) -> dict[str, Any]:
            if "answer" not in inputs:
                raise UsageError('Give a dict with "answer", as `.assign(answer=prompt | model)` makes.')
            answer = inputs["answer"]
            text = str(answer.text) if isinstance(answer, BaseMessage) else answer
            # as_context() has made its question whole already.
            question = (
                inputs["question"]
                if {"question", "documents"} <= inputs.keys()
                else self._whole_question(inputs)
            )
            citations = self.index.cite(question, text, where=self.where)
            plain = [citation.to_dict() for citation in citations]
            return inputs | {"answer": with_marks(text, citations), "citations": plain}

        return RunnableLambda(cite, name="VERACitations")

    def _whole_question(self, inputs: dict[str, Any]) -> str:
        if (question := inputs.get("question", inputs.get("input"))) is None:
            raise UsageError('Give a question, or a dict with "question" or "input".')
        if not (history := inputs.get("chat_history")):
            return question
        return made_whole(self.index, question, roles_and_texts(history))

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        k: int | None = None,
        method: SearchMethod | None = None,
        per_document: int | None = None,
        where: dict[str, Any] | None = None,
        filter: dict[str, Any] | None = None,
        on_evidence: Callable[[list[Evidence]], object] | None = None,
        verbose: bool = False,  # LangChain acts on this, then passes it along.
    ) -> list[Document]:
        found = self.index.search(
            query,
            k=self.k if k is None else k,
            method=method or self.method,
            per_document=self.per_document if per_document is None else per_document,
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
