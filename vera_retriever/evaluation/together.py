"""Methods run on a whole data set in one index."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from vera_retriever.errors import UsageError
from vera_retriever.evaluation.chunking import introduction, page_passages
from vera_retriever.evaluation.corpus import Corpus
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.measures import Result, Retrieved, SearchOutcome, measure
from vera_retriever.evaluation.methods import PASSAGES, TEXT_SEARCHES, ComparedMethod
from vera_retriever.evaluation.peers import TextSearch
from vera_retriever.evaluation.questions import DataSet, Question
from vera_retriever.evaluation.searching import search_identity
from vera_retriever.pages import Document
from vera_retriever.search.methods import find
from vera_retriever.search.request import check_request
from vera_retriever.store import document_id

Ranking = list[tuple[str, Retrieved]]
"""Ranked passages, each with the id of its document."""


def check_together(experiment: Experiment, data: DataSet, method: ComparedMethod) -> None:
    searches = ("fused",) if data.together == "filtered" else ("fused", *TEXT_SEARCHES)
    if experiment.answers or method.name not in searches:
        raise UsageError(f"{data.name} compares the searches {', '.join(searches)}, without answers.")


class Together:
    def __init__(self, experiment: Experiment, data: DataSet, method: ComparedMethod) -> None:
        self._experiment, self._data, self._method = experiment, data, method
        self._documents = sorted(material.digest for material in data.documents)

    def run(self) -> Iterator[Result]:
        experiment, data, method = self._experiment, self._data, self._method
        identity = [search_identity(experiment, method), self._documents, data.together, data.language]
        for done, question in enumerate(data.questions):
            experiment.progress(f"Running {data.name}", done, len(data.questions))
            text = question.text if data.together == "filtered" else question.in_collection or question.text
            depends_on = [identity, text, question.document.digest]
            passages, seconds = experiment.remember(
                method.name, depends_on, partial(self._timed, text, question)
            )
            outcome = SearchOutcome([Retrieved(*passage) for passage in passages], 0, seconds)
            yield measure(data.name, question, method.label, [(outcome, None)])

    def _timed(self, text: str, question: Question) -> tuple[list[Retrieved], float]:
        search, own = self._search, self._corpus.ids[question.document]
        start = time.perf_counter()
        found = search(text, question)
        return [
            p if document == own else p._replace(page=0) for document, p in found
        ], time.perf_counter() - start

    @cached_property
    def _corpus(self) -> Corpus:
        experiment, settings = self._experiment, self._method.settings
        name = document_id(repr([self._documents, settings.embedder, experiment.read_options(settings)]))
        return Corpus(
            experiment.folder / "indexes" / name,
            self._data.documents,
            experiment.indexing_models(settings),
            experiment.read_options(settings),
            neutral=self._data.together == "neutral",
        )

    @cached_property
    def _search(self) -> Callable[[str, Question], Ranking]:
        return self._by_index if self._method.name == "fused" else self._by_peer()

    def _by_index(self, text: str, question: Question) -> Ranking:
        where = self._corpus.only(question.document) if self._data.together == "filtered" else None
        models = self._experiment.models(self._method.settings)
        with find(
            check_request(text, self._method.options.k or PASSAGES, where=where), self._corpus.store, models
        ) as found:
            return [(e.document_id, Retrieved(e.text, e.page, e.score, e.boxes)) for e in found.evidence]

    def _by_peer(self) -> Callable[[str, Question], Ranking]:
        chunks: Ranking = []
        texts = []
        with self._corpus.store.read() as snapshot:
            for record in snapshot.documents():
                document = Document(record.source, b"", tuple(snapshot.pages(record.id)), title=record.title)
                label, passages = (
                    introduction(document) * self._method.options.titles,
                    page_passages(document.pages),
                )
                chunks += [(record.id, passage) for passage in passages]
                texts += [label + passage.text for passage in passages]
        peers = TextSearch(
            texts, self._data.language, self._experiment.indexing_models(self._method.settings)
        )
        rank = getattr(peers, self._method.name)
        rank("Index the chunks and load the models.")
        return lambda text, _: [chunks[at] for at in rank(text)[:PASSAGES]]
