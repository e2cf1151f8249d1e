"""The names and years of a question that a document never mentions."""

import re
from collections.abc import Iterator

from vera_retriever.answering.dates import dates_in, years_in
from vera_retriever.answering.wording import names_in
from vera_retriever.evidence.results import Evidence
from vera_retriever.ranking.profiles import Place
from vera_retriever.search.findings import Findings
from vera_retriever.text.shorthand import spelt_out
from vera_retriever.text.terms import search_terms
from vera_retriever.text.words import is_asked_in_english, stems

PAGES_AT_ONCE = 50
OWN_FROM = 1 / 3
"""A name on this share of the pages that were searched is among the document's own."""


def absent_from(question: str, found: Findings) -> list[list[str]]:
    """For each passage of the evidence."""
    quoted = " ".join(passage.in_context for passage in found.evidence)
    initials = "".join(
        word[0] for word in re.findall(r"[^\W\d]+", quoted) if word not in ("of", "and")
    ).upper()
    names = names_in(spelt_out(question, [quoted])) if is_asked_in_english(question, quoted) else []
    # "EPS" may stand for the words of the passage, and "CEO" for "chief executive".
    names = [
        n
        for n in names
        if not (n.isupper() and n[: max(len(n) - 1, 2)] in initials and f"{n}'s" not in question)
    ]
    # A fiscal year may be shown only by its last day, in the next January or February.
    ends = {date.year - 1 for date in dates_in(quoted) if date.is_early}
    years = [str(date.year) for date in dates_in(question) if date.named not in ends]
    absent = {}
    for document in dict.fromkeys(passage.document_id for passage in found.evidence):
        wanted = [*names, *dict.fromkeys(years)]
        for text in _texts(document, found):
            if not (wanted := [word for word in wanted if not _mentions(text, word)]):
                break
        absent[document] = wanted
    owners = [name for name in names if re.search(rf"\b{name}['’]s\b|\b(?:does|did) {name} [a-z]", question)]
    return [
        list(dict.fromkeys([*absent[e.document_id], *(n for n in owners if _is_a_stranger(n, e, found))]))
        for e in found.evidence
    ]


def _is_a_stranger(name: str, passage: Evidence, found: Findings) -> bool:
    """A filing that mentions a rival here and there does not give the rival's figures elsewhere."""
    record = found.pages.documents.record(passage.document_id)
    pages = [page.text for key, page in found.pages.fetched.items() if key[0] == record.id]
    return name[0].isupper() and not (
        Place.PROPER + name.casefold() in record.profile.split()
        or sum(name in page for page in pages) >= OWN_FROM * len(pages)
        or _mentions(f"{record.title} {record.source} {record.metadata} {passage.expand().in_context}", name)
    )


def _texts(document: str, found: Findings) -> Iterator[str]:
    """What is at hand first, so that the rest is seldom read."""
    pages = found.pages
    record = pages.documents.record(document)
    yield f"{record.title} {record.source} {record.metadata}"
    yield "\n".join(page.text for key, page in pages.fetched.items() if key[0] == document)
    rest = [n for n in range(1, record.pages + 1) if (document, n) not in pages.fetched]
    for start in range(0, len(rest), PAGES_AT_ONCE):
        yield "\n".join(
            page.text for page in pages.documents.pages(document, rest[start : start + PAGES_AT_ONCE])
        )


def _mentions(text: str, word: str) -> bool:
    if word.isdigit():
        return word in text or int(word) in years_in(text)
    [stem] = stems(word) or [word]
    # A stem may end in a vowel that its words lack. A long name may be written apart or run together.
    letters = r"[\s.-]*".join(map(re.escape, re.sub(r"(?<=...)[ie]$", "", stem)))
    return (
        re.search(letters if len(stem) > 4 else rf"(?<![^\W\d_]){letters}", search_terms(text), re.I)
        is not None
    )
