"""LlamaIndex's nodes to and from VERA's types."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from llama_index.core.schema import (
    BaseNode,
    ImageNode,
    NodeRelationship,
    NodeWithScore,
    RelatedNodeInfo,
    TextNode,
)

from vera_retriever import Evidence
from vera_retriever.adapters.conventions import describe, describe_passage
from vera_retriever.adapters.excerpts import Excerpt
from vera_retriever.evidence.sheets import MIME_TYPE, sheet_pictures

# The only metadata of a stored document that a prompt shows is what says where the passage is.
_CITATION_KEYS = ("file_name", "page_label")


def to_text_node(evidence: Evidence, origin: BaseNode | None = None) -> NodeWithScore:
    """A passage; one that narrows `origin` keeps that node's metadata, exclusions and relationships."""
    metadata = describe_passage(
        evidence, _describe(evidence, origin.metadata if origin else evidence.metadata)
    )
    shown = [*_CITATION_KEYS]
    relationships: dict[NodeRelationship, Any] = {
        NodeRelationship.SOURCE: RelatedNodeInfo(node_id=evidence.document_id)
    }
    if origin:
        shown = [
            key
            for key in origin.metadata
            if key not in (*origin.excluded_llm_metadata_keys, "boxes", "passage")
        ]
        relationships = dict(origin.relationships)
    hidden = [key for key in metadata if key not in shown]
    node = TextNode(
        id_=_stable_id(evidence.document_id, evidence.page, evidence.boxes, evidence.text),
        text=evidence.in_context,
        metadata=metadata,
        excluded_llm_metadata_keys=hidden,
        excluded_embed_metadata_keys=hidden,
        relationships=relationships,
    )
    return NodeWithScore(node=node, score=evidence.score)


def to_image_nodes(evidence: Sequence[Evidence]) -> list[NodeWithScore]:
    """Each page once, highlighted, scored as its best passage."""
    nodes = []
    for sheet, picture in sheet_pictures(evidence):
        best = sheet.parts[0]
        metadata = _describe(best, best.metadata)
        del metadata["boxes"]
        hidden = [key for key in metadata if key not in _CITATION_KEYS]
        node = ImageNode(
            id_=_stable_id(best.document_id, best.page),
            image=picture,
            image_mimetype=MIME_TYPE,
            metadata=metadata,
            excluded_llm_metadata_keys=hidden,
            excluded_embed_metadata_keys=hidden,
        )
        nodes.append(NodeWithScore(node=node, score=best.score))
    return nodes


def to_excerpt(node: BaseNode) -> Excerpt:
    metadata = node.metadata
    source = metadata.get("file_path") or metadata.get("source") or metadata.get("file_name")
    # PyMuPDFReader puts the page's number, from 1, under "source". PDFReader gives only its label.
    number = str(metadata.get("source", "")) if "file_path" in metadata else ""
    return Excerpt(
        node.get_content(),
        metadata,
        source=str(source) if source else None,
        page=int(number) if number.isdecimal() else None,
    )


def _describe(evidence: Evidence, inherited: Mapping[str, Any]) -> dict[str, Any]:
    place = {"source": evidence.source, "file_name": PurePath(evidence.source).name, "page": evidence.page}
    return describe(evidence, inherited, place)


def _stable_id(*identity: object) -> str:
    """The same for every question, so that retrievers that merge results drop the repeats."""
    return str(uuid5(NAMESPACE_OID, repr(identity)))
