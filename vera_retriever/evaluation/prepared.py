"""One document, in each form that a method needs. A form is made when first asked for."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from functools import cached_property
from typing import Any

from vera_retriever.evaluation.corpus import Corpus
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.overlap import as_one_text
from vera_retriever.evaluation.questions import Material
from vera_retriever.pages import Document, Page
from vera_retriever.search.findings import Findings
from vera_retriever.search.methods import find
from vera_retriever.search.request import Request
from vera_retriever.settings import Settings
from vera_retriever.store import Store
from vera_retriever.temporary import TemporaryFolder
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
        with self.store.read() as snapshot:
            [record] = snapshot.documents()
            return Document(
                record.source, snapshot.pdf(record.id), tuple(snapshot.pages(record.id)), title=record.title
            )

    @cached_property
    def views(self) -> list[PageView]:
        return PageView.of(self.document.pdf, self.document.pages)

    @property
    def pages(self) -> Sequence[Page]:
        return self.document.pages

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
        folder = self._cleanup.enter_context(closing(TemporaryFolder()))
        experiment, settings = self._experiment, self._settings
        return Corpus(
            folder.path,
            [self.material],
            experiment.indexing_models(settings),
            experiment.read_options(settings),
        ).store
