"""Which documents a question is about, where an index holds several."""

import re
from collections.abc import Mapping

from vera_retriever.text.keywords import DOCUMENT_NOUNS

Names = Mapping[str, frozenset[str]]
"""The names in a question, as they are written, each with the ids of the documents that go by it."""

_KINDS = "|".join(sorted({*DOCUMENT_NOUNS, "compan(?:y|ie)", "firm"} - {"invoice", "letter"}))
_OVER_DOCUMENTS = re.compile(
    rf"(?i)(?:(?:is|are|was|were|do|does|did|has|have) (?:all|any|both|each|every)|which)"
    rf"(?: of)?(?: the| these| our| my)? (?:{_KINDS})s? (?!(?:must|should|shall|do|does|did|can|will)\b)"
)


def documents_of(names: Names) -> frozenset[str]:
    return frozenset().union(*names.values())


def asks_over_documents(question: str) -> bool:
    """As "Which contracts renew?" and "Is every lease in euros?" do, which no one document can answer."""
    return _OVER_DOCUMENTS.match(question) is not None


def one_for_each(question: str, names: Names) -> dict[str, str]:
    """The question about each of the documents that it lists, as in "Acme's and Zenith's sales"; or none."""
    if len(names) < 2 or sum(map(len, names.values())) > len(documents_of(names)):
        return {}
    name = rf"(?:{'|'.join(map(re.escape, names))})"
    listed = re.search(rf"{name}(?:(?:['’]s)?(?:,| and|, and| or| vs\.?| versus) (?:the )?{name})+", question)
    if not listed or any(each not in listed[0] for each in names):
        return {}
    return {each: question.replace(listed[0], each) for each in names}
