"""One document, in each form that a method needs. A form is made when first asked for."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from vera_retriever.documents import read_all_pictures, read_document
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.overlap import as_one_text
from vera_retriever.evaluation.questions import Material
from vera_retriever.index import VERAIndex
from vera_retriever.pages import Document, Page
from vera_retriever.progress import silent
from vera_retriever.search.findings import Findings
from vera_retriever.search.methods import find
from vera_retriever.search.request import Request
from vera_retriever.settings import Settings
from vera_retriever.store import Store
from vera_retriever.vision.views import PageView


class PreparedDocument:
    def __init__(
        self, experiment: Experiment, material: Material, settings: Settings, cleanup: ExitStack
    ) -> None:
        self.material = material
        self._experiment = experiment
        self._settings = settings
        self._cleanup = cleanup
        self._kept: dict[str, Any] = {}

    @cached_property
    def document(self) -> Document:
        if "store" not in vars(self):
            return read_document(self.material.source, self._experiment.read_options(self._settings))
        with self.store.read() as snapshot:
            [record] = snapshot.documents()
            return Document(record.source, snapshot.pdf(record.id), tuple(snapshot.pages(record.id)))

    @cached_property
    def views(self) -> list[PageView]:
        return PageView.of(self.document.pdf, self.document.pages)

    @cached_property
    def pages(self) -> list[Page]:
        """With the words in every picture."""
        return list(read_all_pictures(self.document, self._experiment.ocr_language, silent).pages)

    @cached_property
    def characters(self) -> int:
        return len(as_one_text([page.text for page in self.document.pages]))

    @property
    def text(self) -> str:
        content = self.material.content
        return content if isinstance(content, str) else "\n\n".join(page.text for page in self.pages)

    def keep(self, name: Any, make: Callable[[], Any]) -> Any:
        """For what several methods make of this document, such as its embeddings."""
        if (key := repr(name)) not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def find(
        self, request: Request, settings: Settings, answering: bool = False
    ) -> AbstractContextManager[Findings]:
        """The search of `VERAIndex`, over an index of this document alone."""
        return find(request, self.store, self._experiment.models(settings), answering)

    def warm(self, settings: Settings) -> None:
        for view in self.views:
            self._experiment.models(settings).encoder.features(view)

    @cached_property
    def store(self) -> Store:
        settings = self._settings.model_dump(include={"density", "embedder", "device"})
        index = self._cleanup.enter_context(VERAIndex(**settings))
        if isinstance(content := self.material.content, Path):
            index.add(content, ocr_language=self._experiment.ocr_language)
        else:
            index.add_text(content, source=self.material.name)
        return index.store
