"""Either framework's chat history as the index takes it."""

from collections.abc import Iterable

from vera_retriever.answering.history import check_history
from vera_retriever.answering.registry import answerer_for
from vera_retriever.index import VERAIndex
from vera_retriever.search.request import check_request
from vera_retriever.search.stored import reading


def made_whole(index: VERAIndex, question: str, messages: Iterable[tuple[str, str]]) -> str:
    """A follow-up as `ask` would search for it, after `(role, text)` messages."""
    turns: list[tuple[str, str]] = []
    for role, text in messages:
        if role in ("user", "human"):
            turns.append((text, ""))
        elif role in ("assistant", "ai") and turns:
            turns[-1] = turns[-1][0], text
    with reading(index.store, None) as collection:
        names_in = collection.document_names
    return answerer_for(index.models).whole_question(
        check_request(question, 1).question, check_history(turns), names_in
    )
