"""Each method's search of one document."""

import random
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, cast

from vera_retriever.documents import render_page
from vera_retriever.evaluation import visual
from vera_retriever.evaluation.chunking import introduction, page_passages, sentence_pairs
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.measures import Retrieved, SearchOutcome
from vera_retriever.evaluation.methods import IMAGE_RETRIEVERS, PASSAGES, TEXT_SEARCHES, ComparedMethod
from vera_retriever.evaluation.overlap import as_one_text
from vera_retriever.evaluation.peers import TextSearch
from vera_retriever.evaluation.prepared import PreparedDocument
from vera_retriever.evidence.passages import paper_passages
from vera_retriever.heads.calibration import attend_with_each
from vera_retriever.heads.score import random_heads
from vera_retriever.model.backend import Backend
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.geometry import whole_cells
from vera_retriever.search.request import check_request
from vera_retriever.settings import SearchMethod
from vera_retriever.units.patches import PatchWeights

Search = Callable[[str], list[list[Retrieved]]]
"""From a question to ranked passages, for each random draw."""


def search_identity(experiment: Experiment, method: ComparedMethod) -> list[Any]:
    """All that a method's search depends on, beside the document and question."""
    settings = method.settings
    if method.name in TEXT_SEARCHES:
        return [settings.embedder, settings.cross_encoder, settings.density, method.options.titles]
    if method.name in IMAGE_RETRIEVERS:
        visual.class_for(method.retriever, _image_retriever(method).classes)
        shown = settings.model_dump(include={"dtype", "density", "resolution", "top_patches"})
        return [Checkpoint.find(method.retriever).revision, shown]
    return [
        experiment.identity(settings, method.uses_profile),
        method.draws if method.name == "random-heads" else 1,
    ]


class Searcher:
    def __init__(
        self, experiment: Experiment, prepared: PreparedDocument, method: ComparedMethod, language: str
    ) -> None:
        self._experiment, self._prepared, self._method, self._language = (
            experiment,
            prepared,
            method,
            language,
        )
        self._settings = method.settings
        self._identity = [search_identity(experiment, method), prepared.material.digest, language]

    def find(self, question: str) -> list[SearchOutcome]:
        def search() -> list[SearchOutcome]:
            ready = self._search
            start = time.perf_counter()
            draws = ready(question)
            seconds = time.perf_counter() - start
            return [SearchOutcome(passages[:PASSAGES], self._characters, seconds) for passages in draws]

        stored = self._experiment.remember(self._method.name, [self._identity, question], search)
        return [
            SearchOutcome([Retrieved(*passage) for passage in passages], *rest) for passages, *rest in stored
        ]

    @cached_property
    def _search(self) -> Search:
        """Does the work that belongs to indexing, which is not timed."""
        name = self._method.name
        if name in TEXT_SEARCHES:
            return self._by_text()
        if name in IMAGE_RETRIEVERS:
            return self._by_image()
        if name == "random":
            return self._by_chance()
        if name in ("paper", "fused"):
            return self._by_index(cast(SearchMethod, name))
        return self._by_other_heads()

    @cached_property
    def _characters(self) -> int:
        depends_on = self._prepared.material.digest, self._settings.density
        return self._experiment.remember("characters", depends_on, lambda: self._prepared.characters)

    def _by_index(self, method: SearchMethod) -> Search:
        self._prepared.store  # noqa: B018 (indexes the document)
        if method == "paper":
            self._prepared.warm(self._settings)

        def search(question: str) -> list[list[Retrieved]]:
            with self._prepared.find(check_request(question, PASSAGES, method), self._settings) as found:
                return [
                    [
                        Retrieved(e.text, e.page, e.score if method == "fused" else None, e.boxes)
                        for e in found.evidence
                    ]
                ]

        return search

    def _by_text(self) -> Search:
        prepared, settings = self._prepared, self._settings
        cut = sentence_pairs if isinstance(prepared.material.content, str) else page_passages
        stored = self._experiment.remember(
            "chunks", [prepared.material.digest, settings.density], lambda: cut(prepared.pages)
        )
        chunks = [Retrieved(*chunk) for chunk in stored]
        label = introduction(prepared.document) if self._method.options.titles else ""
        peers = prepared.keep(
            self._identity,
            partial(
                TextSearch,
                [label + c.text for c in chunks],
                self._language,
                self._experiment.indexing_models(settings),
            ),
        )
        rank = getattr(peers, self._method.name)
        rank("Index the chunks and load the models.")
        return lambda question: [[chunks[at] for at in rank(question)]]

    def _by_other_heads(self) -> Search:
        models, prepared = self._experiment.models(self._settings), self._prepared
        prepared.warm(self._settings)
        ocr_heads = self._experiment.ocr_heads(self._settings) if self._method.name == "ocr-heads" else None
        draw = partial(
            random_heads,
            models.encoder.model.layers,
            models.encoder.model.heads_per_layer,
            self._settings.top_heads,
        )

        def search(question: str) -> list[list[Retrieved]]:
            groups = [ocr_heads or draw(n, question) for n in range(self._method.draws)]
            return list(map(self._rows, attend_with_each(models, prepared.views, question, groups)))

        return search

    def _by_image(self) -> Search:
        prepared, settings, name = self._prepared, self._settings, self._method.retriever
        model = visual.load_retriever(
            _image_retriever(self._method), name, Backend.choose(settings.device, settings.dtype)
        )

        def embed() -> list[visual.EmbeddedPage]:
            sizes = {
                page.number: whole_cells(page.width, page.height, settings.resolution, 1)
                for page in prepared.pages
            }
            return [model.embed_page(render_page(prepared.document.pdf, *page)) for page in sizes.items()]

        pages = prepared.keep([name, settings.dtype, settings.resolution], embed)

        def search(question: str) -> list[list[Retrieved]]:
            vectors = model.embed_question(question)
            if self._method.name == "colpali-rows":
                return [self._rows([visual.patch_map(vectors, page) for page in pages])]
            ranked = sorted(
                zip(visual.page_scores(vectors, pages), prepared.pages, strict=True), key=lambda p: -p[0]
            )
            return [[Retrieved(page.text, page.number) for _, page in ranked]]

        return search

    def _by_chance(self) -> Search:
        """Consecutive text as long as the paper's evidence for the same question."""
        method = ComparedMethod("paper", "paper", self._method.options, self._settings)
        paper = Searcher(self._experiment, self._prepared, method, self._language)
        rows = [
            Retrieved(as_one_text([row.text]), page.number)
            for page in self._prepared.pages
            for row in page.rows
        ]

        def search(question: str) -> list[list[Retrieved]]:
            length = len(as_one_text([passage.text for passage in paper.find(question)[0].passages]))
            ends = accumulate(len(row.text) + 1 for row in reversed(rows))
            starts = sum(to_end > length for to_end in ends)
            chosen = rows[random.Random(question).randrange(max(starts, 1)) :]
            return [
                [Retrieved(as_one_text([row.text for row in chosen], length), chosen[0].page)]
                if chosen
                else []
            ]

        return search

    def _rows(self, attention: Sequence[PatchWeights]) -> list[Retrieved]:
        passages = paper_passages(
            [("", page) for page in self._prepared.pages], attention, self._settings.top_patches
        )
        return [Retrieved(passage.text, next(iter(passage.boxes))[1]) for passage in passages]


def _image_retriever(method: ComparedMethod) -> type[visual.SingleVector | visual.LateInteraction]:
    return visual.SingleVector if method.name == "visual" else visual.LateInteraction
