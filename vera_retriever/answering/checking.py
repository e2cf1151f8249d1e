"""Whether the evidence supports a sentence, and where."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from vera_retriever.answering.amounts import Amount, amounts_in, values_in
from vera_retriever.answering.answer import Citation
from vera_retriever.answering.calendars import Calendar
from vera_retriever.answering.claims import bare, declines, is_a_courtesy, split_claims
from vera_retriever.answering.dates import Date, dates_in, years_in
from vera_retriever.answering.directions import goes_against_its_numbers
from vera_retriever.answering.doubting import Doubter
from vera_retriever.answering.figures import Figure, Grounds, derive, find_figure, first_of
from vera_retriever.answering.locating import Pages, locate
from vera_retriever.answering.sense import contradiction
from vera_retriever.answering.spots import Spot, Weights, spots_of
from vera_retriever.answering.tracing import Tracer
from vera_retriever.answering.wording import clause_around, compares, dates_of, is_negated, names_in, subject
from vera_retriever.evidence.results import Evidence
from vera_retriever.text.shorthand import spelt_out
from vera_retriever.text.words import Terms, stems
from vera_retriever.units.quoting import letters_of

WORDS_NEEDED = 0.5
"""The share of what a claim adds to the question that the evidence must hold."""
SAME_STATEMENT = 0.75
"""From this share of each other's words, a claim and a sentence must agree on "not"."""

_QUOTATION = re.compile(r'"([^"]{3,})"|“([^”]{3,})”|«([^»]{3,})»|「([^」]{2,})」')
_VERDICT = re.compile(r"^(?:yes|no)(?:[,.!:;]\s*|$)", re.IGNORECASE)
_OF_THE_ANSWER = subject(
    "answer passage source page section based says states shows provided approximately cannot"
)


class Checker:
    def __init__(
        self,
        question: str,
        evidence: Sequence[Evidence],
        pages: Pages,
        absent: Sequence[str] = (),
        tracer: Tracer | None = None,
        scope: Terms = frozenset(),
        doubter: Doubter | None = None,
    ) -> None:
        """`absent` are the question's names and years that the evidence's documents lack.

        `scope` are its words that only say which document is meant.
        """
        self.question = spelt_out(question, [passage.in_context for passage in evidence])
        """In the evidence's words, where it has others for some shorthand."""
        self.asked = subject(self.question) - scope
        """With the parties' names, a preamble or a signature would seem the most relevant place."""
        self.evidence = evidence
        self._scope = scope
        self._pages = pages
        self._absent = absent
        self._tracer, self._doubter = tracer, doubter
        self._known: list[Grounds] = []

    @cached_property
    def spots(self) -> list[Spot]:
        titles = {passage.document_id: passage.title for passage in self.evidence}
        calendars = {
            document: Calendar(
                title, "\n".join(p.text for key, p in self._pages.items() if key[0] == document)
            )
            for document, title in titles.items()
        }
        return spots_of(self.evidence, calendars)

    @property
    def document(self) -> str:
        """The best passage's title and file name."""
        return f"{self.evidence[0].title} {self.evidence[0].source}"

    def on(self, other: Checker) -> Checker:
        """For the same question, with another's evidence."""
        return Checker(
            self.question,
            other.evidence,
            other._pages,
            self._absent,
            self._tracer,
            self._scope,
            self._doubter,
        )

    def within(self, *passages: Evidence) -> Checker:
        return Checker(self.question, passages, self._pages, self._absent, scope=self._scope)

    def cite_all(self, text: str) -> list[Citation]:
        return list(filter(None, map(self.cite, split_claims(text))))

    def cite(self, sentence: str) -> Citation | None:
        """None for a sentence that claims nothing, such as a heading. Later ones may use its numbers."""
        claim = bare(sentence := sentence.strip())
        leads_in = claim.endswith((":", "?")) and not values_in(claim)
        if not stems(claim) or declines(sentence) or is_a_courtesy(claim) or leads_in:
            return None
        if not self.spots:
            return Citation(sentence, None, False, reason="There is no evidence.")
        claim = spelt_out(claim, [self._text])
        weights = dict.fromkeys(self.asked, 1.0) | dict.fromkeys(subject(claim), 2.0)
        checks = [*self._figures(claim), *self._quotations(claim)]
        checks.append(self._sense(claim) or self._words(_VERDICT.sub("", claim), weights, checks))
        failed = next((check for check in checks if not check.holds), None)
        grounds = failed or self._traced(claim, checks[0])
        spots = [*grounds.spots, *(spot for check in checks[1:-1] if not failed for spot in check.spots)]
        reason = failed.reason if failed else " ".join(filter(None, (check.reason for check in checks)))
        cited = self.at(sentence, spots or self._nearest(weights)[:1], grounds.words, not failed, reason)
        if not failed and self._doubter and cited.evidence and self._doubter(cited.evidence, claim):
            return replace(cited, supported=False, reason="The evidence seems to say otherwise.")
        return cited

    def at(
        self, text: str, spots: Sequence[Spot], words: str = "", supported: bool = True, reason: str = ""
    ) -> Citation:
        evidence, boxes = locate(list(dict.fromkeys(spots)), words, self._pages)
        return Citation(text, evidence, supported, boxes, reason)

    def _nearest(self, weights: Weights) -> list[Spot]:
        return sorted(self.spots, key=lambda spot: -spot.relevance(weights))

    def _traced(self, claim: str, grounds: Grounds) -> Grounds:
        """The heads choose only among places that pass the check, so they never change its verdict."""
        if not (self._tracer and grounds.rivals):
            return grounds
        places: dict[Spot, Grounds] = {}
        for place in (grounds, *grounds.rivals):
            places.setdefault(place.spots[0], place)
        return places[self._tracer(self.question, claim, list(places))]

    def _figures(self, claim: str) -> list[Grounds]:
        asked = {amount.value for amount in amounts_in(self.question)}
        values = [a for a in values_in(claim) if not (a.spelt and a.value < 2 and len(claim.split()) > 2)]
        # A number that the question has only names what is asked, unless the claim has no other.
        new = [value for value in values if value.value not in asked] or values
        figures = [self._figure(claim, value, values) for value in new]
        checks = [find_figure(figure, self.spots) for figure in figures]
        self._known += (check for check in checks if check.holds)
        for n, figure in enumerate(figures):
            if not checks[n].holds and (derived := derive(figure, self.question, self.spots, self._known)):
                checks[n] = derived
                self._known.append(derived)
        for date in amounts_in(claim):
            if date not in values_in(claim) and date.value not in asked and not self._has_number(date):
                checks.append(Grounds([], False, reason=f"{date.text} is not in the evidence."))
        return checks

    def _figure(self, claim: str, amount: Amount, values: Sequence[Amount]) -> Figure:
        clause = clause_around(claim, amount)
        others = stems(" ".join(value.text for value in values if value.text not in self.question))
        weights: Weights = (
            dict.fromkeys(self.asked, 1.0)
            | dict.fromkeys(subject(claim) - others, 1.5)
            | dict.fromkeys(subject(clause) - others, 3.0)
        )
        dates = dates_of(claim, amount, values)
        asked = dates_in(self.question)
        if not dates_in(claim) and len(asked) == len(values) > 1 and "respective" in self.question:
            dates = [asked[values.index(amount)]]
        if not dates and not (len(values) > 1 and compares(clause)):
            compared = [dates_of(claim, v, values) for v in values if compares(clause_around(claim, v))]
            dates = [date for date in dates_in(claim) if [date] not in compared] or asked
        return Figure(amount, claim, weights, dates)

    def _quotations(self, claim: str) -> list[Grounds]:
        checks = []
        for quotation in map("".join, _QUOTATION.findall(claim)):
            pieces = [letters_of(piece).casefold() for piece in re.split(r"\.\.\.|…", quotation)]
            if not all(piece in self._letters for piece in pieces):
                checks.append(Grounds([], False, reason=f'"{quotation}" is not in the evidence.'))
            elif spots := [s for s in self.spots if pieces[0] in letters_of(s.text).casefold()]:
                checks.append(Grounds(spots[:1], True, quotation))
        return checks

    def _sense(self, claim: str) -> Grounds | None:
        if goes_against_its_numbers(claim):
            return Grounds([], False, reason="Its own numbers go the other way.")
        for date in dates_in(claim):
            is_dated = date.month and any(other.year == date.year for other in self._months)
            if is_dated and all(other.month != date.month for other in self._months):
                return Grounds([], False, reason=f"The evidence has another month of {date.year}.")
        said = subject(claim)
        sentences = {spot.text: spot for spot in self.spots if not spot.value and spot.terms & said}
        if sentences and (opposite := contradiction(claim, list(sentences))):
            return Grounds([sentences[opposite]], False, reason="The evidence says the opposite.")
        return None

    def _words(self, claim: str, weights: Weights, others: Sequence[Grounds]) -> Grounds:
        asked = subject(self.question)
        added = frozenset(t for t in subject(claim) - asked - _OF_THE_ANSWER if not amounts_in(t))
        lacking = [name for name in names_in(f"So {claim}") if subject(name) <= added - self._terms]
        # Any sentence starts with a capital.
        lacking = [name for name in lacking if len(claim.split()) < 5 or name in names_in(claim)]
        if missing := [*self._absent, *lacking]:
            return Grounds(
                [], False, reason=f"{missing[0]} is not in the {'documents' if self._absent else 'evidence'}."
            )
        # Beside a number that holds, a few words of the writer's own are only its wording.
        if len(added & self._terms) < WORDS_NEEDED * len(added) - (2 if others else 0):
            return Grounds([], False, reason="Most of its words are not in the evidence.")
        nearest = (ranked := self._nearest(weights))[0]
        own, theirs = subject(claim), nearest.terms
        shared = len(own & theirs) / max(len(own), len(theirs), 1)
        if not nearest.cell and shared >= SAME_STATEMENT and is_negated(claim) != is_negated(nearest.text):
            return Grounds([nearest], False, reason="The evidence says the opposite.")
        if not (words := claim.rstrip(".")):
            return Grounds([nearest], True, reason="A bare yes or no is placed, but not checked.")
        if exact := [spot for spot in ranked if words.casefold() in spot.text.casefold()]:
            return first_of([Grounds([spot], True, words * (words in spot.text)) for spot in exact], weights)
        return first_of(
            [Grounds([spot], True) for spot in ranked if spot is nearest or spot.terms & added], weights
        )

    def _has_number(self, amount: Amount) -> bool:
        return amount.value in self._numbers

    @cached_property
    def _text(self) -> str:
        passages = {id(spot.evidence): spot.evidence for spot in self.spots}.values()
        return "\n".join(f"{e.source} page {e.page_label}\n{e.in_context}\n{e.text}" for e in passages)

    @cached_property
    def _months(self) -> list[Date]:
        return [date for date in dates_in(f"{self._text}\n{self.question}") if date.month]

    @cached_property
    def _numbers(self) -> set[float]:
        return {amount.value for amount in amounts_in(self._text)} | set(years_in(self._text))

    @cached_property
    def _terms(self) -> Terms:
        return stems(self._text)

    @cached_property
    def _letters(self) -> str:
        return letters_of(self._text).casefold()
