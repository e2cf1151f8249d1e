"""An extractive reader: it marks the words of a text that answer a question, or finds that none do."""

from dataclasses import dataclass

import numpy as np

from vera_retriever.model.checkpoint import Report
from vera_retriever.model.loading import shared
from vera_retriever.model.text import open_text_model

LONGEST_ANSWER = 48
"""Tokens."""


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    chance: float
    """That the answer is these words, or a few more or fewer."""
    lead: float
    """The same, given that the text has an answer."""


class Reader:
    def __init__(self, name: str, device: str | None, dtype: str, report: Report | None) -> None:
        self._model = open_text_model(name, "spans", device, dtype, report)

    def read(self, question: str, text: str) -> Span:
        """Reads as much of `text` as the model takes."""
        logits = self._model.run([question], [text])[0]
        tokens = self._model.tokenizer.encode(question, text)
        logits = logits[: len(tokens)]
        chances = np.exp(logits - logits.max(axis=0))
        # The first token stands for "no answer", and keeps its share.
        in_text = np.array([[sequence == 1] for sequence in tokens.sequence_ids[: len(logits)]])
        chances = chances / chances.sum(axis=0) * in_text
        spans = np.tril(np.triu(np.outer(chances[:, 0], chances[:, 1])), LONGEST_ANSWER)
        first, last = divmod(int(spans.argmax()), len(spans))
        near = spans[max(first - 4, 0) : last + 1, first : last + 5].sum()
        return Span(
            tokens.offsets[first][0],
            tokens.offsets[last][1],
            float(near),
            float(near / max(spans.sum(), 1e-30)),
        )


def load_reader(name: str, device: str | None, dtype: str, report: Report | None) -> Reader:
    return shared(f"reader {name} {device} {dtype}", lambda: Reader(name, device, dtype, report))
