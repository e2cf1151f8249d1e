"""The arguments, metadata and prompt content that are the same in both frameworks."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PIL import Image

from vera_retriever.answering.quoting import place_name, quotations
from vera_retriever.errors import UsageError
from vera_retriever.evidence.results import Evidence
from vera_retriever.evidence.sheets import sheet_pictures
from vera_retriever.index import VERAIndex
from vera_retriever.settings import Settings

TOOL_NAME = "search_documents"
TOOL_DESCRIPTION = "Search the user's documents. Give a whole question; returns passages and their pages."
_ADD_OPTIONS = ("metadata", "password", "ocr", "ocr_language", "warm")
_PLACE_KEYS = ("source", "file_name", "page", "page_label", "total_pages")


def open_index(arguments: dict[str, Any]) -> tuple[VERAIndex, dict[str, Any]]:
    """Take out of a `from_*` method's `arguments` an index and the options of its `add`."""

    def take(*names: str) -> dict[str, Any]:
        return {name: arguments.pop(name) for name in names if name in arguments}

    settings = take("path", "progress", *Settings.model_fields)
    index = arguments.pop("index", None)
    if index is not None and settings:
        raise UsageError(f"Give {next(iter(settings))!r} to VERAIndex: the index is already open.")
    return (VERAIndex(**settings) if index is None else index), take(*_ADD_OPTIONS)


def all_of(*filters: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """One `where` that keeps what every given filter keeps."""
    given = [dict(where) for where in filters if where]
    return {"$and": given} if len(given) > 1 else next(iter(given), None)


def describe(evidence: Evidence, inherited: Mapping[str, Any], place: dict[str, Any]) -> dict[str, Any]:
    """A result's metadata: what it `inherited`, its `place` under the framework's keys, and its boxes."""
    place = place | {"page_label": evidence.page_label, "total_pages": evidence.total_pages}
    boxes = [list(box) for box in evidence.boxes]
    if evidence.span is None:
        return {**inherited, **place, "boxes": boxes}
    if "page" in inherited or "page_label" in inherited:
        # The text names a page of its own, and the typeset page's number and boxes do not belong there.
        return {**inherited, "boxes": []}
    own = {key: inherited[key] for key in _PLACE_KEYS if key in inherited}
    return {**inherited, **place, **own, "boxes": boxes}


def describe_passage(evidence: Evidence, metadata: Mapping[str, Any]) -> dict[str, Any]:
    """`metadata` with the bare text, and with the title and section unless the user's own has those keys."""
    return {"title": evidence.title, "section": evidence.section, **metadata, "passage": evidence.text}


def cited_texts(passages: Iterable[tuple[str, Mapping[str, Any]]]) -> str:
    """Pairs of text and metadata as numbered quotations, each under its title, file name and page."""
    return (
        quotations(
            (
                place_name(str(metadata.get("source", "text")), metadata.get("page_label")),
                _under_title(text, metadata.get("title")),
            )
            for text, metadata in passages
        )
        or "No evidence was found."
    )


def _under_title(text: str, title: object) -> str:
    return f"Document: {title}\n{text}" if title and not text.startswith("Document: ") else text


def page_pictures(evidence: Sequence[Evidence]) -> list[str]:
    """Each page that the evidence touches, once, highlighted, in base64."""
    return [picture for _, picture in sheet_pictures(evidence)]


def read_image(data: str) -> Image.Image:
    """The picture in a `data:` URL or in base64."""
    try:
        return Image.open(io.BytesIO(base64.b64decode(data.rpartition(",")[2], validate=True))).convert("RGB")
    except ValueError, OSError:
        raise UsageError("The local model takes images as base64 data; it fetches no address.") from None
