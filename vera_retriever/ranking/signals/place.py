"""Where a unit stands: in a document or on a page that the question names, or among its words."""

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
    return {name: values[pool.page] for name, values in by_page.items()}
