"""The chunks that need no vector, where a document is added for a single question."""

from collections.abc import Sequence

import numpy as np

from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.ranking.subject import without_directions
from vera_retriever.text.keywords import keywords
from vera_retriever.text.shorthand import in_their_words, with_plain_periods
from vera_retriever.text.statements import without_pointers
from vera_retriever.text.words import stems

EMBEDDED = 128
WORDS_MET = 0.6
"""Unless some chunk has this share of the question's words, the answer may be in other words, anywhere."""


def spare_chunks(question: str, chunks: Sequence[str]) -> set[str]:
    """All but those that share most words with `question`, and any that share as many."""
    question = without_pointers(without_directions(question))
    # A filing says "2024" for "FY24".
    words, asked = TermWeights(stems, chunks), stems(keywords(with_plain_periods(question)))
    if not asked or not any(len(asked & terms) >= WORDS_MET * len(asked) for terms in words.terms):
        return set()
    shares = words.coverage(asked | stems(keywords(in_their_words(question, []))), words.terms)
    last = np.sort(shares)[-EMBEDDED:][0]
    wanted = shares >= last if last else np.argsort(np.argsort(-shares, kind="stable")) < EMBEDDED
    return {chunk for chunk, kept in zip(chunks, wanted, strict=True) if not kept}
