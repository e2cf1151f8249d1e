"""Checks an answer that was written elsewhere."""

from vera_retriever.answering.answer import Citation
from vera_retriever.answering.asking import search
from vera_retriever.answering.claims import bare, split_claims
from vera_retriever.answering.wording import subject
from vera_retriever.errors import UsageError
from vera_retriever.models import Models
from vera_retriever.search.request import LONGEST_QUESTION, Request
from vera_retriever.store import Store

PASSAGES = 8
MOST_SENTENCES = 200
LONGEST_TEXT = 20_000


def cite(request: Request, text: str, store: Store, models: Models) -> list[Citation]:
    if not isinstance(text, str):
        raise UsageError(f"The text to cite must be a string, not {type(text).__name__}.")
    if len(text) > LONGEST_TEXT or len(sentences := split_claims(text)) > MOST_SENTENCES:
        raise UsageError(f"cite takes up to {LONGEST_TEXT:,} characters in {MOST_SENTENCES} sentences.")
    checker = search(request, request.question, store, models).checker
    citations = []
    for citation in filter(None, map(checker.cite, sentences)):
        # A sentence that says more than was asked may rest on a place that the question does not lead to.
        if (
            not citation.supported
            and len(subject(claim := bare(citation.text)) - subject(request.question)) > 2
        ):
            words = claim.encode(errors="replace").decode()[:LONGEST_QUESTION]
            again = checker.on(search(request, words, store, models).checker).cite(citation.text)
            citation = again if again and again.supported else citation
        citations.append(citation)
    return citations
