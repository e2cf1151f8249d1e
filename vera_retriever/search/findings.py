"""What a search hands to whoever answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from vera_retriever.evidence.passages import Passage
from vera_retriever.evidence.results import Results
from vera_retriever.search.page_set import Heat, PageSet
from vera_retriever.units.pool import PageKey


@dataclass(frozen=True)
class Findings:
    pages: PageSet
    passages: Sequence[Passage]
    evidence: Results
    """One for each of `passages`."""
    looked_at: Sequence[PageKey]
    least_share: float
    """Of the best score, which a passage needs to be quoted to a model."""
    subject: str
    """The question without the names that only say where to look, if the search told them apart."""

    @classmethod
    def of(
        cls,
        pages: PageSet,
        passages: Sequence[Passage] = (),
        heat: Heat | None = None,
        looked_at: Sequence[PageKey] = (),
        least_share: float = 0.0,
        subject: str = "",
    ) -> Findings:
        evidence = Results(pages.evidence(passage, heat) for passage in passages)
        return cls(pages, passages, evidence, looked_at, least_share, subject)

    @property
    def quoted(self) -> list[str]:
        return [e.in_context for e in self.evidence if e.score >= self.least_share * self.evidence[0].score]
