"""A question, from top to bottom: make it whole, search, answer, check."""

from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, zip_longest

from vera_retriever.answering import summary
from vera_retriever.answering.absence import absent_from
from vera_retriever.answering.answer import AnswerError
from vera_retriever.answering.base import Answerer, Draft, Task
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.doubting import doubter_for
from vera_retriever.answering.history import History, check_history, whole_question
from vera_retriever.answering.locating import place_of
from vera_retriever.answering.registry import answerer_for
from vera_retriever.answering.scope import Names, asks_over_documents, documents_of, one_for_each
from vera_retriever.answering.stream import AnswerStream
from vera_retriever.answering.tracing import tracer_for
from vera_retriever.answering.wording import subject
from vera_retriever.errors import UsageError
from vera_retriever.evidence.results import Evidence, Results
from vera_retriever.models import Models
from vera_retriever.search.findings import Findings
from vera_retriever.search.methods import find
from vera_retriever.search.request import Request
from vera_retriever.search.stored import reading
from vera_retriever.store import Store

MEANT_FROM = 0.4
"""The share of the best score that a document needs, for its name to decide."""


def ask(request: Request, history: History | None, store: Store, models: Models) -> AnswerStream:
    on_pages = request.method == "paper" and not models.settings.llm
    answerer, turns = answerer_for(models, on_pages), check_history(history)
    with reading(store, request.where) as collection:
        if summary.asks_for_summary(request.question) and (
            records := summary.documents_to_summarise(request.question, collection)
        ):
            task = task_of("", summary.every_section(records, collection), models)
            return start(answerer, replace(task, question=request.question, is_summary=True))
        names_in, is_many = collection.document_names, collection.size > 1
    try:
        question = answerer.whole_question(request.question, turns, names_in)
        parts = answerer.parts(question)
    except AnswerError as error:
        question = whole_question(request.question, turns, names_in)
        error.evidence = search(request, question, store, models).evidence
        raise
    request, names = replace(request, question=question), names_in(question)
    earlier = next(filter(None, (names_in(asked) for asked, _ in reversed(turns))), {})
    if is_many and not names and asks_over_documents(question):
        request, earlier = replace(request, per_document=request.per_document or 1), {}
    with ExitStack() as stack:
        found, stays = stack.enter_context(find(request, store, models, on_pages)), False
        if earlier and not names:
            # A conversation stays with its document, unless another answers far better.
            kept = stack.enter_context(find(_among(documents_of(earlier), request), store, models, on_pages))
            if stays := _holds_its_own(kept.evidence, found.evidence):
                found = kept
        each = _in_each(names, request, found, store, models)
        others = [*each.values(), *(search(request, part, store, models) for part in parts)]
        task = task_of(question, found, models, others, documents_of(names))
        return start(answerer, replace(task, each=each, names_no_document=is_many and not (names or stays)))


def _in_each(
    names: Names, request: Request, whole: Findings, store: Store, models: Models
) -> dict[str, Task]:
    """A search in each document that is listed; or none, if "Sales and Marketing" only looked like a list."""
    each = {
        name: search(_among(names[name], request), own, store, models)
        for name, own in one_for_each(request.question, names).items()
    }
    return each if any(_holds_its_own(own.evidence, whole.evidence) for own in each.values()) else {}


def _among(documents: Iterable[str], request: Request) -> Request:
    return replace(request, where={"$and": [request.where or {}, {"$id": {"$in": sorted(documents)}}]})


def _holds_its_own(some: Sequence[Evidence], others: Sequence[Evidence]) -> bool:
    ours, theirs = (max((passage.score for passage in side), default=0.0) for side in (some, others))
    return bool(some) and ours >= MEANT_FROM * theirs


def task_of(
    question: str, found: Findings, models: Models, others: Sequence[Task] = (), named: Container[str] = ()
) -> Task:
    """`others` are the searches for the question's parts, and `named` the documents that it names."""
    absent = absent_from(question, found)
    everywhere = [word for word in next(iter(absent), []) if all(word in lacking for lacking in absent)]
    everywhere = [word for word in everywhere if not any(_has(other, word) for other in others)]
    evidence = _merged([found.evidence, *(other.evidence for other in others)])
    # One company's figures do not answer for another's, though both are in the index.
    fitting = [e for e, lacking in zip(found.evidence, absent, strict=True) if not (lacking or others)]
    if _holds_its_own(theirs := [e for e in fitting if e.document_id in named], fitting):
        fitting = theirs
    pages = {key: page for other in others for key, page in other.pages.items()} | found.pages.fetched
    scope = subject(question) - subject(found.subject or question)
    return Task(
        question,
        found,
        evidence,
        pages,
        Checker(
            question, fitting or evidence, pages, everywhere, tracer_for(models), scope, doubter_for(models)
        ),
        everywhere,
    )


def search(request: Request, question: str, store: Store, models: Models) -> Task:
    with find(replace(request, question=question), store, models) as found:
        return task_of(question, found, models)


def start(answerer: Answerer, task: Task) -> AnswerStream:
    if not task.evidence and not task.found.looked_at:
        raise UsageError("There is nothing to answer from: no document with any content matches.")
    draft = Draft()
    return AnswerStream(task.question, task.evidence, draft, answerer.answer(task, draft))


def _has(task: Task, word: str) -> bool:
    return word in task.question and word not in task.absent


def _merged(searches: Iterable[Sequence[Evidence]]) -> Results:
    """The best of each search, then the second best of each, and so on; a passage only once."""
    passages: dict[object, Evidence] = {}
    for passage in filter(None, chain.from_iterable(zip_longest(*searches))):
        passages.setdefault(place_of(passage), passage)
    return Results(passages.values())
