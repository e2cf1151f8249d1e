"""A small instruction-tuned model that answers a question from a text, and says how sure it is."""

from dataclasses import dataclass

import numpy as np

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint, Report
from vera_retriever.model.int8.t5 import Int8T5, Memory, is_convertible
from vera_retriever.model.int8.weights import read_tokenizer
from vera_retriever.model.loading import shared
from vera_retriever.model.tokens import chances_of

LONGEST_ANSWER, LONGEST_QUESTION, LONGEST_TEXT, LONGEST_PREMISE = 40, 128, 480, 300
"""Tokens."""

_INSTRUCTION = 'Read this and answer the question. If the question is unanswerable, say "unanswerable".'
_ENTAILS = "Does the premise entail the hypothesis? OPTIONS: - yes - it is not possible to tell - no"
"""Wordings that Flan-T5 was tuned on."""


@dataclass(frozen=True)
class Reading:
    words: str
    chance: float
    """Of the least likely token, given that the text has an answer."""
    answerable: float
    """The chance that it has one."""
    is_whole: bool


class Reader:
    def __init__(self, name: str, report: Report | None) -> None:
        checkpoint = Checkpoint.find(name)
        if not is_convertible(checkpoint):
            raise ModelError(f"Model {name!r} cannot be the reader, which must be a Flan-T5 model.")
        checkpoint.fetch_small_files()
        checkpoint.fetch_weights(report)
        self._tokenizer, self._model = read_tokenizer(checkpoint), Int8T5(checkpoint, report)
        self._end = checkpoint.config["eos_token_id"]

    def read(self, question: str, text: str) -> Reading:
        """The likeliest answer, even if the text seems to have none."""
        passages, asked = self._ids(text)[:LONGEST_TEXT], self._ids(question)[:LONGEST_QUESTION]
        memory = self._model.encode([*self._ids(_INSTRUCTION), *passages, *asked, self._end])
        chances, refusal = self._next(memory, []), self._ids("unanswerable")[0]
        answerable, chances[refusal] = max(1 - chances[refusal], 1e-9), 0
        chances /= answerable
        written: list[int] = []
        least = chances.max()
        while (token := int(chances.argmax())) != self._end and len(written) < LONGEST_ANSWER:
            written.append(token)
            chances = self._next(memory, written)
            least = min(least, chances.max())
        return Reading(self._tokenizer.decode(written), float(least), float(answerable), token == self._end)

    def denial(self, text: str, claim: str) -> float:
        """The chance that the text contradicts the claim, rather than bearing it out or leaving it open."""
        premise, asked = self._ids(f"Premise: {text}"), self._ids(f"Hypothesis: {claim}")[:LONGEST_QUESTION]
        memory = self._model.encode([*premise[:LONGEST_PREMISE], *asked, *self._ids(_ENTAILS), self._end])
        yes, unknown, no = self._next(memory, [])[[self._ids(word)[0] for word in ("yes", "it", "no")]]
        return float(no / (yes + unknown + no))

    def _ids(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [token for token in ids if token != self._end]

    def _next(self, memory: Memory, written: list[int]) -> np.ndarray:
        return chances_of(self._model.next_logits(memory, written).astype(np.float64))


def load_reader(name: str, report: Report | None) -> Reader:
    return shared(f"reader {name}", lambda: Reader(name, report))
