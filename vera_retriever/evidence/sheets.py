"""Evidence gathered by page, so that a reader or a chat model is shown each page once."""

import base64
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PIL import Image

from vera_retriever.errors import LostCopyError
from vera_retriever.evidence.drawing import highlight

if TYPE_CHECKING:
    from vera_retriever.evidence.results import Evidence

MIME_TYPE = "image/jpeg"


@dataclass
class Sheet:
    """One page and the evidence that lies on it."""

    parts: list[Evidence] = field(default_factory=list)
    passages: dict[int, Evidence] = field(default_factory=dict)
    """Those that start on this page, by rank from 1. `parts` also has those continued from another."""

    @property
    def title(self) -> str:
        return cite(self.parts[0].source, self.parts[0].page_label)

    def image(self) -> Image.Image:
        """The page with all of its evidence highlighted."""
        return highlight(self.parts[0].page_image(), [box for part in self.parts for box in part.boxes])


def gather_sheets(evidence: Iterable[Evidence]) -> list[Sheet]:
    """The pages that `evidence` touches, in the order of their best passages."""
    sheets: dict[tuple[str, str, int], Sheet] = {}
    for rank, passage in enumerate(evidence, 1):
        part: Evidence | None = passage
        while part is not None:
            sheet = sheets.setdefault((part.document_id, part.source, part.page), Sheet())
            sheet.parts.append(part)
            if part is passage:
                sheet.passages[rank] = passage
            part = part.continuation
    return list(sheets.values())


def sheet_pictures(evidence: Iterable[Evidence]) -> Iterator[tuple[Sheet, str]]:
    """Each sheet that can be drawn, with its picture in base64. The passages of the others stand alone."""
    for sheet in gather_sheets(evidence):
        with suppress(LostCopyError):
            yield sheet, to_base64(sheet.image())


def cite(source: str, page_label: str | None) -> str:
    return source if page_label is None else f"{source}, page {page_label}"


def to_jpeg(image: Image.Image) -> bytes:
    """JPEG is small for photographs and scans and quick to write."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88, subsampling=0)
    return file.getvalue()


def to_base64(image: Image.Image) -> str:
    return base64.b64encode(to_jpeg(image)).decode()


def to_data_url(image: Image.Image) -> str:
    return f"data:{MIME_TYPE};base64,{to_base64(image)}"
