"""Labelled questions and the documents that they ask about."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vera_retriever.documents import Source, find_sources, text_source
from vera_retriever.pages import Box


@dataclass(frozen=True)
class Material:
    """A document before it is read."""

    name: str
    content: Path | str
    """A file, or text to typeset."""

    @property
    def source(self) -> Source:
        if isinstance(self.content, str):
            return text_source(self.content, self.name)
        return find_sources(self.content)[0]

    @property
    def is_pdf(self) -> bool:
        return isinstance(self.content, Path) and self.content.suffix.lower() == ".pdf"

    @cached_property
    def digest(self) -> str:
        data = self.content.encode() if isinstance(self.content, str) else self.content.read_bytes()
        return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    document: Material
    answers: tuple[str, ...] = ()
    evidence_texts: tuple[str, ...] = ()
    evidence_pages: tuple[int, ...] = ()
    kind: str = ""
    rule: str = "squad"
    """How an answer is scored; a key of `answers.RULES`."""
    in_collection: str = ""
    """Its wording when asked of all the documents, if that differs."""
    evidence_boxes: tuple[tuple[int, Box], ...] = ()
    """Each with its page."""


@dataclass(frozen=True)
class DataSet:
    name: str
    questions: tuple[Question, ...]
    language: str = "en"
    together: str = ""
    """How all of `documents` are asked in one index; empty if each question is asked of its own."""
    documents: tuple[Material, ...] = ()


def by_document(questions: Iterable[Question]) -> dict[Material, list[Question]]:
    groups: dict[Material, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.document, []).append(question)
    return groups
