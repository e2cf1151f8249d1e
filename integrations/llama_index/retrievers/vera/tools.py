"""A retriever as an agent's tool that returns page images as well as text."""

from typing import Annotated

from llama_index.core.llms import ImageBlock, TextBlock
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import ImageNode
from llama_index.core.tools import FunctionTool

from vera_retriever.adapters.conventions import TOOL_DESCRIPTION, TOOL_NAME, cited_texts


def create_vera_tool(
    retriever: BaseRetriever, name: str = TOOL_NAME, description: str = TOOL_DESCRIPTION
) -> FunctionTool:
    """Like `RetrieverTool`, but it keeps the retriever's images and passes the question on unchanged."""

    def search(query: Annotated[str, "The question to find evidence for."]) -> list[ImageBlock | TextBlock]:
        nodes = [scored.node for scored in retriever.retrieve(query)]
        images = [
            ImageBlock(image=node.image.encode(), image_mimetype=node.image_mimetype)
            for node in nodes
            if isinstance(node, ImageNode) and node.image
        ]
        passages = ((node.get_content(), node.metadata) for node in nodes if not isinstance(node, ImageNode))
        return [*images, TextBlock(text=cited_texts(passages))]

    return FunctionTool.from_defaults(search, name=name, description=description)
