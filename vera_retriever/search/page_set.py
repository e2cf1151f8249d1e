"""The pages at hand for one question, and the evidence made from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from PIL.Image import Image

from vera_retriever.documents import render_page
from vera_retriever.errors import LostCopyError
from vera_retriever.evidence.passages import Passage
from vera_retriever.evidence.results import Evidence
from vera_retriever.evidence.widening import widened
from vera_retriever.pages import Page
from vera_retriever.store import DocumentRecord
from vera_retriever.units.patches import PatchWeights
from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.splitting import split_units
from vera_retriever.units.unit import Unit
from vera_retriever.vision.views import PageView

HELD_BYTES = 64 * 2**20
"""Results hold their documents up to this size, so that they can be drawn after the index has changed."""
TABLE_PAGES = 30
"""How far back a table is followed to its headers."""
TITLE_PAGES = 3
"""How far back one that repeats its headers is followed to its title."""
PICTURE_PIXELS = 1600
"""The long side of a page drawn for people and hosted models."""


Heat = Callable[[PageKey, PageView], PatchWeights]
"""Gives the attention on a page. It may be called after the search, even after a delete."""


class Documents(Protocol):
    """A view of an index, or documents held in memory."""

    def record(self, document_id: str) -> DocumentRecord: ...

    def pages(self, document_id: str, numbers: Iterable[int] | None = None) -> list[Page]: ...

    def pdf(self, document_id: str) -> bytes: ...


@dataclass(frozen=True)
class PagePicture:
    load: Callable[[], bytes] = field(repr=False)
    number: int
    width: float
    height: float

    @property
    def pdf(self) -> bytes:
        return self.load()

    def draw(self, long_side: int = PICTURE_PIXELS) -> Image:
        scale = long_side / max(self.width, self.height)
        size = max(round(self.width * scale), 1), max(round(self.height * scale), 1)
        return render_page(self.pdf, self.number, size)


@dataclass(frozen=True)
class _Origin:
    """All that a passage needs of its document, so that it can be widened after the search has ended."""

    record: DocumentRecord
    pages: Mapping[int, Page]
    units: Sequence[Unit] | None
    """None for all that the pages hold."""
    load: Callable[[], bytes]
    heat: Heat | None

    def evidence(self, passage: Passage) -> Evidence:
        record, evidence = self.record, None
        section = passage.section[1:] if passage.section[:1] == (record.title,) else passage.section
        for key, boxes in reversed(passage.boxes.items()):
            page = self.pages[key[1]]
            evidence = Evidence(
                text=passage.text,
                source=record.source,
                page=page.number,
                page_label=page.label,
                boxes=[[round(float(edge), 5) for edge in box] for box in boxes],
                score=round(passage.score, 6),
                metadata=deepcopy(record.metadata),
                document_id=record.id,
                total_pages=record.pages,
                drawable=PagePicture(self.load, page.number, page.width, page.height),
                attention=self.heat
                and partial(self.heat, key, PageView(record.digest, page, self.load, stored=False)),
                span=passage.span,
                continuation=evidence,
                heading=passage.heading,
                title=record.title,
                section=" > ".join(section),
                table=passage.table,
                body=passage.body,
                widen=partial(self._widened, passage),
            )
        assert evidence is not None
        return evidence

    def _widened(self, passage: Passage) -> Evidence:
        units = split_units(list(self.pages.values())) if self.units is None else self.units
        return self.evidence(widened(passage, units))


class PageSet:
    def __init__(
        self,
        documents: Documents,
        later: Callable[[DocumentRecord], bytes] | None = None,
        stored: bool = True,
    ) -> None:
        """`later` fetches documents that are too large for evidence to hold, or that may yet be mended."""
        self._later = later
        self._stored = stored
        self._held: dict[str, bytes] = {}
        self.documents = documents
        self.fetched: dict[PageKey, Page] = {}
        self.held: Pool | None = None
        """If set, all of the pages that evidence may be widened to."""
        self._last_pdf = "", b""
        self._has_copy: dict[str, bool] = {}

    def fetch(self, keys: Iterable[PageKey], *, neighbours: bool = False) -> None:
        wanted: dict[str, set[int]] = defaultdict(set)
        for document, number in keys:
            last = self.documents.record(document).pages
            near = range(max(number - 1, 1), min(number + 1, last) + 1) if neighbours else [number]
            wanted[document] |= {n for n in near if (document, n) not in self.fetched}
        for document, numbers in wanted.items():
            if numbers:
                pages = self.documents.pages(document, sorted(numbers))
                self.fetched |= {(document, page.number): page for page in pages}

    def fetch_table_starts(self, keys: Iterable[PageKey]) -> None:
        """Go back from each page for as long as one table runs over the break."""
        for document, number in keys:
            has_headers = any(row.is_header for row in self.fetched[document, number].rows[:4])
            self._follow_table(document, number, -1, TITLE_PAGES if has_headers else TABLE_PAGES)

    def in_order(self, keys: Iterable[PageKey]) -> list[PageKey]:
        """Reading order, which is the same for any question, so that the model's work on a set is reused."""
        return sorted(set(keys), key=lambda key: (self.documents.record(key[0]).source, key))

    def pdf(self, document: str) -> bytes:
        digest = self.documents.record(document).digest
        if self._last_pdf[0] != digest:
            self._last_pdf = digest, self.documents.pdf(document)
        return self._last_pdf[1]

    def visible(self, keys: Iterable[PageKey]) -> list[PageKey]:
        """Those that a model can be shown. A page whose document's copy is lost has only its text."""
        return [key for key in keys if self._can_draw(key[0])]

    def view(self, key: PageKey) -> PageView:
        return PageView(
            self.documents.record(key[0]).digest, self.fetched[key], lambda: self.pdf(key[0]), self._stored
        )

    def evidence(self, passage: Passage, heat: Heat | None) -> Evidence:
        record = self.documents.record(next(iter(passage.boxes))[0])
        numbers = [number for _, number in passage.boxes]
        if self.held is None:
            pages, units = self._around(record, numbers), None
        else:
            pages = {n: page for (document, n), page in self.fetched.items() if document == record.id}
            places = zip(self.held.units, self.held.page, strict=True)
            units = [unit for unit, page in places if self.held.pages[page][0] == record.id]
        return _Origin(record, pages, units, self._loader(record), heat).evidence(passage)

    def _around(self, record: DocumentRecord, numbers: Sequence[int]) -> dict[int, Page]:
        """Those pages, their neighbours, and the rest of a table that runs on from them."""
        first, last = min(numbers), max(numbers)
        self.fetch([(record.id, first), (record.id, last)], neighbours=True)
        near = {n for n in range(first - 1, last + 2) if (record.id, n) in self.fetched}
        near.update(self._follow_table(record.id, first, -1), self._follow_table(record.id, last, 1))
        return {number: self.fetched[record.id, number] for number in sorted(near)}

    def _follow_table(self, document: str, start: int, step: int, most: int = TABLE_PAGES) -> list[int]:
        """Fetches the pages before or after `start`, for as long as one table runs over the break."""
        numbers = []
        for number in range(start, start + step * most, step):
            rows = [row for row in self.fetched[document, number].rows if row.kind != "margin"]
            if len(rows) > 1 and rows[0].span and rows[0].kind == "heading" and rows[1].is_header:
                del rows[0]  # A sheet's name is on each of its pages.
            if not rows or rows[0 if step < 0 else -1].kind != "table":
                break
            if number != start and rows[0].block != rows[-1].block:
                break
            if not 1 <= number + step <= self.documents.record(document).pages:
                break
            self.fetch([(document, number + step)])
            numbers.append(number + step)
        return numbers

    def _can_draw(self, document: str) -> bool:
        if document not in self._has_copy:
            try:
                self._has_copy[document] = bool(self.pdf(document))
            except LostCopyError:
                self._has_copy[document] = False
        return self._has_copy[document]

    def _loader(self, record: DocumentRecord) -> Callable[[], bytes]:
        if record.id not in self._held:
            if self._later and (
                sum(map(len, self._held.values())) > HELD_BYTES or not self._can_draw(record.id)
            ):
                return partial(self._later, record)
            self._held[record.id] = self.pdf(record.id)
        return partial(bytes, self._held[record.id])
