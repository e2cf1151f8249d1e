"""How much of the labelled evidence a retriever's text holds, counted in word triples."""

import unicodedata
from collections.abc import Sequence

import regex

from vera_retriever.text.scripts import UNSPACED

BUDGET = 1000
"""The characters of evidence on which methods are compared."""

_WORD = regex.compile(rf"[{UNSPACED}]|[\p{{L}}\p{{N}}\p{{M}}--[{UNSPACED}]]+", regex.V1)


def words_of(text: str) -> list[str]:
    """Lower-case words without punctuation. Each Chinese or Japanese character counts as one."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def as_one_text(passages: Sequence[str], budget: int | None = None) -> str:
    """The first `budget` characters of the passages, with single spaces, so that layout costs nothing."""
    return " ".join(" ".join(passages).split())[:budget]


def evidence_recall(evidence: Sequence[str], passages: Sequence[str], budget: int | None = BUDGET) -> float:
    wanted = _triples(evidence)
    words = words_of(as_one_text(passages, budget))
    found = set().union(*(_runs(words, length) for length in {len(run) for run in wanted}))
    return len(wanted & found) / len(wanted) if wanted else 1.0


def evidence_precision(
    evidence: Sequence[str], passages: Sequence[str], budget: int | None = BUDGET
) -> float:
    returned = _triples([as_one_text(passages, budget)])
    return len(returned & _triples(evidence)) / len(returned) if returned else 0.0


def evidence_missed(evidence: Sequence[str], passages: Sequence[str], budget: int = BUDGET) -> float:
    """The share of triples missing, less the share that the evidence itself would lose to the budget."""
    return max(evidence_recall(evidence, evidence, budget) - evidence_recall(evidence, passages, budget), 0.0)


def keeps_answer(answers: Sequence[str], passages: Sequence[str]) -> bool:
    """Whether the words of any answer appear, in a row, in the passages."""
    words = words_of(as_one_text(passages))
    return any(tuple(answer) in _runs(words, len(answer)) for answer in map(words_of, answers) if answer)


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def _triples(texts: Sequence[str]) -> set[tuple[str, ...]]:
    """A text of one or two words counts as one triple."""
    return {run for words in map(words_of, texts) if words for run in _runs(words, min(len(words), 3))}
