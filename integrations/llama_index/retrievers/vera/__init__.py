"""VERA for LlamaIndex."""

from llama_index.retrievers.vera.citations import cite
from llama_index.retrievers.vera.llm import VERALLM
from llama_index.retrievers.vera.reranker import VERAReranker
from llama_index.retrievers.vera.retriever import VERARetriever
from llama_index.retrievers.vera.tools import create_vera_tool

__all__ = ["VERALLM", "VERAReranker", "VERARetriever", "cite", "create_vera_tool"]
