"""Small networks that turn the units' columns into the logit of each one's being evidence.

`ranker.json` holds the shipped ones, and `vera fit` writes others.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vera_retriever.errors import ModelError
from vera_retriever.ranking.clues import Columns

FORMAT = 1
SHIPPED = Path(__file__).with_name("ranker.json")


@dataclass(frozen=True)
class Network:
    inputs: Sequence[str]
    centre: np.ndarray
    spread: np.ndarray
    """Both (inputs,): they bring each column to a common scale."""
    hidden: np.ndarray
    """(inputs + 1, width); the last row is the bias."""
    output: np.ndarray
    """(inputs + 1 + width,): weights on the inputs themselves, the bias, then the hidden layer."""

    def can_weigh(self, columns: Columns) -> bool:
        return all(name in columns for name in self.inputs)

    def values(self, columns: Columns) -> np.ndarray:
        """(units, inputs + 1)"""
        scaled = (np.column_stack([columns[name] for name in self.inputs]) - self.centre) / self.spread
        return np.pad(scaled, ((0, 0), (0, 1)), constant_values=1.0)

    def logits(self, columns: Columns) -> np.ndarray:
        values = self.values(columns)
        return np.hstack([values, np.tanh(values @ self.hidden)]) @ self.output


@dataclass(frozen=True)
class Ranker:
    networks: Mapping[str, Sequence[Network]]
    """For each round, from the one that weighs the most signals to the one that needs the fewest."""

    def logits(self, round_name: str, columns: Columns) -> np.ndarray:
        for network in self.networks.get(round_name, ()):
            if network.can_weigh(columns):
                return network.logits(columns)
        raise ModelError("The ranker was fitted on another version's signals. Run vera fit again.")

    def save(self, path: Path) -> None:
        fields = {name: [vars(network) for network in networks] for name, networks in self.networks.items()}
        text = json.dumps({"format": FORMAT, "rounds": fields}, default=lambda array: array.round(4).tolist())
        path.write_text(text.replace('{"inputs"', '\n{"inputs"') + "\n", encoding="utf-8")


def load_ranker(path: Path | None = None) -> Ranker:
    try:
        return _parsed(path := path or SHIPPED, path.stat().st_mtime_ns)
    except OSError as error:
        raise ModelError(f"Ranker {path}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise ModelError(f"{path} is not a ranker written by vera fit.") from None


@cache
def _parsed(path: Path, _modified: int) -> Ranker:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT:
        raise ModelError(f"{path} is a ranker of format {stored['format']}. Upgrade VERA to use it.")

    def network(fields: dict) -> Network:
        return Network(
            fields.pop("inputs"), **{name: np.array(array, float) for name, array in fields.items()}
        )

    return Ranker({name: list(map(network, networks)) for name, networks in stored["rounds"].items()})
