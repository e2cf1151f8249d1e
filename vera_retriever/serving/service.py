"""What any client may do with an index. Every method blocks, and takes and gives plain values."""

import hashlib
import re
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from PIL.Image import Image

from vera_retriever.answering.stream import AnswerStream
from vera_retriever.documents import Source, highlight_pdf
from vera_retriever.errors import UsageError, VERAError
from vera_retriever.evidence import drawing
from vera_retriever.index import VERAIndex
from vera_retriever.pages import Page
from vera_retriever.search.page_set import PICTURE_PIXELS, PagePicture
from vera_retriever.search.request import check_request
from vera_retriever.store import DocumentRecord, Snapshot, document_id
from vera_retriever.store.filters import Where
from vera_retriever.vision.views import PageView

LONGEST_NAME = 255

Json = dict[str, Any]
Boxes = Sequence[Sequence[float]]


class NotFoundError(VERAError):
    """No such document or page."""


class Service:
    def __init__(self, index: VERAIndex, reading: Mapping[str, Any] | None = None) -> None:
        """`reading` holds the options of `add` for uploads that name none."""
        self.index = index
        self.reading = dict(reading or {})
        self._naming = threading.Lock()

    def search(self, question: str, method: str = "fused", **options: Any) -> list[Json]:
        """As `vera search --json` prints it. The method "text" leaves the vision model out."""
        index = self.index
        if method == "text":
            index, method = self._text_only, "fused"
        return [evidence.to_dict() for evidence in index.search(question, method=method, **options)]  # type: ignore[arg-type]

    def ask(self, question: str, **options: Any) -> AnswerStream:
        return self.index.ask_stream(question, **options)

    def cite(self, question: str, text: str, where: Where | None = None) -> list[Json]:
        return [citation.to_dict() for citation in self.index.cite(question, text, where=where)]

    def documents(self, where: Where | None = None) -> list[Json]:
        return [_described(record) for record in self.index.documents(where)]

    def document(self, id_: str) -> Json:
        with self.index.store.read() as snapshot:
            record = _record(snapshot, id_)
            sizes = [_measured(page) for page in snapshot.pages(id_)]
        return _described(record) | {"page_list": sizes}

    def upload(self, name: str, content: bytes, **options: Any) -> tuple[Json, bool]:
        """The document, and whether it is new. No upload replaces or renames a document other than itself."""
        name = _plain_name(name)
        key = f"upload:{hashlib.sha256(content).hexdigest()}:{name}"
        options = self.reading | {option: value for option, value in options.items() if value is not None}
        with self._naming:
            names = {record.id: record.source for record in self.index.documents()}
            known = names.get(document_id(key))
            (record,) = self.index.add(
                Source(known or _unused(name, set(names.values())), key, content), **options
            )
        return _described(record), known is None

    def delete(self, id_: str) -> Json:
        with self.index.store.read() as snapshot:
            _record(snapshot, id_)
        return _described(self.index.delete(id_)[0])

    def page(self, id_: str, number: int) -> Json:
        with self.index.store.read() as snapshot:
            record, page = _page(snapshot, id_, number)
        return {"source": record.source, "pages": record.pages, **_measured(page), "text": page.text}

    def image(self, id_: str, number: int, boxes: Boxes = (), size: int = PICTURE_PIXELS) -> Image:
        """The page with `boxes` highlighted. `size` is its long side."""
        return drawing.highlight(_drawn(self._view(id_, number), size), boxes)

    def crop(self, id_: str, number: int, boxes: Boxes, size: int = PICTURE_PIXELS) -> Image:
        return drawing.crop(_drawn(self._view(id_, number), size), boxes)

    def heatmap(self, id_: str, number: int, question: str) -> Image:
        question, view = check_request(question, 1).question, self._view(id_, number)
        heads = self.index.models.heads
        heat = heads.heat(view, question)
        return drawing.heatmap(_drawn(view, PICTURE_PIXELS), heat.boxes, heat.weights)

    def pdf(self, id_: str, highlights: Mapping[int, Boxes]) -> bytes:
        with self.index.store.read() as snapshot:
            pdf = snapshot.pdf(_record(snapshot, id_).id)
        return highlight_pdf(pdf, highlights) if highlights else pdf

    def _view(self, id_: str, number: int) -> PageView:
        with self.index.store.read() as snapshot:
            (record, page), pdf = _page(snapshot, id_, number), snapshot.pdf(id_)
        # Not stored: a delete meanwhile could not erase what is written to the cache after it.
        return PageView(record.digest, page, lambda: pdf, stored=False)

    @cached_property
    def _text_only(self) -> VERAIndex:
        settings = self.index.settings.model_dump(exclude_unset=True) | {"attention": False}
        return VERAIndex(self.index.path, upgrade=False, progress=self.index.progress, **settings)


def _described(record: DocumentRecord) -> Json:
    return record.to_dict() | {"title": record.title, "version": record.digest[:16]}


def _measured(page: Page) -> Json:
    return {"page": page.number, "label": page.label, "width": page.width, "height": page.height}


def _record(snapshot: Snapshot, id_: str) -> DocumentRecord:
    if not re.fullmatch(r"[0-9a-f]{16}", id_) or (record := snapshot.find([id_]).get(id_)) is None:
        raise NotFoundError(f"There is no document {id_[:40]!r}.")
    return record


def _page(snapshot: Snapshot, id_: str, number: int) -> tuple[DocumentRecord, Page]:
    record = _record(snapshot, id_)
    if not 1 <= number <= record.pages:
        raise NotFoundError(f"There is no page {number}: {record.source} has {record.pages}.")
    return record, snapshot.pages(id_, [number])[0]


def _drawn(view: PageView, size: int) -> Image:
    return PagePicture(view.pdf, view.page.number, view.page.width, view.page.height).draw(size)


def _plain_name(name: str) -> str:
    """A client's name for a file is only a label, so its folders and control characters are dropped."""
    name = re.sub(r"(?s).*[/\\]|[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "", name[-4 * LONGEST_NAME :]).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"A file needs a name of 1 to {LONGEST_NAME} characters.")
    return name


def _unused(name: str, taken: set[str]) -> str:
    """A citation must tell two files apart, so a second "a.pdf" becomes "a (2).pdf"."""
    path = PurePosixPath(name)
    numbered = (f"{path.stem} ({number}){path.suffix}" if number > 1 else name for number in count(1))
    return next(each for each in numbered if each not in taken)
