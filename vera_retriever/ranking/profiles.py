"""What each document is known by: its title, opening, running headers, file name and metadata."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from vera_retriever.pages import Document
from vera_retriever.store import DocumentRecord
from vera_retriever.text.statements import standing, statement_headed
from vera_retriever.text.words import spelt_words

OPENING_CHARACTERS = 1500
LABEL_CHARACTERS = 400
SHORTEST_PREFIX = 4
STATEMENT_LINES, STATEMENT_PAGES = 8, 4
"""A statement has at least so many lines of several numbers on a page, and only its first pages count."""
LEGAL_FORMS = frozenset(
    "inc incorporated corp corporation company co ltd limited plc llc lp ag gmbh sa nv se".split()
)


class Place(StrEnum):
    """Where a term stands. A term is a word, or two neighbouring words run together."""

    LABEL = "L"
    """The file's path or metadata."""
    PROMINENT = "P"
    """The title, a heading of the first page, or a running header."""
    OPENING = "O"
    PROPER = "N"
    """Anywhere above, and next to never written in lower case."""
    AUTHOR = "A"
    """The first firm to be named in a document that says "we"."""
    FIRM = "F"
    """The firm that a file's name opens with, as in ACMEINC_LEASE."""


def profile_of(document: Document) -> str:
    """The terms of a document's own text, each after the letter of its `Place`."""
    pages = [page for page in document.pages if page.rows]
    if not pages:
        return ""
    rows = [row for page in pages[:3] for row in page.rows]
    opening = " ".join(row.text for row in rows if row.kind != "margin")[:OPENING_CHARACTERS]
    margins = Counter(row.text for page in pages for row in page.rows if row.kind == "margin")
    prominent = [document.title, *(text for text, count in margins.most_common(2) if count > len(pages) / 3)]
    if not document.is_typeset:
        prominent += [row.text for row in pages[0].rows if row.kind == "heading"][:12]
    written = Counter(re.findall(r"[^\W\d_]+", " ".join(page.text for page in pages[:60])))
    runs = list(_capitalised_runs(prominent))
    opening_runs = list(_capitalised_runs([opening]))
    words = {word for run in (*runs, *opening_runs) for word in run if word.isalpha()}
    says_we = sum(written[word] for word in ("we", "We", "our", "Our")) >= min(len(pages), 60)
    places = {
        Place.PROMINENT: _terms([word for word, _ in spelt_words(text)] for text in prominent),
        Place.OPENING: _terms(opening_runs),
        # Web and mail addresses spell a name in lower case now and then.
        Place.PROPER: {w for w in words if written[w] <= 0.2 * (written[w.title()] + written[w.upper()])},
        Place.AUTHOR: _first_firm(row.text for row in rows) if says_we else set(),
    }
    return " ".join(place + term for place, terms in places.items() for term in sorted(terms))


def statements_of(document: Document) -> dict[str, list[int]]:
    """Pages that open with a statement's title over its table. Notes that borrow the title follow later."""
    pages: dict[str, dict[int, int]] = defaultdict(dict)
    for page in document.pages:
        rows = [row for row in page.rows if row.kind != "margin" or statement_headed(row.text)]
        kinds = (statement_headed(row.text) for row in rows[:6] if len(row.text) < 150)
        lines = sum(sum(bool(re.search(r"\d", cell.text)) for cell in row.cells[1:]) > 1 for row in rows[:25])
        if (kind := next(filter(None, kinds), None)) and lines >= STATEMENT_LINES:
            pages[kind][page.number] = standing(" ".join(row.text for row in rows[:6] if not row.cells))
    best = {kind: max([1, *its.values()]) for kind, its in pages.items()}
    chosen = {kind: [number for number in its if its[number] == best[kind]] for kind, its in pages.items()}
    return {kind: numbers[:STATEMENT_PAGES] for kind, numbers in chosen.items() if numbers}


class Profiles:
    """For each term and place, the documents that have it."""

    def __init__(self, records: Sequence[DocumentRecord]) -> None:
        self.ids = [record.id for record in records]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, record in enumerate(records):
            labels = (Place.LABEL + term for term in _label_terms(record))
            for entry in (*record.profile.split(), *labels, Place.FIRM + _firm_of(record.source)):
                self._holders[entry].append(position)

    def having(self, place: Place, term: str) -> np.ndarray:
        has = np.zeros(len(self.ids), dtype=bool)
        has[self._holders.get(place + term, [])] = True
        return has


def _capitalised_runs(texts: Iterable[str]) -> Iterator[list[str]]:
    """Names and dates. In a script without capitals, everything."""
    for text in texts:
        run: list[str] = []
        for word, found in spelt_words(text):
            if not found[0].islower():
                run.append(word)
            elif run:
                yield run
                run = []
        if run:
            yield run


def _first_firm(texts: Iterable[str]) -> set[str]:
    for run in _capitalised_runs(texts):
        if end := next(
            (n for n, word in enumerate(run) if n and word in LEGAL_FORMS and run[n - 1] != "the"), 0
        ):
            return {word for word in run[max(end - 4, 0) : end] if word != "the"}
    return set()


def _terms(runs: Iterable[list[str]]) -> set[str]:
    return {term for run in runs for term in (*run, *map("".join, pairwise(run)))}


def _label_terms(record: DocumentRecord) -> set[str]:
    """File names run words together, as in ACMEFERRIESINC or AcmeFerries, so their beginnings count too."""
    labels = [record.source.rpartition(".")[0][-LABEL_CHARACTERS:] or record.source[-LABEL_CHARACTERS:]]
    labels.append(" ".join(_values(list(record.metadata.values())))[:LABEL_CHARACTERS])
    parted = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label) for label in labels)
    runs = [[word for word, _ in spelt_words(label)] for label in (*labels, *parted)]
    words = {word for run in runs for word in run if word.isalpha()}
    return _terms(runs) | {word[:end] for word in words for end in range(SHORTEST_PREFIX, min(len(word), 24))}


def _firm_of(source: str) -> str:
    found = re.match(r"(?i)([a-z]{4,}?)[ _,-]*(?:inc|corp|ltd|llc|plc)(?![a-z])", PurePath(source).name)
    return found[1].lower() if found else ""


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value[:50]:
            yield from _values(item)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)[:LABEL_CHARACTERS]
