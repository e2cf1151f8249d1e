"""Fitting one of the ranker's networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from vera_retriever.ranking.clues import Columns
from vera_retriever.ranking.ranker import Network

STEPS = 80
DECAY = 4e-3
MATCHES = "words pairs fragments asked_for bm25 dense cross so_far first_of_best page_named".split()
HARD_UNITS, EASY_UNITS = 40, 20
"""A question's best units so far are all fitted on, and a sample of the rest."""


@dataclass(frozen=True)
class Sample:
    """One question's units."""

    columns: Columns
    labels: np.ndarray
    """How much of each unit is evidence, from 0 to 1."""
    right: np.ndarray
    """Whether each would count as a right first result."""
    weight: float


def blank_network(samples: Sequence[Sample], inputs: Sequence[str], width: int) -> Network:
    values = np.vstack([np.column_stack([sample.columns[name] for name in inputs]) for sample in samples])
    hidden = np.random.default_rng(0).normal(0, 0.3 / len(inputs) ** 0.5, (len(inputs) + 1, width))
    return Network(
        inputs, values.mean(axis=0), values.std(axis=0) + 0.05, hidden, np.zeros(len(inputs) + 1 + width)
    )


def fit_network(samples: Sequence[Sample], start: Network, trust: float = 0.0) -> Network:
    """Puts evidence first, and makes the first unit's logit that of its being right.

    `trust` is how many questions' worth of belief there is in `start`. At 0, weights decay towards nothing.
    """
    values, labels, counts = _padded(samples, start)
    weights = torch.tensor([sample.weight for sample in samples]) / sum(sample.weight for sample in samples)
    before = [torch.tensor(array, dtype=torch.float32) for array in (start.hidden, start.output)]
    directions = torch.tensor([*map(_direction, start.inputs), 0.0])
    signs = (
        directions[:, None].expand_as(before[0]),
        torch.cat([directions, torch.ones(start.hidden.shape[1])]),
    )
    # A weight of fixed sign is a square, which starts off zero so that it can move.
    free = [
        torch.where(sign == 0, array, array.abs().clamp(min=1e-4 if trust else 0.02).sqrt()).requires_grad_()
        for array, sign in zip(before, signs, strict=True)
    ]

    def signed() -> list[torch.Tensor]:
        return [
            torch.where(sign == 0, array, sign * array.square())
            for array, sign in zip(free, signs, strict=True)
        ]

    optimiser = torch.optim.LBFGS(free, max_iter=STEPS, history_size=10, line_search_fn="strong_wolfe")
    found, size = labels.sum(dim=1), len(start.inputs) + 1
    is_evidence = torch.where(labels > 0, labels.clamp(min=1e-9).log(), -1e4)
    decay = DECAY + trust / len(samples) * 0.05

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        hidden, output = signed()
        logits = values @ output[:size] + (values @ hidden).tanh() @ output[size:]
        each = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, counts, reduction="none")
        first = (logits + counts.log()).logsumexp(dim=1) - (logits + is_evidence).logsumexp(dim=1)
        total = weights @ (0.5 * each.sum(dim=1) / found.clamp(min=1) ** 0.7 + first * (found > 0.3))
        drift = [now - then * bool(trust) for now, then in zip((hidden, output), before, strict=True)]
        total = total + decay * (
            6 * drift[0].square().sum()
            + 6 * drift[1][: size - 1].square().sum()
            + drift[1][size:].square().sum()
        )
        total.backward()
        return total

    optimiser.step(loss)
    hidden, output = signed()
    fitted = replace(start, hidden=hidden.detach().double().numpy(), output=output.detach().double().numpy())
    return _calibrated(fitted, samples, trust)


def _direction(name: str) -> float:
    """More of a match must never lower a score, or in an unusual pool an exact hit can lose."""
    if "behind" in name:
        return -1.0
    return float(any(part in name for part in MATCHES))


def _padded(samples: Sequence[Sample], network: Network) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """(questions, units, ...) values, labels, and how many units each row stands for: 0 for padding."""
    most, rng = HARD_UNITS + EASY_UNITS + 10, np.random.default_rng(0)
    values = np.zeros((len(samples), most, len(network.inputs) + 1), dtype=np.float32)
    labels, counts = np.zeros((2, len(samples), most), dtype=np.float32)
    for n, sample in enumerate(samples):
        columns = sample.columns
        promise = (
            columns["so_far"] if "so_far" in columns else columns["words_of_best"] + columns["bm25_rank"]
        )
        order = np.argsort(-(promise + 100 * (sample.labels > 0)), kind="stable")
        hard, rest = np.split(order, [most - EASY_UNITS])
        easy = rng.permutation(rest)[:EASY_UNITS]
        kept = np.concatenate([hard, easy])
        values[n, : len(kept)], labels[n, : len(kept)] = network.values(columns)[kept], sample.labels[kept]
        counts[n, : len(kept)] = [1.0] * len(hard) + [len(rest) / max(len(easy), 1)] * len(easy)
    return torch.from_numpy(values), torch.from_numpy(labels), torch.from_numpy(counts)


def _calibrated(network: Network, samples: Sequence[Sample], trust: float) -> Network:
    """Platt scaling of the first unit's logit, by Newton's method, which keeps the order."""
    firsts = [
        (logits.max(), s.right[logits.argmax()]) for s in samples for logits in [network.logits(s.columns)]
    ]
    values, right = np.array([[logit, 1.0] for logit, _ in firsts]), np.array([right for _, right in firsts])
    weights = np.array([sample.weight for sample in samples])
    weights *= len(samples) / weights.sum()
    unchanged, stiffness = np.array([1.0, 0.0]), np.diag([20.0, 2.0]) * (1 + trust / 100)
    line = unchanged.copy()
    for _ in range(20):
        chances = 1 / (1 + np.exp(-values @ line))
        slope = values.T @ (weights * (chances - right)) + stiffness @ (line - unchanged)
        line -= 0.7 * np.linalg.solve(
            values.T * (weights * chances * (1 - chances)) @ values + stiffness, slope
        )
    output = network.output * line[0]
    output[len(network.inputs)] += line[1]
    return replace(network, output=output)
