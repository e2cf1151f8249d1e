"""The reader's view of a sentence that the rules have passed. It sees some denials in other words."""

from collections.abc import Callable

from vera_retriever.answering.sense import is_the_exception
from vera_retriever.evidence.results import Evidence
from vera_retriever.models import Models
from vera_retriever.text.words import is_english

Doubter = Callable[[Evidence, str], bool]
"""Whether the passage contradicts the claim."""

DENIED_FROM = 0.5
FEWEST_WORDS = 4
"""Fewer make no statement of their own."""


def doubter_for(models: Models) -> Doubter | None:
    def doubts(passage: Evidence, claim: str) -> bool:
        is_prose = not passage.table and len(claim.split()) >= FEWEST_WORDS
        if not is_prose or claim.rstrip(".") in passage.text or not is_english(f"{claim} {passage.text}"):
            return False
        return (
            not is_the_exception(claim, passage.text)
            and models.reader.denial(passage.text, claim) >= DENIED_FROM
        )

    return doubts if models.settings.reader else None
