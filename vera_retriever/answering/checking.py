"""Whether the evidence supports a sentence, and where."""

from collections.abc import Sequence

from vera_retriever.answering.amounts import amounts_in
from vera_retriever.answering.answer import Citation
from vera_retriever.answering.claims import bare, declines, split_claims
from vera_retriever.evidence.results import Evidence
from vera_retriever.text.keywords import keywords
from vera_retriever.text.words import stems


class Checker:
    def __init__(self, question: str, evidence: Sequence[Evidence]) -> None:
        self._question = question
        self._evidence = evidence

    def cite_all(self, text: str) -> list[Citation]:
        return list(filter(None, map(self.cite, split_claims(text))))

    def cite(self, claim: str) -> Citation | None:
        if not stems(bare(claim := claim.strip())) or declines(claim):
            return None
        citations = [self._against(claim, passage) for passage in self._evidence]
        nearest = citations[0] if citations else Citation(claim, None, False, reason="There is no evidence.")
        return next((citation for citation in citations if citation.supported), nearest)

    def _against(self, claim: str, passage: Evidence) -> Citation:
        stated = {amount.value for amount in amounts_in(passage.in_context)}
        words = stems(keywords(bare(claim)))
        reason = ""
        if missing := [amount.text for amount in amounts_in(bare(claim)) if amount.value not in stated]:
            reason = f"{missing[0]} is not in the evidence."
        elif 2 * len(words & stems(f"{passage.in_context} {self._question}")) < len(words):
            reason = "Most of its words are not in the evidence."
        return Citation(claim, passage, not reason, passage.boxes, reason)
