"""The texts by which a page is found."""

from collections.abc import Iterable
from itertools import groupby

from vera_retriever.pages import Page
from vera_retriever.units.splitting import split_units
from vera_retriever.units.unit import PICTURE, Unit

CHUNK_CHARACTERS = 700


def page_chunks(page: Page) -> list[str]:
    return pack_units(split_units([page]))


def pack_units(units: Iterable[Unit]) -> list[str]:
    """Runs of whole units, each opening with its section or headers, cut between paragraphs if possible."""
    chunks: list[str] = []
    units = (unit for unit in units if unit.text != PICTURE)
    before: Unit | None = None
    for _, group in groupby(units, key=lambda unit: unit.paragraph):
        paragraph = list(group)
        needed = sum(len(unit.text) for unit in paragraph)
        for unit in paragraph:
            used = len(chunks[-1]) if chunks else 0
            turns = before is not None and (
                unit.section != before.section or "figure" in (unit.kind, before.kind)
            )
            new_topic = (unit.kind == "heading" or turns) and used > CHUNK_CHARACTERS // 4
            full = used + needed > CHUNK_CHARACTERS and used > CHUNK_CHARACTERS // 3
            if before is None or (
                (new_topic or full) and (before.kind != "heading" or used > CHUNK_CHARACTERS)
            ):
                chunks.append(_opening(unit))
            else:
                chunks[-1] += unit.joint + unit.text
            before, needed = unit, 0
            if len(chunks[-1]) > CHUNK_CHARACTERS * 4 // 5:
                needed = CHUNK_CHARACTERS
    return chunks


def _opening(unit: Unit) -> str:
    text = unit.in_context
    return "\n".join([*(name[:80] for name in unit.section[-2:] if name not in text), text])
