"""A question, from top to bottom: make it whole, search, answer, check."""

from dataclasses import replace

from vera_retriever.answering.answer import Citation
from vera_retriever.answering.base import Draft
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History, check_history, whole_question
from vera_retriever.answering.registry import answerer_for
from vera_retriever.answering.stream import AnswerStream
from vera_retriever.errors import UsageError
from vera_retriever.models import Models
from vera_retriever.search.methods import find
from vera_retriever.search.request import Request
from vera_retriever.store import Store


def ask(request: Request, history: History | None, store: Store, models: Models) -> AnswerStream:
    request = replace(request, question=whole_question(request.question, check_history(history)))
    with find(request, store, models, answering=True) as found:
        if not found.evidence and not found.looked_at:
            raise UsageError("There is nothing to answer from: no document with any content matches.")
        draft = Draft()
        pieces = answerer_for(models).answer(request.question, found, draft)
        return AnswerStream(request.question, found.evidence, draft, pieces)


def cite(request: Request, text: str, store: Store, models: Models) -> list[Citation]:
    if not isinstance(text, str):
        raise UsageError(f"The text to cite must be a string, not {type(text).__name__}.")
    with find(request, store, models) as found:
        return Checker(request.question, found.evidence).cite_all(text)
