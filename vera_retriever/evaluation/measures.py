"""What one method did with one question, as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from vera_retriever.evaluation import overlap
from vera_retriever.evaluation.answers import RULES
from vera_retriever.evaluation.questions import Question
from vera_retriever.pages import Box

BUDGETS = (500, overlap.BUDGET, 2000)
PAGE_RECALL_AT = 4


class Retrieved(NamedTuple):
    text: str
    page: int
    """0 for a page of another document."""
    score: float | None = None
    """The chance that it is right, from a method that gives one."""
    boxes: Sequence[Sequence[float]] = ()


class SearchOutcome(NamedTuple):
    passages: Sequence[Retrieved]
    """Best first."""
    characters: int
    """Of the whole document."""
    seconds: float


class AnswerOutcome(NamedTuple):
    text: str
    tokens: int
    """Of the whole prompt, pages included."""
    extra_tokens: int
    """Those that the evidence added."""
    seconds: float


@dataclass(frozen=True)
class Result:
    data_set: str
    question: str
    document: str
    kind: str
    method: str
    measures: dict[str, float]
    """Only those that the question's labels allow. With several random draws, their mean."""
    evidence: str
    """The text that was counted within the budget."""
    answer: str | None


def measure(
    data_set: str,
    question: Question,
    method: str,
    draws: Sequence[tuple[SearchOutcome | None, AnswerOutcome | None]],
) -> Result:
    each = [_of_evidence(question, found) | _of_answer(question, said) for found, said in draws]
    found, said = draws[0]
    return Result(
        data_set,
        question.id,
        question.document.name,
        question.kind,
        method,
        {name: fmean(measures[name] for measures in each) for name in each[0]},
        overlap.as_one_text([passage.text for passage in found.passages] if found else [], overlap.BUDGET),
        said.text if said else None,
    )


def _of_evidence(question: Question, found: SearchOutcome | None) -> dict[str, float]:
    if found is None:
        return {}
    texts = [passage.text for passage in found.passages]
    measures = {"search_seconds": found.seconds}
    if found.characters:
        measures["text_returned"] = min(len(overlap.as_one_text(texts)) / found.characters, 1.0)
    if labelled := question.evidence_texts:
        measures["recall"] = overlap.evidence_recall(labelled, texts, None)
        for budget in BUDGETS:
            measures[f"recall_{budget}"] = overlap.evidence_recall(labelled, texts, budget)
            measures[f"precision_{budget}"] = overlap.evidence_precision(labelled, texts, budget)
    if pages := set(question.evidence_pages):
        first = [passage.page for passage in found.passages[:PAGE_RECALL_AT]]
        measures["wrong_page"] = pages.isdisjoint(first[:1])
        if found.passages and found.passages[0].score is not None:
            measures["first_score"] = found.passages[0].score
        measures["page_recall"] = len(pages.intersection(first)) / len(pages)
    elif labelled:
        # Extracts from a PDF need not match its text, so questions with labelled pages are judged on those.
        measures["missed"] = overlap.evidence_missed(labelled, texts)
    if (
        question.evidence_boxes
        and found.passages
        and (boxes := [Box(*box) for box in found.passages[0].boxes])
    ):
        wanted = [box for page, box in question.evidence_boxes if page == found.passages[0].page]
        inside = sum(min(sum(map(box.overlap, wanted)), box.area) for box in boxes)
        measures["box_overlap"] = inside / max(sum(box.area for box in boxes), 1e-9)
    if question.answers:
        measures["answer_kept"] = overlap.keeps_answer(question.answers, texts)
    return measures


def _of_answer(question: Question, said: AnswerOutcome | None) -> dict[str, float]:
    if said is None:
        return {}
    measures = {"tokens": said.tokens, "extra_tokens": said.extra_tokens, "answer_seconds": said.seconds}
    if question.answers:
        measures["f1"] = RULES[question.rule](said.text, question.answers)
    return measures
