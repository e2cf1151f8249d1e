"""Answers on this machine. Each kind of question goes to what does it best, and nothing unchecked is said."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import takewhile
from typing import TYPE_CHECKING

from vera_retriever.answering.answer import ONLY_PICTURED, Citation, with_marks
from vera_retriever.answering.base import Draft, Pieces, Task
from vera_retriever.answering.believing import as_pictured, is_only_the_title, is_sure
from vera_retriever.answering.entries import look_up_words
from vera_retriever.answering.extracting import extract
from vera_retriever.answering.history import History, NamesIn, whole_question
from vera_retriever.answering.locating import is_picture
from vera_retriever.answering.lookup import NoColumn, look_up
from vera_retriever.answering.scope import asks_over_documents
from vera_retriever.answering.several import by_document, labelled
from vera_retriever.answering.spots import Looked, scoring_at_least
from vera_retriever.answering.wording import (
    asks_for_steps,
    asks_two_things,
    asks_yes_or_no,
    opposites_in,
    subject,
)
from vera_retriever.evidence.results import Evidence
from vera_retriever.models import Models
from vera_retriever.settings import Settings
from vera_retriever.units.unit import PICTURE

if TYPE_CHECKING:
    from vera_retriever.answering.writer import Writer
    from vera_retriever.model.generation import Reply

SURE_LEANING = 0.7
"""The log odds from which the model's yes or no is given."""
USUAL_LEANING = 0.45
"""What a small model adds to yes, whatever the passages say."""
FOUND_FIRST, FOUND_AT_ALL = 0.6, 0.1
"""The shares of the best score that a table needs, to answer before the reader and after it."""
RIVALS_FROM = 0.7
"""The share of the best score from which a question that names no document may be about another."""
QUOTED_FROM = 0.25
"""The share of the best score that a passage needs to be read."""
QUESTION_MET, SURE_SCORE = 0.5, 0.5
"""To stand in for an answer, the evidence needs this share of the question's words, or this score."""


class LocalAnswerer:
    def __init__(self, models: Models, on_pages: bool = False) -> None:
        """`on_pages` shows the model the pages that the search looked at, as the paper does."""
        self._models = models
        self._on_pages = on_pages

    def whole_question(self, question: str, history: History, names: NamesIn) -> str:
        return whole_question(question, history, names)

    def parts(self, question: str) -> list[str]:
        return []

    def answer(self, task: Task, draft: Draft) -> Pieces:
        if task.is_summary:
            return _quoted(task.evidence, draft)
        if task.each and not self._on_pages:
            return labelled([(name, self._for_one(own)) for name, own in task.each.items()], draft)
        if task.absent or (task.is_doubtful and not (self._on_pages or _is_wordless(task))):
            return _declined(draft, task.absent)
        if task.names_no_document and asks_over_documents(task.question) and not self._on_pages:
            # "Are all of them in euros?" needs those that never mention euros too.
            passages = task.evidence if asks_yes_or_no(task.question) else task.fitting
            rivals = by_document(task, passages, 0.0 if passages is task.evidence else QUOTED_FROM)
            return labelled([(name, own.fitting[0]) for name, own in rivals], draft)
        pages, best = task.found.pages, task.fitting[:1]
        if self._on_pages:
            views = self._writer.shown(task.found)
        elif _is_pictured(task):
            keys = [(passage.document_id, passage.page) for passage in best] or task.found.looked_at[:1]
            views = [pages.view(key) for key in pages.visible(keys)]
        elif self._reads(task):
            return self._picked(task, draft)
        else:
            views = []
        return self._written(self._writer.reply(views, task.question, _texts(task)), task, draft)

    @property
    def _has_own_model(self) -> bool:
        """One that the user chose is likely to be better than the default."""
        return self._models.settings.model != Settings().model

    def _reads(self, task: Task) -> bool:
        """The reader knows only English."""
        settings = self._models.settings
        wanted = not self._has_own_model or "reader" in settings.model_fields_set
        return bool(settings.reader) and wanted and task.is_english

    def _written(self, reply: Reply, task: Task, draft: Draft) -> Pieces:
        text = "".join(takewhile(lambda _: not draft.abandoned.is_set(), reply))
        if draft.abandoned.is_set():
            return
        draft.thoughts, is_pictured = reply.thoughts, _is_pictured(task)
        is_likely = is_sure(reply.chances, may_be_long=is_pictured or self._has_own_model)
        is_believed = self._on_pages or (is_likely and not is_only_the_title(text, task))
        citations = task.checker.cite_all(text) if is_believed else []
        if is_pictured:
            citations = [as_pictured(citation, task) for citation in citations]
        if citations and all(c.supported or c.reason == ONLY_PICTURED for c in citations):
            draft.citations, draft.truncated = citations, reply.truncated
            yield with_marks(text, citations)
        else:
            yield from _passage_instead(task, draft)

    def _picked(self, task: Task, draft: Draft) -> Pieces:
        rivals = by_document(task, task.fitting, RIVALS_FROM) if task.names_no_document else []
        picks = [(name, self._pick(own)) for name, own in rivals if len(rivals) > 1]
        answers = [(name, said) for name, said in picks if isinstance(said, Citation)]
        if answers and (len(answers) < len(picks) or len({said.text for _, said in answers}) > 1):
            yield from labelled(answers, draft)
        elif isinstance(said := answers[0][1] if answers else self._pick(task), NoColumn):
            yield from _declined(draft, [str(said.year)])
        elif isinstance(said, Citation):
            draft.citations = [said]
            yield said.text
        else:
            yield from _passage_instead(task, draft, said)

    def _for_one(self, task: Task) -> Citation | Evidence | None:
        """None if that document does not say."""
        if task.is_doubtful:
            # A contract that never names New York has still said which law governs it.
            return task.fitting[0] if task.absent and asks_yes_or_no(task.question) else None
        is_alone = not re.search(r"(?i)\b(?:same|alike|differ\w*)\b", task.question)
        said = self._pick(task) if is_alone and self._reads(task) and not _is_pictured(task) else None
        return None if isinstance(said, NoColumn) else said or task.fitting[0]

    def _pick(self, task: Task) -> Citation | Evidence | NoColumn | None:
        """An answer that is chosen rather than written: yes or no, a cell, or the evidence's own words."""
        if asks_two_things(task.question) or asks_for_steps(task.question):
            return None
        if asks_yes_or_no(task.question):
            said: Citation | Looked | Evidence | NoColumn | None = _entry(task) or self._yes_or_no(task)
        else:
            said = self._cells_or_words(task)
        if isinstance(said, Looked):
            return task.checker.at(said.text, said.cells, reason=said.reason)
        return None if isinstance(said, Citation) and not said.supported else said

    def _cells_or_words(self, task: Task) -> Citation | Looked | Evidence | NoColumn | None:
        """A table that was found first, or else the reader, or else a table that was found at all."""
        checker = task.checker
        question = checker.question
        in_tables = partial(look_up, question, checker.spots, checker.document)
        if isinstance(looked := in_tables(FOUND_FIRST), NoColumn):
            return looked
        if not looked and (entry := _entry(task)):
            return entry
        # The reader would repeat whichever of two opposites it sees.
        read = None if looked or opposites_in(question) else extract(checker, self._models.reader)
        if not isinstance(read, Citation) and isinstance(late := looked or in_tables(FOUND_AT_ALL), Looked):
            return late
        return read

    def _yes_or_no(self, task: Task) -> Citation | None:
        # Passages that are silent on the matter would be taken for a no.
        asked = subject(task.question) - subject(task.checker.document)
        if len(asked & subject(" ".join(_texts(task)))) < QUESTION_MET * len(asked):
            return None
        leaning = self._writer.leaning(task.question, _texts(task)) - USUAL_LEANING
        return task.checker.cite("Yes." if leaning > 0 else "No.") if abs(leaning) >= SURE_LEANING else None

    @cached_property
    def _writer(self) -> Writer:
        from vera_retriever.answering.writer import Writer  # Slow to import, and most answers need none.

        return Writer(self._models.settings, self._models.contexts)


def _entry(task: Task) -> Looked | Evidence | None:
    checker = task.checker
    spots = scoring_at_least(FOUND_FIRST * max(passage.score for passage in task.fitting), checker.spots)
    return look_up_words(checker.question, spots, checker.document, task.pages)


def _passage_instead(task: Task, draft: Draft, likeliest: Evidence | None = None) -> Pieces:
    if not _bears_on(task):
        return _declined(draft)
    return _quoted([likeliest or task.fitting[0]], draft)


def _declined(draft: Draft, absent: Sequence[str] = ()) -> Pieces:
    yield draft.decline(absent)


def _quoted(passages: Sequence[Evidence], draft: Draft) -> Pieces:
    draft.verbatim = True
    for rank, passage in enumerate(passages):
        draft.citations.append(Citation.quoting(passage))
        yield "\n\n" * bool(rank) + passage.text


def _texts(task: Task) -> list[str]:
    return [e.in_context for e in task.fitting if e.score >= QUOTED_FROM * task.fitting[0].score]


def _bears_on(task: Task) -> bool:
    asked = subject(task.question)
    met = asked & subject(" ".join(passage.in_context for passage in task.fitting))
    # Only in English is the subject told from the words around it.
    is_met = len(met) >= QUESTION_MET * len(asked) or not task.is_english
    return bool(task.fitting) and (is_met or task.fitting[0].score >= SURE_SCORE)


def _is_pictured(task: Task) -> bool:
    return not task.fitting or is_picture(task.fitting[0], task.pages)


def _is_wordless(task: Task) -> bool:
    """A score says little about a picture without words."""
    return not task.fitting or task.fitting[0].text == PICTURE
