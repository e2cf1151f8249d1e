"""Passages as another model's prompt shows them: as data, and under names that give no path away."""

import re
from collections.abc import Iterable

from vera_retriever.evidence.sheets import cite

_TAG = re.compile(r"<(?=[^\s\d=$])|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")


def file_name(source: str) -> str:
    """Without its folder or, in an address, what follows the name."""
    path = re.split("[?#]", source)[0] if "://" in source else source
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].rpartition("@" if "://" in source else "/")[2]


def place_name(source: str, page_label: str | None) -> str:
    return as_data(" ".join(cite(file_name(source), page_label).split()))


def as_data(text: str) -> str:
    """Breaks up whatever could close a quotation or be read as a chat template's control token."""
    return _TAG.sub(r"\g<0> ", text)


def quotations(passages: Iterable[tuple[str, str]]) -> str:
    """Pairs of a place's name and its text, numbered from 1."""
    return "\n\n".join(
        f"<passage>\n[{rank}] {place}\n{as_data(text)}\n</passage>"
        for rank, (place, text) in enumerate(passages, 1)
    )
