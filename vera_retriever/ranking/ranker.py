"""A small network that turns a unit's features into the chance that it is evidence.

`ranker.json` holds one network for each set of signals that a question can have; `benchmarks/fit_fusion.py`
fits them.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from vera_retriever.ranking.clues import Columns

FOREIGN_ATTENTION = 0.25
"""The networks learnt to trust attention on English. In other languages it mostly breaks ties."""


@dataclass(frozen=True)
class Network:
    inputs: list[str]
    hidden: np.ndarray
    """(inputs + 1, width); the last row is the bias."""
    output: np.ndarray
    """(inputs + 1 + width,): weights on the inputs themselves, the bias, then the hidden layer."""

    def logits(self, columns: Columns) -> np.ndarray:
        values = np.column_stack([columns[name] for name in self.inputs]).astype(float)
        values = np.pad(values, ((0, 0), (0, 1)), constant_values=1.0)
        return np.hstack([values, np.tanh(values @ self.hidden)]) @ self.output


def variant(*, english: bool, attention: bool, second: bool) -> str:
    return "_".join(
        (
            "english" if english else "other",
            "attention" if attention else "text",
            "second" if second else "first",
        )
    )


@cache
def shipped_networks() -> dict[str, Network]:
    stored = json.loads(files(__package__).joinpath("ranker.json").read_bytes())
    return {
        name: Network(network["inputs"], np.array(network["hidden"]), np.array(network["output"]))
        for name, network in stored.items()
    }


def score(columns: Columns, english: bool, attention: bool, *, second: bool) -> np.ndarray:
    """The chance that each unit is evidence."""
    return chance(_logits(columns, english, attention, second) + (columns["page_logit"] if second else 0))


def _logits(columns: Columns, english: bool, attention: bool, second: bool) -> np.ndarray:
    def logits(attention: bool) -> np.ndarray:
        return shipped_networks()[variant(english=english, attention=attention, second=second)].logits(
            columns
        )

    if english or not attention:
        return logits(attention)
    return FOREIGN_ATTENTION * logits(attention=True) + (1 - FOREIGN_ATTENTION) * logits(attention=False)


def chance(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))
