"""What every answering model provides."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

from PIL.Image import Image

from vera_retriever.answering.answer import Citation
from vera_retriever.search.findings import Findings

ChatMessage = tuple[str, Sequence[str | Image]]
Pieces = Generator[str, None, None]


@dataclass
class Draft:
    """What an answerer notes about an answer while it writes."""

    citations: list[Citation] = field(default_factory=list)
    thoughts: str = ""
    found: bool = True
    truncated: bool = False
    verbatim: bool = False
    abandoned: Event = field(default_factory=Event)
    """Set, perhaps by another thread, when nobody waits for the answer any more."""


class Answerer(Protocol):
    def answer(self, question: str, found: Findings, draft: Draft) -> Pieces:
        """The answer's text, each piece already checked. Takes what it needs of `found` before it returns."""
