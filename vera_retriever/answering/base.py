"""What every answering model provides."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

from PIL.Image import Image

from vera_retriever.answering.answer import NOT_FOUND, Citation
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History
from vera_retriever.evidence.results import Results
from vera_retriever.search.findings import Findings

ChatMessage = tuple[str, Sequence[str | Image]]
Pieces = Generator[str, None, None]


@dataclass(frozen=True)
class Task:
    question: str
    found: Findings
    """By the search for the whole question."""
    evidence: Results
    """With that of the question's parts."""
    checker: Checker
    doubt: str = ""
    """Why the documents seem not to say, if they do."""
    is_summary: bool = False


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

    def decline(self, why: str) -> str:
        """The text of an answer that is not in the documents."""
        self.found, self.citations = False, []
        return f"{NOT_FOUND} {why}".strip()


class Answerer(Protocol):
    reads_pages: bool
    """Whether the search should keep the vision model's work for the answer to resume from."""

    def whole_question(self, question: str, history: History) -> str: ...

    def parts(self, question: str) -> list[str]:
        """Further questions to search for, if this one needs several places."""

    def answer(self, task: Task, draft: Draft) -> Pieces:
        """The answer's text, each piece already checked. `task.found.pages` closes when this returns."""
