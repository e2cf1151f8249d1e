"""What every answering model provides."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

from PIL.Image import Image

from vera_retriever.answering.answer import NOT_FOUND, Citation
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History, NamesIn
from vera_retriever.answering.locating import Pages
from vera_retriever.evidence.results import Evidence, Results
from vera_retriever.search.findings import Findings
from vera_retriever.text.words import is_asked_in_english

ChatMessage = tuple[str, Sequence[str | Image]]
Pieces = Generator[str]

LEAST_SCORE = 0.1
"""Below this, a passage is only the nearest thing to an answer."""


@dataclass(frozen=True)
class Task:
    question: str
    found: Findings
    """By the search for the whole question."""
    evidence: Results
    """With that of the question's parts."""
    pages: Pages
    checker: Checker
    absent: Sequence[str] = ()
    """The question's names and years that no document of the evidence has."""
    is_summary: bool = False
    names_no_document: bool = False
    """Though several were searched."""
    each: Mapping[str, Task] = field(default_factory=dict)
    """By name, for a question that lists several documents."""

    @property
    def fitting(self) -> Sequence[Evidence]:
        """The evidence without that of documents which lack a name or year that others have."""
        return self.checker.evidence

    @property
    def is_english(self) -> bool:
        return is_asked_in_english(self.question, " ".join(passage.text for passage in self.fitting))

    @property
    def is_doubtful(self) -> bool:
        """Whether the documents seem not to say."""
        best = max((passage.score for passage in self.fitting), default=0.0)
        return bool(self.absent) or best < LEAST_SCORE


@dataclass
class Draft:
    """What an answerer notes about an answer while it writes."""

    citations: list[Citation] = field(default_factory=list)
    thoughts: str = ""
    found: bool = True
    truncated: bool = False
    verbatim: bool = False
    abandoned: Event = field(default_factory=Event)
    interruptions: list[Callable[[], None]] = field(default_factory=list)
    """Each ends a wait that `abandoned` alone would not."""

    def abandon(self) -> None:
        """Nobody waits for the answer any more. Any thread may say so."""
        self.abandoned.set()
        for interrupt in self.interruptions:
            interrupt()

    def decline(self, absent: Sequence[str] = ()) -> str:
        """The text of an answer that is not in the documents."""
        self.found, self.citations = False, []
        return f"{NOT_FOUND} Nothing was found for {' '.join(absent)}." if absent else NOT_FOUND


class Answerer(Protocol):
    def whole_question(self, question: str, history: History, names: NamesIn) -> str: ...

    def parts(self, question: str) -> list[str]:
        """Further questions to search for, if this one needs several places."""

    def answer(self, task: Task, draft: Draft) -> Pieces:
        """The answer's text, each piece already checked. `task.found.pages` closes when this returns."""
