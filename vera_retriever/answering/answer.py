"""What `ask` and `cite` return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from vera_retriever.answering.locating import parts_of, place_of
from vera_retriever.errors import ModelError
from vera_retriever.evidence.html import answer_html, evidence_html
from vera_retriever.evidence.marks import FROM_A_PICTURE, UNSUPPORTED
from vera_retriever.evidence.results import Evidence, Results

NOT_FOUND = "The documents do not say."
ONLY_PICTURED = "The evidence is a picture, and its words alone do not show this."


@dataclass(frozen=True)
class Citation:
    """One sentence of an answer, and its place in the documents."""

    text: str
    evidence: Evidence | None
    """The passage that supports it, or else the nearest. None only if there is no evidence at all."""
    supported: bool
    boxes: list[list[float]] = field(default_factory=list)
    """The cells or words that it rests on, on `evidence.page`."""
    reason: str = ""
    """Why it is not supported, or the arithmetic by which it is."""

    @classmethod
    def quoting(cls, passage: Evidence) -> Citation:
        return cls(passage.text, passage, True, passage.boxes)

    @property
    def marked(self) -> str:
        mark = FROM_A_PICTURE if self.reason == ONLY_PICTURED else UNSUPPORTED
        return self.text if self.supported else f"{self.text} {mark}"

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("text", "supported", "reason", "boxes")}
        return fields | {"evidence": self.evidence and self.evidence.to_dict()}


@dataclass(frozen=True)
class Answer:
    text: str
    """`UNSUPPORTED` follows each sentence that fails the check, and `CUT_OFF` ends an unfinished answer."""
    evidence: Results
    thoughts: str = ""
    """What a thinking model wrote before its answer."""
    found: bool = True
    """False if the documents do not say; `evidence` is then the nearest."""
    truncated: bool = False
    verbatim: bool = False
    """Whether `text` is the likeliest passage itself, because no shorter answer passed the check."""
    citations: list[Citation] = field(default_factory=list)
    question: str = ""
    """As it was searched for: a follow-up is made whole."""

    def rank_of(self, citation: Citation) -> int | None:
        """The place of a citation's passage in `evidence`, from 1."""
        cited = citation.evidence and place_of(citation.evidence)
        for passages in (self.evidence, (passage.expand() for passage in self.evidence)):
            for rank, passage in enumerate(passages, 1):
                if any(place_of(part) == cited for part in parts_of(passage)):
                    return rank
        return None

    def to_dict(self) -> dict[str, Any]:
        fields = {
            name: getattr(self, name) for name in ("text", "question", "found", "truncated", "verbatim")
        }
        return fields | {
            "citations": [c.to_dict() | {"passage": self.rank_of(c)} for c in self.citations],
            "evidence": [evidence.to_dict() for evidence in self.evidence],
        }

    def _repr_html_(self) -> str:
        return answer_html(self.text) + evidence_html(self.evidence)


class AnswerError(ModelError):
    """The model gave no answer. `evidence` is what the search had found."""

    def __init__(self, message: str, evidence: Results | None = None) -> None:
        super().__init__(message)
        self.evidence = evidence or Results()


def with_marks(text: str, citations: Iterable[Citation]) -> str:
    """`text` with a mark after each of its sentences that is not supported."""
    marked = ""
    for citation in citations:
        before, _, text = text.partition(citation.text)
        marked += before + citation.marked
    return marked + text
