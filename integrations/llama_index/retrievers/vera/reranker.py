"""VERA as a second stage after any other retriever."""

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.retrievers.vera.nodes import to_excerpt, to_image_nodes, to_text_node
from pydantic import AliasChoices, ConfigDict, Field, PositiveInt

from vera_retriever import UsageError, VERAIndex
from vera_retriever.adapters.excerpts import rerank_excerpts


class VERAReranker(BaseNodePostprocessor):
    """Narrows nodes to their `k` best passages. `index` lends its settings; nothing is stored in it."""

    model_config = ConfigDict(extra="forbid")

    index: VERAIndex = Field(default_factory=VERAIndex, exclude=True)
    k: PositiveInt = Field(default=4, validation_alias=AliasChoices("k", "top_n"))
    images: bool = False

    @classmethod
    def class_name(cls) -> str:
        return "VERAReranker"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle is None:
            raise UsageError("Reranking needs the question: pass query_str or query_bundle.")
        excerpts = [to_excerpt(scored.node) for scored in nodes]
        ranked = rerank_excerpts(self.index, query_bundle.query_str, excerpts, self.k)
        passages = [to_text_node(evidence, nodes[position].node) for position, evidence in ranked]
        return passages + to_image_nodes([evidence for _, evidence in ranked if self.images])
