"""Where a unit stands: in a document, on a page or in a row that the question names, or among its words."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import behind


def place(clues: Clues) -> Columns:
    pool, naming = clues.pool, clues.naming
    terms: list[set[str]] = [set() for _ in pool.pages]
    for page, own in zip(pool.page, clues.words.terms, strict=True):
        terms[page] |= own & clues.asked
    trails = np.sqrt([naming.of(document) for document, _ in pool.pages])
    by_page = {
        "page_words_behind": behind(clues.words.coverage(clues.asked, map(frozenset, terms)), 1),
        "page_named": np.array([clues.named_pages.get(page, 0.0) for page in pool.pages]),
        "document_behind": trails,
        "document_behind_in_scope": trails * naming.scoped,
    }
    columns = {name: values[pool.page] for name, values in by_page.items()}
    for (page, row), surely in clues.named_rows.items():
        # A slide is one unit, with all its rows.
        holds = [
            pool.pages[n] == page and row in text for n, text in zip(pool.page, clues.texts, strict=True)
        ]
        columns["page_named"] = np.maximum(columns["page_named"], surely * np.array(holds))
    return columns
