"""A retriever as an agent's tool that returns page images as well as text."""

from typing import Annotated, Any

from langchain_core.documents import Document
from langchain_core.tools import StructuredTool

from langchain_vera.retriever import VERARetriever
from vera_retriever.adapters.conventions import TOOL_DESCRIPTION, TOOL_NAME


def create_vera_tool(
    retriever: VERARetriever,
    name: str = TOOL_NAME,
    description: str = TOOL_DESCRIPTION,
    *,
    images: bool = True,
) -> StructuredTool:
    """Like `create_retriever_tool`, with each page's image. The message's `artifact` is the documents."""
    context = retriever.as_context(images=images)

    def search(query: Annotated[str, "The question to find evidence for."]) -> tuple[Any, list[Document]]:
        found = context.invoke(query)
        return found["context"][0].content, found["documents"]

    return StructuredTool.from_function(
        search, name=name, description=description, response_format="content_and_artifact"
    )
