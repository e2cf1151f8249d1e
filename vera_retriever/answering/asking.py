"""A question, from top to bottom: make it whole, search, answer, check."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from vera_retriever.answering import summary
from vera_retriever.answering.answer import AnswerError, Citation
from vera_retriever.answering.base import Answerer, Draft, Task
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History, check_history, whole_question
from vera_retriever.answering.registry import answerer_for
from vera_retriever.answering.stream import AnswerStream
from vera_retriever.errors import UsageError
from vera_retriever.evidence.results import Evidence, Results
from vera_retriever.models import Models
from vera_retriever.search.methods import find
from vera_retriever.search.request import Request
from vera_retriever.search.stored import reading
from vera_retriever.store import Store


def ask(request: Request, history: History | None, store: Store, models: Models) -> AnswerStream:
    answerer, turns = answerer_for(models), check_history(history)
    if summary.asks_for_summary(request.question):
        with reading(store, request.where) as collection:
            if records := summary.documents_to_summarise(request.question, collection):
                found = summary.every_section(records, collection)
                checker = Checker("", found.evidence)
                return _start(
                    answerer, Task(request.question, found, found.evidence, checker, is_summary=True)
                )
    try:
        question = answerer.whole_question(request.question, turns)
        parts = answerer.parts(question)
    except AnswerError as error:
        error.evidence = _search(request, whole_question(request.question, turns), store, models)
        raise
    of_parts = [_search(request, part, store, models) for part in parts]
    with find(replace(request, question=question), store, models, answerer.reads_pages) as found:
        evidence = _merged([found.evidence, *of_parts])
        return _start(answerer, Task(question, found, evidence, Checker(question, evidence)))


def cite(request: Request, text: str, store: Store, models: Models) -> list[Citation]:
    if not isinstance(text, str):
        raise UsageError(f"The text to cite must be a string, not {type(text).__name__}.")
    return Checker(request.question, _search(request, request.question, store, models)).cite_all(text)


def _start(answerer: Answerer, task: Task) -> AnswerStream:
    if not task.evidence and not task.found.looked_at:
        raise UsageError("There is nothing to answer from: no document with any content matches.")
    draft = Draft()
    return AnswerStream(task.question, task.evidence, draft, answerer.answer(task, draft))


def _search(request: Request, question: str, store: Store, models: Models) -> Results:
    with find(replace(request, question=question), store, models) as found:
        return found.evidence


def _merged(searches: Iterable[Sequence[Evidence]]) -> Results:
    """The best of each search, then the second best of each, and so on; a passage only once."""
    passages: dict[tuple[str, int, str], Evidence] = {}
    for passage in filter(None, chain.from_iterable(zip_longest(*searches))):
        passages.setdefault((passage.document_id, passage.page, f"{passage.boxes} {passage.text}"), passage)
    return Results(passages.values())
