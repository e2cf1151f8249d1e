"""Styled runs of text as plain text, marked as a PDF's would be."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from vera_retriever.text.raised import RAISE, RAISED
from vera_retriever.text.sentences import ends_clause

_HEADING_WORDS = 14


class Run(NamedTuple):
    text: str
    bold: bool = False
    raised: bool = False
    struck: bool = False


def spelt(runs: Sequence[Run]) -> str:
    pieces = []
    for struck, group in groupby(runs, key=lambda run: run.struck):
        text = "".join(_raised(run.text) if run.raised else run.text for run in group)
        pieces.append(text.replace(words, f"~~{words}~~") if struck and (words := text.strip()) else text)
    return "".join(pieces)


def _raised(text: str) -> str:
    raised = text.translate(RAISE)
    return raised if set(raised) <= set(RAISED + ",() ") else text


def looks_like_heading(runs: Sequence[Run]) -> bool:
    """Most authors make a heading by setting a short line in bold."""
    if not all(run.bold for run in runs if any(map(str.isalnum, run.text)) and not run.raised):
        return False
    text = "".join(run.text for run in runs).strip()
    words = len(text.split())
    return any(map(str.isalpha, text)) and words <= _HEADING_WORDS and (words <= 4 or not ends_clause(text))
