"""What a search returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from PIL.Image import Image

from vera_retriever.evidence import drawing
from vera_retriever.evidence.html import evidence_html
from vera_retriever.evidence.tables import Table
from vera_retriever.units.patches import PatchWeights


class Drawable(Protocol):
    """The page under a piece of evidence."""

    @property
    def pdf(self) -> bytes: ...

    def draw(self) -> Image: ...


def labelled(**values: str) -> list[str]:
    return [f"{name}: {value}" for name, value in values.items() if value]


@dataclass(frozen=True)
class Evidence:
    """A passage and where it stands."""

    text: str
    source: str
    page: int
    """From 1."""
    page_label: str
    boxes: list[list[float]]
    """`[x0, y0, x1, y1]` for each row or figure, as fractions of the page as displayed."""
    score: float
    """From 0 to 1."""
    metadata: dict[str, Any]
    document_id: str = field(repr=False)
    total_pages: int = field(repr=False)
    drawable: Drawable = field(repr=False, compare=False)
    attention: Callable[[], PatchWeights] | None = field(default=None, repr=False, compare=False)
    span: tuple[int, int] | None = field(default=None, repr=False)
    """For typeset text, the passage's characters in the source. A table's headers may lie before it."""
    continuation: Evidence | None = field(default=None, repr=False)
    """The same passage on the next page that it touches."""
    heading: str = field(default="", repr=False)
    """The heading that the passage stands under, unless `text` has it."""
    title: str = field(default="", repr=False)
    """The document's."""
    section: str = field(default="", repr=False)
    """The headings that the passage stands under, outer to inner, joined by " > "."""
    table: Table | None = field(default=None, repr=False)
    """For rows of a table: its title, units and column headers, and the rows' cells."""
    body: str = field(default="", repr=False)
    """What `in_context` has in place of `text`: a table with its title and units, or a whole chart."""
    widen: Callable[[], Evidence] | None = field(default=None, repr=False, compare=False)

    @property
    def in_context(self) -> str:
        """All that a model needs: the title, the section, and the text or its table as Markdown."""
        labels = labelled(Document=self.title, Section=self.section)
        return "\n".join([*labels, self.body or self.text])

    def expand(self) -> Evidence:
        """The whole paragraph, clause or table that the passage is part of."""
        return self.widen() if self.widen else self

    def page_image(self) -> Image:
        return self.drawable.draw()

    def image(self) -> Image:
        """The page with the passage highlighted."""
        return drawing.highlight(self.page_image(), self.boxes)

    def crop(self) -> Image:
        """Just the part of the page that holds the passage."""
        return drawing.crop(self.page_image(), self.boxes)

    def heatmap(self) -> Image:
        """The page tinted by the heads' attention, for which the model may have to look at it now."""
        if self.attention is None:
            return self.page_image()
        attention = self.attention()
        return drawing.heatmap(self.page_image(), attention.boxes, attention.weights)

    def pdf(self) -> bytes:
        """The whole document as a PDF."""
        return self.drawable.pdf

    def to_dict(self) -> dict[str, Any]:
        names = "text", "source", "page", "boxes", "score", "title", "section", "in_context"
        fields = {name: getattr(self, name) for name in (*names, "document_id", "page_label")}
        if self.table is not None:
            fields["table"] = self.table.to_dict()
        if self.continuation is not None:
            fields["continuation"] = self.continuation.to_dict()
        return fields

    def _repr_html_(self) -> str:
        return evidence_html([self])


class Results(list[Evidence]):
    """Evidence, best first. In a notebook it shows the highlighted pages."""

    def _repr_html_(self) -> str:
        return evidence_html(self)
