"""A question, from top to bottom: make it whole, search, answer, check."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from vera_retriever.answering import summary
from vera_retriever.answering.absence import absent_from
from vera_retriever.answering.answer import AnswerError
from vera_retriever.answering.base import Answerer, Draft, Task
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History, check_history, whole_question
from vera_retriever.answering.registry import answerer_for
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


def ask(request: Request, history: History | None, store: Store, models: Models) -> AnswerStream:
    on_pages = request.method == "paper" and not models.settings.llm
    answerer, turns = answerer_for(models, on_pages), check_history(history)
    if summary.asks_for_summary(request.question):
        with reading(store, request.where) as collection:
            if records := summary.documents_to_summarise(request.question, collection):
                task = task_of("", summary.every_section(records, collection), models)
                return start(answerer, replace(task, question=request.question, is_summary=True))
    try:
        question = answerer.whole_question(request.question, turns)
        parts = answerer.parts(question)
    except AnswerError as error:
        error.evidence = search(request, whole_question(request.question, turns), store, models).evidence
        raise
    others = [search(request, part, store, models) for part in parts]
    with find(replace(request, question=question), store, models, on_pages) as found:
        return start(answerer, task_of(question, found, models, others))


def task_of(question: str, found: Findings, models: Models, others: Sequence[Task] = ()) -> Task:
    """`others` are the searches for the question's parts."""
    absent = absent_from(question, found)
    everywhere = [word for word in next(iter(absent.values()), []) if all(word in a for a in absent.values())]
    everywhere = [word for word in everywhere if not any(_has(other, word) for other in others)]
    evidence = _merged([found.evidence, *(other.evidence for other in others)])
    # One company's figures do not answer for another's, though both are in the index.
    fitting = [e for e in evidence if not absent.get(e.document_id)] if not others else []
    pages = {key: page for other in others for key, page in other.pages.items()} | found.pages.fetched
    scope = subject(question) - subject(found.subject or question)
    return Task(
        question,
        found,
        evidence,
        pages,
        Checker(question, fitting or evidence, pages, everywhere, tracer_for(models), scope),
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
    passages: dict[tuple[str, int, str], Evidence] = {}
    for passage in filter(None, chain.from_iterable(zip_longest(*searches))):
        passages.setdefault((passage.document_id, passage.page, f"{passage.boxes} {passage.text}"), passage)
    return Results(passages.values())
