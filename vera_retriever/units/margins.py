"""Running headers and footers are left out of evidence, unless they alone hold what is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vera_retriever.pages import Page
from vera_retriever.text.words import Terms, stems
from vera_retriever.units.pool import PageKey

SHORTEST_TERM = 4


def with_asked_margins(
    question: str, wanted: Sequence[PageKey], pages: Mapping[PageKey, Page]
) -> Mapping[PageKey, Page]:
    """`pages`, with the first margin that has every known word of the question turned into plain text."""
    asked = frozenset(term for term in stems(question) if len(term) >= SHORTEST_TERM or not term.isascii())

    def matches(key: PageKey, margin: bool) -> list[Terms]:
        return [asked & stems(row.text) for row in pages[key].rows if (row.kind == "margin") == margin]

    in_margins = {key: frozenset().union(*matches(key, margin=True)) for key in wanted}
    if not any(in_margins.values()):
        return pages
    in_body = [terms for key in wanted for terms in matches(key, margin=False)]
    known = frozenset().union(*in_body, *in_margins.values())
    key = next((key for key in wanted if in_margins[key] == known), None)
    if key is None or known in in_body:
        return pages
    rows = tuple(
        replace(row, kind="text", block=-1 - n) if row.kind == "margin" and asked & stems(row.text) else row
        for n, row in enumerate(pages[key].rows)
    )
    return {**pages, key: replace(pages[key], rows=rows)}
