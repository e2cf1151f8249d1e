"""Ranked passages, from the paper's patches or from scored units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from vera_retriever.pages import Box, Page
from vera_retriever.units.paragraphs import AMOUNT, Place, between
from vera_retriever.units.patches import PatchWeights, top_patches, touched_rows
from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.splitting import LONGEST, PICTURE, Unit

LABEL_REACH = 0.07
"""How far above a table its column labels may stand, as a share of the page."""
JOINS_FROM = 0.4
"""A neighbour joins a passage if it scores at least this share of the passage's best unit."""


@dataclass(frozen=True)
class Passage:
    text: str
    boxes: dict[PageKey, list[Box]]
    """By page, starting with the page that is cited."""
    score: float
    span: tuple[int, int] | None
    best_unit: int | None = None
    """Its position in the pool, for a passage made of units."""
    heading: str = ""


def paper_passages(
    pages: Sequence[tuple[str, Page]], attention: Sequence[PatchWeights], patches: int
) -> list[Passage]:
    """The whole rows under the heaviest patches, adjacent rows merged, ranked by the attention on them.

    `pages` pairs each page with the id of its document.
    """
    passages = []
    for (document, page), chosen in zip(pages, top_patches(attention, patches), strict=True):
        key = document, page.number
        for run, weight in touched_rows(page, chosen):
            places = [Place(page.number, page.rows[index]) for index in run]
            text = places[0].row.text + "".join(between(a, b) + b.row.text for a, b in pairwise(places))
            span = _joined_span(places[0].row.span, places[-1].row.span)
            passages.append(Passage(text, {key: [place.row.box for place in places]}, min(weight, 1.0), span))
        if not page.rows and page.pictures and len(chosen.weights):
            passages.append(Passage(PICTURE, {key: list(page.pictures)}, float(chosen.weights.sum()), None))
    return sorted(passages, key=lambda passage: -passage.score)


def fused_passages(pool: Pool, scores: np.ndarray, count: int) -> list[Passage]:
    """The `count` best passages, each grown around its best unit. Fewer only if there are fewer units."""
    groups = _grow(pool, scores, count)
    if len(groups) < min(count, len(pool.units)):
        # Every unit is in some passage; the weakest passages give theirs up to make the number.
        groups = _split_weakest(groups, scores, count)
    return sorted((_passage(pool, group, scores) for group in groups), key=lambda passage: -passage.score)


def _grow(pool: Pool, scores: np.ndarray, count: int) -> list[list[int]]:
    taken: set[int] = set()
    groups: list[list[int]] = []
    for seed in np.argsort(-scores, kind="stable").tolist():
        if seed in taken:
            continue
        group = [seed]
        if pool.introduces[seed]:
            # A heading or a header row says little alone, so it is quoted with what it introduces.
            is_header = pool.units[seed].kind == "table"
            following = _neighbours(pool, group) if is_header else [seed + 1]
            group += sorted((n for n in following if n not in taken), key=lambda n: -scores[n])[:1]
            if is_header and len(group) == 1:
                continue
        size = sum(len(pool.units[n].text) for n in group)
        taken.update(group)
        while neighbours := [n for n in _neighbours(pool, group) if n not in taken]:
            best = max(neighbours, key=lambda n: scores[n])
            size += len(pool.units[best].text)
            if scores[best] < JOINS_FROM * scores[seed] or size > LONGEST:
                break
            group = sorted([*group, best])
            taken.add(best)
        groups.append(group)
        if len(groups) == count:
            break
    return groups


def _neighbours(pool: Pool, group: list[int]) -> list[int]:
    """The other rows of a table; in prose, the sentences on either side and the heading above."""
    first, last = group[0], group[-1]
    if pool.units[last].kind == "table":
        return [
            int(n) for n in np.flatnonzero(pool.paragraph == pool.paragraph[last]) if not pool.introduces[n]
        ]
    adjacent = [n for n in (first - 1, last + 1) if 0 <= n < len(pool.units)]
    return [
        n
        for n in adjacent
        if pool.paragraph[n] == pool.paragraph[last]
        or (n < first and pool.units[n].kind == "heading" and pool.page[n] == pool.page[first])
    ]


def _split_weakest(groups: list[list[int]], scores: np.ndarray, count: int) -> list[list[int]]:
    groups = [list(group) for group in groups]
    while len(groups) < count and (divisible := [group for group in groups if len(group) > 1]):
        group = divisible[-1]
        groups.append([group.pop(0 if scores[group[0]] < scores[group[-1]] else -1)])
    return groups


def _passage(pool: Pool, group: list[int], scores: np.ndarray) -> Passage:
    units = [pool.units[n] for n in group]
    best = max(group, key=lambda n: scores[n])
    header = units[-1].header or _labels_above(pool, group[-1])
    shown = [*header, *(unit for unit in units if unit not in header)]
    text = shown[0].text
    for before, unit in pairwise(shown):
        gap = unit.span[0] - before.span[1] if unit.span and before.span else 1
        text += ("\n" * gap if before.kind == "heading" and 0 < gap < 4 else unit.joint) + unit.text
    document, cited = pool.pages[pool.page[best]]
    boxes: dict[PageKey, list[Box]] = {(document, cited): []}
    for page, box in dict.fromkeys((part.page, part.box) for unit in shown for part in unit.parts):
        boxes.setdefault((document, page), []).append(box)
    span = _joined_span(units[0].span, units[-1].span)
    heading = "" if any(unit.kind == "heading" for unit in shown) else pool.units[best].heading
    return Passage(text, boxes, float(scores[best]), span, best, "" if text.startswith(heading) else heading)


def _labels_above(pool: Pool, position: int) -> tuple[Unit, ...]:
    """Headers on several levels line up with no column, so a PDF's reader leaves them as loose labels."""
    first = int(np.argmax(pool.paragraph == pool.paragraph[position]))
    table = pool.units[first]
    if table.kind != "table" or table.span or not AMOUNT.search(table.text):
        return ()
    top = table.parts[0].box

    def is_label(n: int) -> bool:
        unit, box = pool.units[n], pool.units[n].parts[0].box
        above = 0 < top.y0 - box.y0 < LABEL_REACH and box.x0 < top.x1 and box.x1 > top.x0
        return pool.page[n] == pool.page[first] and above and len(unit.parts) == 1 and unit.text[-1] != "."

    labels = list(takewhile(is_label, range(first - 1, -1, -1)))
    return tuple(pool.units[n] for n in reversed(labels))


def _joined_span(first: tuple[int, int] | None, last: tuple[int, int] | None) -> tuple[int, int] | None:
    return (first[0], last[1]) if first and last else None
