"""The words that a unit shares with the question."""

import re

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import closeness, group_max
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.text.words import fragments, pairs, stems


def words(clues: Clues) -> Columns:
    pool, words, asked = clues.pool, clues.words, clues.asked
    own = words.coverage(asked, words.terms)
    labels = (stems(re.sub(r"[\d,.]+", " ", text)) for text in clues.texts)
    same_paragraph = np.diff(pool.paragraph) == 0
    columns = {
        "words": own,
        "paragraph_words": words.coverage(asked, clues.paragraph_terms)[pool.paragraph],
        "words_in_context": words.coverage(asked, (stems(unit.in_context) for unit in pool.units)),
    }
    for name, split in (("pairs", pairs), ("fragments", fragments)):
        matcher = TermWeights(split, clues.texts)
        columns[name] = matcher.coverage(split(clues.question), matcher.terms)
    columns |= {f"{name}_of_best": values / (values.max() + 0.02) for name, values in columns.items()}
    best = columns["words_of_best"]
    return columns | {
        "words_rank": closeness(own + columns["fragments"]),
        "words_before": np.append(0, best[:-1] * same_paragraph),
        "words_after": np.append(best[1:] * same_paragraph, 0),
        "best_words_in_paragraph": group_max(best, pool.paragraph),
        "asked_for": words.containment(labels, asked),
        "heading_words": words.coverage(asked, clues.headings),
        "heading_asked_for": words.containment(clues.headings, asked),
    }
