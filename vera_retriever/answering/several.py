"""An answer with a part from each of several documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from vera_retriever.answering.answer import NOT_FOUND, Citation
from vera_retriever.answering.base import Draft, Pieces, Task
from vera_retriever.answering.quoting import file_name
from vera_retriever.evidence.results import Evidence


def by_document(task: Task, evidence: Sequence[Evidence], share: float) -> list[tuple[str, Task]]:
    """With its file's name, for each document with a passage that has this `share` of the best score."""
    least, passages = share * max(passage.score for passage in evidence), defaultdict(list)
    for passage in evidence:
        passages[passage.document_id].append(passage)
    chosen = (own for own in passages.values() if own[0].score >= least)
    return [(file_name(own[0].source), replace(task, checker=task.checker.within(*own))) for own in chosen]


def labelled(answers: Sequence[tuple[str, Citation | Evidence | None]], draft: Draft) -> Pieces:
    """A paragraph for each document, after its name."""
    draft.found = any(said for _, said in answers)
    draft.verbatim = draft.found and not any(isinstance(said, Citation) for _, said in answers)
    for rank, (name, said) in enumerate(answers):
        citation = Citation.quoting(said) if isinstance(said, Evidence) else said
        draft.citations += [citation] if citation else []
        yield "\n\n" * bool(rank) + f"{name}: {citation.text if citation else NOT_FOUND}"
