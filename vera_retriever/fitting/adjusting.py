"""The shipped ranker, adjusted to a user's own labelled questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vera_retriever.documents import ReadOptions
from vera_retriever.errors import UsageError
from vera_retriever.evaluation.corpus import Corpus
from vera_retriever.evaluation.questions import DataSet, by_document
from vera_retriever.evaluation.remembered import Memory, RememberedModels
from vera_retriever.fitting.cases import Case, begin_search
from vera_retriever.fitting.rounds import FOLDS, fit_ranker
from vera_retriever.progress import Progress
from vera_retriever.ranking.ranker import Ranker, load_ranker
from vera_retriever.search.pipeline import rank
from vera_retriever.settings import Settings

FEWEST_QUESTIONS = 10


@dataclass(frozen=True)
class Adjustment:
    ranker: Ranker
    questions: int
    right_before: int
    right_after: int
    """First results that are right, each from a ranker that was fitted without its question."""


def adjust_ranker(
    sets: Sequence[DataSet], settings: Settings, options: ReadOptions, work: Path, progress: Progress
) -> Adjustment:
    sets = [
        replace(d, questions=tuple(q for q in d.questions if q.evidence_texts or q.evidence_pages))
        for d in sets
    ]
    if (count := sum(len(data.questions) for data in sets)) < FEWEST_QUESTIONS:
        raise UsageError(
            f"Fitting needs {FEWEST_QUESTIONS} questions with labelled evidence, and was given {count}."
        )
    start, models = load_ranker(settings.ranker), RememberedModels(settings, Memory(work / "outputs.db"))
    models.progress = progress
    cases, right_before = [], 0
    for number, data in enumerate(sets):
        groups = by_document(data.questions)
        corpus = Corpus(
            work / str(number), data.documents or list(groups), models, options, data.together == "neutral"
        )
        # Whole documents are held out where there are enough of them.
        folds = {
            q: (n if len(groups) >= FOLDS else m) % FOLDS
            for n, asked in enumerate(groups.values())
            for m, q in enumerate(asked)
        }
        for done, question in enumerate(data.questions):
            progress(f"Searching {data.name}", done, len(data.questions))
            alone = data.together in ("", "filtered")
            text = question.text if alone else question.in_collection or question.text
            search = begin_search(
                text, corpus.store, corpus.only(question.document) if alone else None, models
            )
            if search.clues.pool.units:
                cases.append(
                    case := Case(data.name, folds[question], question, search, corpus.ids[question.document])
                )
                trial = replace(search, clues=replace(search.clues, readings={}, columns={}))
                rank(trial, start)
                right_before += int(case.right[trial.clues.logits.argmax()])
    ranker = fit_ranker(cases, start, progress=progress)
    return Adjustment(
        ranker,
        count,
        right_before,
        int(np.sum([case.right[case.search.clues.logits.argmax()] for case in cases])),
    )
