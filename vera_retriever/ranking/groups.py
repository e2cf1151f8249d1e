"""Values compared within a pool or a paragraph."""

import numpy as np


def group_max(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the largest in its group."""
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups, values)
    return best[groups]


def group_sum(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the total of its group."""
    return np.bincount(groups, weights=values)[groups]


def closeness(values: np.ndarray, nothing: float = 0.0) -> np.ndarray:
    """1 for the highest value, falling with the number of distinct values above; 0 for `nothing`."""
    positions = np.unique(-values, return_inverse=True)[1]
    return np.where(values <= nothing, 0.0, 2 / (2 + positions))


def behind(values: np.ndarray, most: float) -> np.ndarray:
    return (values.max() - values).clip(max=most)


def chance(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def log_shares(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits)
