"""The chunks that the text peers search, cut from the same sentences and table rows that VERA sees."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

from vera_retriever.evaluation.measures import Retrieved
from vera_retriever.pages import Document, Page
from vera_retriever.units.splitting import split_units
from vera_retriever.units.unit import PICTURE

CHUNK_CHARACTERS = 600
OPENING_CHARACTERS = 300


def sentence_pairs(pages: Sequence[Page]) -> list[Retrieved]:
    """Two sentences of a paragraph, or two rows of a table. A heading goes with the pair after it."""
    chunks: list[Retrieved] = []
    headings = ""
    for _, group in groupby(split_units(pages), key=lambda unit: unit.paragraph):
        units = list(group)
        for start in range(0, len(units), 2):
            text = headings + " ".join(unit.text for unit in units[start : start + 2])
            if headings:
                chunks.pop()
            chunks.append(Retrieved(text, units[start].page))
            headings = text + "\n" if units[start].kind == "heading" else ""
    return chunks


def page_passages(pages: Sequence[Page]) -> list[Retrieved]:
    """Up to 600 characters of one page, ending where a sentence or table row does."""
    chunks = []
    for page in pages:
        texts: list[str] = []
        for unit in split_units([page]):
            if unit.text == PICTURE:
                continue
            if texts and len(texts[-1]) + len(unit.text) < CHUNK_CHARACTERS:
                texts[-1] += " " + unit.text
            else:
                texts.append(unit.text)
        chunks += [Retrieved(text, page.number) for text in texts]
    return chunks


def introduction(document: Document) -> str:
    """What a peer may put before each chunk to say which document it is from."""
    opening = " ".join(" ".join(page.text for page in document.pages[:2]).split())[:OPENING_CHARACTERS]
    name = re.sub(r"[\W_]+", " ", PurePath(document.source).stem)
    return f"{name}. {document.title}. {opening}\n"
