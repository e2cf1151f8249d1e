"""What a unit is like, whatever the question."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.text.keywords import describes_a_look
from vera_retriever.units.unit import PICTURE


def shape(clues: Clues) -> Columns:
    pool, count = clues.pool, len(clues.texts)
    lengths = np.array([len(terms) for terms in clues.words.terms], dtype=float)
    opens = np.diff(pool.paragraph, prepend=-1) != 0
    wordless = np.array([text == PICTURE for text in clues.texts])
    return {
        "table": np.array([unit.kind == "table" for unit in pool.units]),
        "figure": np.array([unit.kind == "figure" for unit in pool.units]),
        "heading": np.array([unit.kind == "heading" for unit in pool.units]),
        "wordless": wordless,
        "wordless_and_asked_for": wordless * describes_a_look(clues.question),
        "introduces": pool.introduces,
        "opens_paragraph": opens,
        "length": np.log1p(lengths),
        # A smaller pool is a short note, of which fitting saw few.
        "pool_size": np.full(count, np.log(np.clip(count, 10, 200))),
        "question_length": np.full(count, np.log1p(min(len(clues.asked), 25))),
    }
