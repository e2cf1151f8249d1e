"""What the probe over the heads made of the units that the model was shown."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import group_max, log_shares


def tokens(clues: Clues) -> Columns:
    shown, shares = _shares(clues, "tokens")
    return {
        "tokens_shown": shown,
        "tokens_share": np.exp(shares) * shown,
        "tokens_lift": (shares + np.log(shown.sum())).clip(min=-5) * shown,
        "tokens_paragraph_share": group_max(np.exp(shares) * shown, clues.pool.paragraph),
    }


def pixels(clues: Clues) -> Columns:
    """Moves the odds among the units that were seen, and so favours none over those that were not."""
    shown, shares = _shares(clues, "pixels")
    shift = np.zeros(len(shown))
    shift[shown] = shares[shown] - np.logaddexp.reduce(log_shares(clues.logits[shown]) + shares[shown])
    return {"pixels_shift": shift.clip(-6, 6)}


def _shares(clues: Clues, reading: str) -> tuple[np.ndarray, np.ndarray]:
    """Which units were shown, and the logarithm of each one's share of the probe's belief."""
    scores = clues.readings[reading]
    shown, shares = ~np.isnan(scores), np.zeros(len(scores))
    shares[shown] = log_shares(scores[shown])
    return shown, shares
