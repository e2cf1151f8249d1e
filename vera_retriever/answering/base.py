"""What every answering model provides."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from PIL.Image import Image

from vera_retriever.evidence.results import Answer, Results
from vera_retriever.search.findings import Findings

ChatMessage = tuple[str, Sequence[str | Image]]


class Writing(Protocol):
    """An answer's text as it is written."""

    thoughts: str

    def __iter__(self) -> Iterator[str]: ...


class Answerer(Protocol):
    def answer(self, question: str, found: Findings) -> Writing:
        """Takes what it needs of `found` before it returns."""


class AnswerStream:
    """`evidence` is ready at once; iterate for the answer's text as it is written."""

    def __init__(self, evidence: Results, writing: Writing) -> None:
        self.evidence = evidence
        self._writing = writing
        self._written: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for text in self._writing:
            self._written.append(text)
            yield text

    def finish(self) -> Answer:
        """Wait for the rest, and return the whole answer."""
        self._written += self._writing
        return Answer("".join(self._written), self.evidence, self._writing.thoughts)
