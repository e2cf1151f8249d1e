"""How the units around one have scored so far: evidence seldom stands alone."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import chance, group_max, group_sum, log_shares


def neighbours(clues: Clues) -> Columns:
    pool, shares, scores = clues.pool, np.exp(log_shares(clues.logits)), chance(clues.logits)
    scores, same_paragraph = scores / (scores.max() + 1e-9), np.diff(pool.paragraph) == 0
    numbers: dict[object, int] = {}
    section = np.array(
        [
            numbers.setdefault((pool.pages[page][0], unit.section or unit.paragraph), len(numbers))
            for unit, page in zip(pool.units, pool.page, strict=True)
        ]
    )
    return {
        "others_on_page": group_sum(shares, pool.page) - shares,
        "others_in_paragraph": group_sum(shares, pool.paragraph) - shares,
        "others_in_section": group_sum(shares, section) - shares,
        "best_in_section": group_max(scores, section),
        "score_before": np.append(0, scores[:-1] * same_paragraph),
        "score_after": np.append(scores[1:] * same_paragraph, 0),
    }
