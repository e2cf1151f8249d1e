"""A request for a summary has no one place to search for, so its evidence comes from every section."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from vera_retriever.errors import UsageError
from vera_retriever.evidence.passages import fused_passages
from vera_retriever.search.findings import Findings
from vera_retriever.search.stored import StoredCollection
from vera_retriever.store import DocumentRecord
from vera_retriever.text.keywords import keywords
from vera_retriever.text.words import Terms, stems
from vera_retriever.units.pool import Pool

CHARACTERS = 9_000
"""Shared out among the sections. With their labels, that fits the 4,096 tokens that Ollama starts with."""
MOST_SECTIONS = 40
MOST_PAGES = 2_000

_REQUEST = re.compile(
    r"\b(?:summari[sz]e|summary|overview|outline|tl;?dr|gist|(?:main|key) (?:points|takeaways|findings))\b"
    r"|^what (?:is|are) .* about\W*$",
    re.IGNORECASE,
)
_NO_SUBJECT = stems(
    """summarize summarise summary overview outline tl dr tldr gist main key point takeaway finding please
    can give write provide make short brief briefly quick whole entire all everything few one two three five
    sentence paragraph bullet word document file text pdf report paper contract agreement manual filing
    presentation slide deck book article s"""
)


def documents_to_summarise(question: str, collection: StoredCollection) -> list[DocumentRecord]:
    """Those that the request names, or all. None if it has a subject, as "Summarise the fees" has."""
    subject = stems(re.sub(r"\b\d{1,3}\s+(?=word|sentence|bullet)", "", keywords(question))) - _NO_SUBJECT
    return [record for record in collection.snapshot.documents() if subject <= _name(record)]


def asks_for_summary(question: str) -> bool:
    return _REQUEST.search(question) is not None


def every_section(records: Sequence[DocumentRecord], collection: StoredCollection) -> Findings:
    """The opening of each section, in reading order."""
    if len(records) > MOST_SECTIONS or sum(record.pages for record in records) > MOST_PAGES:
        raise UsageError(
            f"A summary covers at most {MOST_SECTIONS} documents and {MOST_PAGES:,} pages. "
            "Name a document, or narrow the question with where=."
        )
    keys = [(record.id, number) for record in records for number in range(1, record.pages + 1)]
    collection.pages.fetch(keys)
    pool = Pool.of(keys, collection.pages.fetched)
    sections, scores = _sections(pool), np.zeros(len(pool.units))
    for section in sections:
        sizes = np.cumsum([len(pool.units[n].text) for n in section])
        scores[section[: max(int((sizes <= CHARACTERS / len(sections)).sum()), 1)]] = 1.0
    count = int(scores.sum())
    passages = [p for p in fused_passages(pool, scores, count) if p.score > 0] if count else []
    return Findings.of(collection.pages, sorted(passages, key=lambda passage: passage.best_unit or 0))


def _name(record: DocumentRecord) -> Terms:
    return stems(f"{record.title} {record.source}")


def _sections(pool: Pool) -> list[list[int]]:
    """The units of each section, at the finest level that gives few enough; or else of each page."""
    body = [n for n in range(len(pool.units)) if not pool.introduces[n]]

    def split(depth: int) -> list[list[int]]:
        def section(n: int) -> object:
            (document, page), unit = pool.pages[pool.page[n]], pool.units[n]
            return document, unit.section[:depth] or unit.heading or page

        return [list(units) for _, units in groupby(body, section)]

    sections = next((found for depth in (6, 3, 2) if len(found := split(depth)) <= MOST_SECTIONS), split(2))
    step = -(-len(sections) // MOST_SECTIONS) or 1
    return [[n for units in sections[at : at + step] for n in units] for at in range(0, len(sections), step)]
