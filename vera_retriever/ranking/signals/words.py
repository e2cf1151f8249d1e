"""The words that a unit shares with the question."""

import re

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import closeness, group_max
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.text.keywords import asks_why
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
    named = words.containment(labels, asked)
    is_row = np.array([unit.kind == "table" for unit in pool.units]) & ~pool.introduces
    why = asks_why(clues.question)
    return columns | {
        "words_rank": closeness(own + columns["fragments"]),
        "words_before": np.append(0, best[:-1] * same_paragraph),
        "words_after": np.append(best[1:] * same_paragraph, 0),
        "best_words_in_paragraph": group_max(best, pool.paragraph),
        "asked_for": named,
        # The question has the row's name, and the row with its headers has the question.
        "row_asked_for": (not why) * is_row * named * columns["words_in_context"] ** 2,
        "row_for_a_reason": why * is_row,
        "heading_words": words.coverage(asked, clues.headings),
        "heading_asked_for": words.containment(clues.headings, asked),
    }
