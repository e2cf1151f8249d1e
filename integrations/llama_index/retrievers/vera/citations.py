"""Checks an engine's answer against the documents."""

from dataclasses import replace

from llama_index.core.base.response.schema import Response, StreamingResponse
from llama_index.core.chat_engine.types import AgentChatResponse
from llama_index.retrievers.vera.retriever import VERARetriever

from vera_retriever.answering.answer import with_marks


def cite(
    retriever: VERARetriever, question: str, response: Response | StreamingResponse | AgentChatResponse | str
) -> Response:
    """`response` with unsupported sentences marked, and each one's `Citation` in `metadata["citations"]`."""
    if isinstance(response, StreamingResponse):
        response = response.get_response()
    elif isinstance(response, AgentChatResponse):
        response = Response(response.response, response.source_nodes, response.metadata)
    elif isinstance(response, str):
        response = Response(response)
    text = response.response or ""
    citations = retriever.index.cite(question, text, where=retriever.where)
    metadata = (response.metadata or {}) | {"citations": citations}
    return replace(response, response=with_marks(text, citations), metadata=metadata)
