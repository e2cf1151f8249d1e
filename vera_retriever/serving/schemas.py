"""What clients send and get, for checking requests and for OpenAPI. A request can name no setting or path."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from vera_retriever.search.request import LONGEST_QUESTION, MOST_PASSAGES

MOST_BOXES = 5_000


def _ordered(box: list[float]) -> list[float]:
    if box[0] > box[2] or box[1] > box[3]:
        raise ValueError("a box is x0, y0, x1, y1, from its top left corner to its bottom right")
    return box


Fraction = Annotated[float, Field(ge=0, le=1)]
Box = Annotated[
    list[Fraction],
    Field(min_length=4, max_length=4, description="x0, y0, x1, y1 as fractions of the page"),
    AfterValidator(_ordered),
]
Boxes = Annotated[list[Box], Field(max_length=MOST_BOXES)]
Question = Annotated[str, Field(max_length=LONGEST_QUESTION, description="A whole question, not keywords")]
Count = Annotated[int, Field(ge=1, le=MOST_PASSAGES)]
Where = Annotated[
    dict[str, Any] | None,
    Field(description='A filter on metadata, such as {"year": 2024}, {"source": NAME} or {"$id": ID}'),
]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Slow(_Request):
    question: Question
    stream: bool = Field(default=False, description="Reply with server-sent events")

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"stream"}, exclude_unset=True)


class SearchRequest(_Slow):
    k: Count = 4
    where: Where = None
    per_document: Count | None = None
    method: Literal["fused", "paper", "text"] = "fused"


class AskRequest(_Slow):
    k: Count = 4
    where: Where = None
    per_document: Count | None = None
    method: Literal["fused", "paper"] = "fused"
    history: list[tuple[str, str]] = Field(default=[], description="Earlier [question, answer] pairs")


class CiteRequest(_Slow):
    text: str = Field(max_length=20_000, description="An answer that was written anywhere")
    where: Where = None


class HeatmapRequest(_Request):
    question: Question


class PdfRequest(_Request):
    highlights: dict[int, Boxes] = Field(description="Boxes by page number")


class ImageQuery(_Request):
    box: Annotated[Boxes, BeforeValidator(lambda boxes: [box.split(",") for box in boxes])] = []
    size: int = Field(default=1600, ge=64, le=4096, description="Pixels on the page's long side")


class _Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Passage(_Reply):
    text: str
    source: str
    page: int
    boxes: list[list[float]]
    score: float
    title: str
    section: str
    in_context: str
    document_id: str
    page_label: str
    table: dict[str, Any] | None = None
    continuation: Passage | None = None


class Citation(_Reply):
    text: str
    supported: bool
    reason: str
    boxes: list[list[float]]
    evidence: Passage | None


class Answer(_Reply):
    text: str
    question: str
    found: bool
    truncated: bool
    verbatim: bool
    citations: list[Citation]
    evidence: list[Passage]


class Document(_Reply):
    id: str
    source: str
    pages: int
    metadata: dict[str, Any]
    title: str
    version: str = Field(description="Changes when the document's content does")


class Problem(_Reply):
    detail: str
