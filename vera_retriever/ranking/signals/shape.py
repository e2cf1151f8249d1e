"""What a unit is like, whatever the question."""

import re

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import group_sum


def shape(clues: Clues) -> Columns:
    pool, count = clues.pool, len(clues.texts)
    lengths = np.array([len(terms) for terms in clues.words.terms], dtype=float)
    opens = np.diff(pool.paragraph, prepend=-1) != 0
    follows_heading = np.array([False, *(unit.kind == "heading" for unit in pool.units[:-1])])
    return {
        "table": np.array([unit.kind == "table" for unit in pool.units]),
        "introduces": pool.introduces,
        "opens_paragraph": opens,
        "follows_heading": follows_heading,
        "length": np.log1p(lengths),
        "paragraph_units": np.log(group_sum(np.ones(count), pool.paragraph)),
        "digits": np.array([min(len(re.findall(r"\d[\d,.]*", text)), 3) / 3 for text in clues.texts]),
        "pool_size": np.full(count, np.log(min(count, 200))),
        "question_length": np.full(count, np.log1p(min(len(clues.asked), 25))),
    }
