"""Text from a framework's loader or vector store, traced back to the PDF pages that it came from.

A real page stands in for a text only if it holds that text unbroken. A file that has changed since it was
loaded, or a text that was redacted or rewritten, must not bring other words into the evidence.
"""

import io
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from vera_retriever.adapters.unseen import without_unseen
from vera_retriever.documents import ReadOptions, find_sources, keep_pages, read_document, skim_pdf
from vera_retriever.errors import DocumentError
from vera_retriever.evidence.results import Evidence
from vera_retriever.index import VERAIndex
from vera_retriever.search.reranking import Candidate
from vera_retriever.units.quoting import letters_of

# Set by loaders and splitters to say where in its file a text lies.
_POSITION_KEYS = {"source", "page", "page_label", "start_index"}


@dataclass(frozen=True)
class Excerpt:
    """A page, a chunk or a whole file, with what its metadata says about its origin."""

    text: str
    metadata: dict[str, Any]
    source: str | None = None
    """Its name, which may be the path of a PDF."""
    page: int | None = None
    """From 1."""
    id: str | None = None
    """Given by the user, so that a new version replaces the old."""


class _Original:
    """The letters of a PDF, page after page, in which excerpts are looked up."""

    def __init__(self, pages: Sequence[tuple[str, str]] = ()) -> None:
        texts = [letters_of(text) for _, text in pages]
        self.count = len(pages)
        self.stored = [text for _, text in pages]
        self._letters = "".join(texts)
        self._ends = list(accumulate(map(len, texts), initial=0))
        self._labelled: dict[str, list[int]] = {}
        for number, (label, _) in enumerate(pages, 1):
            self._labelled.setdefault(label, []).append(number)

    def locate(self, excerpt: Excerpt) -> tuple[range, slice]:
        """The pages that the excerpt lies on (none if it is not there), and its place among the letters."""
        wanted = letters_of(excerpt.text)
        for first, last in self._claimed(excerpt):
            start = self._letters.find(wanted, self._ends[first - 1], self._ends[last])
            if start >= 0:
                stop = start + len(wanted)
                # One that fills its stretch also takes the pages there that have no letters, such as scans.
                if 0 < len(wanted) < self._ends[last] - self._ends[first - 1]:
                    first, last = bisect_right(self._ends, start), bisect_left(self._ends, stop)
                return range(first, last + 1), slice(start, stop)
        return range(0), slice(0)

    def likely_pages(self, excerpt: Excerpt) -> Sequence[int]:
        """Where the excerpt lies or, if a loader has reordered its lines, where it claims to."""
        claimed = (n for first, last in self._claimed(excerpt) for n in range(first, last + 1))
        return self.locate(excerpt)[0] or list(claimed)

    def pages_in_full(self, places: Sequence[tuple[range, slice]]) -> set[int]:
        """The pages of which `places` leave no letter out."""
        given = np.zeros(len(self._letters), dtype=bool)
        for _, letters in places:
            given[letters] = True
        touched = {number for pages, _ in places for number in pages}
        return {number for number in touched if given[self._ends[number - 1] : self._ends[number]].all()}

    def _claimed(self, excerpt: Excerpt) -> list[tuple[int, int]]:
        """The first and last page of each stretch that the metadata allows."""
        if excerpt.page is not None:
            return [(excerpt.page, excerpt.page)] if 1 <= excerpt.page <= self.count else []
        if (label := excerpt.metadata.get("page_label")) is not None:
            # A label is not a position: "1" may be the fifth page, and may come twice.
            return [(number, number) for number in self._labelled.get(str(label), [])]
        return [(1, self.count)]


def add_excerpts(index: VERAIndex, excerpts: Iterable[Excerpt], **options: Any) -> None:
    """Add the real pages that `excerpts` give in full, with `options` for `index.add`; typeset the rest."""
    by_source = defaultdict(list)
    for excerpt in excerpts:
        by_source[excerpt.source].append(excerpt)
    extra = options.pop("metadata", None) or {}
    left = [
        excerpt
        for source, group in by_source.items()
        for excerpt in _as_shown(source, _add_real_pages(index, source, group, extra, options))
        if excerpt.text.strip()
    ]
    if left:
        texts = [(excerpt.text, excerpt.source or "text", excerpt.metadata | extra) for excerpt in left]
        index.add_texts(texts, ids=[excerpt.id for excerpt in left])


def rerank_excerpts(
    index: VERAIndex, question: str, excerpts: Sequence[Excerpt], k: int
) -> list[tuple[int, Evidence]]:
    """The best `k` passages, each with the position of the excerpt that it narrows."""
    candidates = []
    for excerpt in excerpts:
        pages, _ = _original(excerpt.source).locate(excerpt)
        if len(pages) == 1:
            candidates.append(Candidate(excerpt.text, excerpt.source, pages[0]))
        else:
            candidates.append(Candidate(_as_shown(excerpt.source, [excerpt])[0].text))
    return index.rerank(question, candidates, k=k)


def _add_real_pages(
    index: VERAIndex, source: str | None, group: list[Excerpt], extra: dict[str, Any], options: dict[str, Any]
) -> list[Excerpt]:
    """Add the pages of one file that its excerpts cover, and return the excerpts left over."""
    metadata, *others = (
        {key: value for key, value in excerpt.metadata.items() if key not in _POSITION_KEYS}
        for excerpt in group
    )
    # A file has one set of metadata in the index, so a filter could not tell these excerpts apart.
    if source is None or any(other != metadata for other in others):
        return group
    original = _original(source)
    places = [original.locate(excerpt) for excerpt in group]
    if numbers := original.pages_in_full(places):
        pdf = source if len(numbers) == original.count else _some_pages(source, numbers)
        index.add(pdf, metadata=metadata | extra, **options)
    return [
        excerpt
        for excerpt, (pages, _) in zip(group, places, strict=True)
        if not (pages and numbers.issuperset(pages))
    ]


def _as_shown(source: str | None, group: list[Excerpt]) -> list[Excerpt]:
    """Excerpts that are to be typeset, without the words that their PDF keeps out of sight."""
    original = _original(source)
    places = [original.likely_pages(excerpt) for excerpt in group]
    if not (source and any(places)):
        return group
    pages = read_document(find_sources(source)[0], ReadOptions(ocr="never"), pages=set().union(*places)).pages
    shown = {page.number: page.text for page in pages}
    cleaned = []
    for excerpt, numbers in zip(group, places, strict=True):
        stored = "\n".join(original.stored[n - 1] for n in numbers)
        text = without_unseen(excerpt.text, stored, "\n".join(shown[n] for n in numbers))
        cleaned.append(replace(excerpt, text=text))
    return cleaned


def _some_pages(path: str, numbers: set[int]) -> io.BytesIO:
    # An open file is known by its content, so other pages of the same PDF are not replaced by it.
    file = io.BytesIO(keep_pages(Path(path).read_bytes(), sorted(numbers)))
    file.name = path
    return file


def _original(source: str | None) -> _Original:
    """It has no pages if `source` names no readable PDF."""
    # A source may be an address or a title, for which Path.is_file can raise.
    if not source or not os.path.isfile(source):  # noqa: PTH113
        return _Original()
    path = Path(source).resolve()
    return _skim(path, path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=32)
def _skim(path: Path, *version: int) -> _Original:
    """Kept while the file is unchanged, since a reranker meets the same files question after question."""
    try:
        return _Original(skim_pdf(path))
    except DocumentError:
        return _Original()
