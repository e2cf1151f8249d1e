"""A `VERAIndex` as a LlamaIndex retriever."""

import asyncio
from collections.abc import Iterable
from typing import Any, Self

from llama_index.core import Settings
from llama_index.core.callbacks import CallbackManager
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import BaseNode, NodeWithScore, QueryBundle
from llama_index.core.vector_stores import MetadataFilters
from llama_index.retrievers.vera.filters import to_where
from llama_index.retrievers.vera.nodes import to_excerpt, to_image_nodes, to_text_node
from pydantic import ConfigDict, PositiveInt, validate_call

from vera_retriever import VERAIndex
from vera_retriever.adapters.conventions import all_of, open_index
from vera_retriever.adapters.excerpts import add_excerpts
from vera_retriever.settings import SearchMethod


class VERARetriever(BaseRetriever):
    """Returns the `k` (or `similarity_top_k`) best passages of an index as text nodes.

    With `images`, an image node follows for each of their pages. A document must pass both `filters`
    and `where`, which is the same thing in the index's own notation.
    """

    @validate_call(config=ConfigDict(arbitrary_types_allowed=True))
    def __init__(
        self,
        index: VERAIndex,
        k: PositiveInt = 4,
        *,
        method: SearchMethod = "fused",
        per_document: PositiveInt | None = None,
        filters: MetadataFilters | None = None,
        where: dict[str, Any] | None = None,
        images: bool = False,
        similarity_top_k: PositiveInt | None = None,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager or Settings.callback_manager)
        self.index = index
        self.k = similarity_top_k or k
        self.method = method
        self.per_document = per_document
        self.where = all_of(where, to_where(filters) if filters else None)
        self.images = images

    @classmethod
    def from_files(cls, files: Any, **kwargs: Any) -> Self:
        """Index `files`. `kwargs` are those of the retriever, of `VERAIndex` and of `VERAIndex.add`."""
        index, options = open_index(kwargs)
        retriever = cls(index, **kwargs)
        index.add(files, **options)
        return retriever

    @classmethod
    def from_documents(cls, documents: Iterable[BaseNode], **kwargs: Any) -> Self:
        """Index a PDF reader's documents or nodes on their real pages, and typeset any others."""
        index, options = open_index(kwargs)
        retriever = cls(index, **kwargs)
        add_excerpts(index, map(to_excerpt, documents), **options)
        return retriever

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = self.index.search(
            query_bundle.query_str,
            k=self.k,
            method=self.method,
            where=self.where,
            per_document=self.per_document,
        )
        return [*map(to_text_node, found), *to_image_nodes(found if self.images else ())]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
