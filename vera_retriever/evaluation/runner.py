"""Methods run over data sets, a document at a time, so that its pages are read and encoded once."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from vera_retriever.documents import count_pages
from vera_retriever.errors import UsageError
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.measures import AnswerOutcome, Result, SearchOutcome, measure
from vera_retriever.evaluation.methods import WITHOUT_SEARCH, ComparedMethod
from vera_retriever.evaluation.prepared import PreparedDocument
from vera_retriever.evaluation.questions import DataSet, Question, by_document
from vera_retriever.evaluation.replying import MethodAnswerer, answer_identity
from vera_retriever.evaluation.searching import Searcher, search_identity
from vera_retriever.evaluation.together import Together, check_together


def run(experiment: Experiment, sets: Sequence[DataSet], methods: Sequence[ComparedMethod]) -> list[Result]:
    """A result for each question and method, in the order of `methods` within each document."""
    methods = list({method.label: method for method in methods}.values())
    for method in methods:
        _check(experiment, method)
    for data in sets:
        _check_labelled_pages(experiment, data)
        for method in methods if data.together else ():
            check_together(experiment, data, method)
    results: list[Result] = []
    for data in sets:
        if data.together:
            results += [result for method in methods for result in Together(experiment, data, method).run()]
            continue
        start, stage = len(results), f"Running {data.name}"
        for material, questions in by_document(data.questions).items():
            with ExitStack() as cleanup:
                prepared_by_settings: dict[tuple[float, str], PreparedDocument] = {}
                for method in methods:
                    settings = method.settings
                    fresh = PreparedDocument(experiment, material, settings, cleanup)
                    prepared = prepared_by_settings.setdefault((settings.density, settings.embedder), fresh)
                    experiment.progress(stage, len(results) - start, len(data.questions) * len(methods))
                    results += _run_method(experiment, prepared, method, data, questions)
    return results


def _check(experiment: Experiment, method: ComparedMethod) -> None:
    """Refuse a missing model or profile now, rather than after the other methods have run."""
    if method.only_answers and not experiment.answers:
        raise UsageError(f"The method {method.label} differs only in its answers. Add --answers.")
    search_identity(experiment, method)
    if experiment.answers:
        answer_identity(experiment, method)


def _check_labelled_pages(experiment: Experiment, data: DataSet) -> None:
    for question in data.questions:
        if question.evidence_pages and (pdf := question.document).is_pdf:
            count = experiment.remember("page count", pdf.digest, partial(count_pages, pdf.content))
            if (last := max(question.evidence_pages)) > count:
                raise UsageError(
                    f"Question {question.id} of {data.name} is labelled with page {last}, but {pdf.name} "
                    f"has {count}. Give positions in the file, not printed page numbers."
                )


def _run_method(
    experiment: Experiment,
    prepared: PreparedDocument,
    method: ComparedMethod,
    data: DataSet,
    questions: Sequence[Question],
) -> Iterator[Result]:
    searcher = (
        None if method.name in WITHOUT_SEARCH else Searcher(experiment, prepared, method, data.language)
    )
    searches: list[Sequence[SearchOutcome | None]] = [
        searcher.find(q.text) if searcher else [None] for q in questions
    ]
    draws: list[list[tuple[SearchOutcome | None, AnswerOutcome | None]]] = [[] for _ in questions]
    # Draws outermost, because each mask reads the pages anew.
    for draw in range(method.draws):
        answerer = MethodAnswerer(experiment, prepared, method, draw) if experiment.answers else None
        for question, search, outcomes in zip(questions, searches, draws, strict=True):
            found = search[draw % len(search)]
            said = answerer.answer(question.text, found.passages if found else []) if answerer else None
            outcomes.append((found if method.options.evidence else None, said))
    for question, outcomes in zip(questions, draws, strict=True):
        yield measure(data.name, question, method.label, outcomes)
