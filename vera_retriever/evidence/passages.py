"""Ranked passages, from the paper's patches or from scored units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from vera_retriever.evidence.results import labelled
from vera_retriever.evidence.tables import Table, table_of
from vera_retriever.pages import Box, Page
from vera_retriever.units.paragraphs import Place, between
from vera_retriever.units.patches import PatchWeights, top_patches, touched_rows
from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.unit import LONGEST, PICTURE, Part, Unit

MOST_HEADINGS = 12
"""How many headings, header rows and labels may follow one another."""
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
    section: tuple[str, ...] = ()
    table: Table | None = None
    body: str = ""
    """What a model is shown in place of `text`: a table with its title and units, or a whole chart."""
    anchor: tuple[Part, ...] = ()
    """Where its best unit lies, from which it is widened."""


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
            boxes = [place.row.box for place in places]
            section = _shared([place.row.section for place in places])
            anchor = tuple(Part(page.number, box, box) for box in boxes)
            passages.append(
                Passage(text, {key: boxes}, min(weight, 1.0), span, section=section, anchor=anchor)
            )
        if not page.rows and page.pictures and len(chosen.weights):
            passages.append(Passage(PICTURE, {key: list(page.pictures)}, float(chosen.weights.sum()), None))
    return sorted(passages, key=lambda passage: -passage.score)


def fused_passages(
    pool: Pool, scores: np.ndarray, count: int, per_document: int | None = None
) -> list[Passage]:
    """The `count` best passages, each grown around its best unit. Fewer only if there are fewer units."""
    groups = _grow(pool, scores, count, per_document or count)
    if per_document is None and len(groups) < min(count, len(pool.units)):
        # Every unit is in some passage; the weakest passages give theirs up to make the number.
        groups = _split_weakest(pool, groups, scores, count)
    return sorted(_passages(pool, groups, scores), key=lambda passage: -passage.score)


def _grow(pool: Pool, scores: np.ndarray, count: int, per_document: int) -> list[list[int]]:
    taken: set[int] = set()
    given: Counter[str] = Counter()
    groups: list[list[int]] = []
    for seed in np.argsort(-scores, kind="stable").tolist():
        document = pool.pages[pool.page[seed]][0]
        if seed in taken or given[document] == per_document:
            continue
        group = _with_what_follows(pool, seed, scores, taken) if pool.introduces[seed] else [seed]
        if not group:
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
        given[document] += 1
        if len(groups) == count:
            break
    return groups


def _with_what_follows(pool: Pool, seed: int, scores: np.ndarray, taken: set[int]) -> list[int]:
    """A heading or a header row says little alone: it is quoted with what it introduces, or not at all."""
    document = pool.pages[pool.page[seed]][0]
    following = range(seed + 1, min(seed + MOST_HEADINGS, len(pool.units)))
    first = next((n for n in following if not pool.introduces[n]), None)
    if first is None or pool.pages[pool.page[first]][0] != document:
        return []
    unit, heading = pool.units[first], pool.units[seed]
    if unit.page - heading.page > 1 or unit.section[: len(heading.section)] != heading.section:
        return []
    rows = _neighbours(pool, [first]) if unit.kind == "table" else [first]
    if heading.header:  # The label of a group of rows.
        rows = [n for n in rows if n > seed and pool.units[n].group == unit.group]
    best = max((n for n in rows if n not in taken), key=lambda n: scores[n], default=None)
    headings = [n for n in range(seed + 1, first) if pool.units[n].kind != "table"]
    return [] if best is None else [seed, *headings, best]


def _neighbours(pool: Pool, group: list[int]) -> list[int]:
    """The other rows of a table; in prose, the sentences on either side and the heading above."""
    first, last = group[0], group[-1]
    if pool.units[last].kind == "table":
        rows = np.flatnonzero((pool.paragraph == pool.paragraph[last]) & ~pool.introduces).tolist()
        return [n for n in rows if pool.units[n].header_texts == pool.units[last].header_texts]
    adjacent = [n for n in (first - 1, last + 1) if 0 <= n < len(pool.units)]
    return [
        n
        for n in adjacent
        if pool.paragraph[n] == pool.paragraph[last]
        or (n < first and pool.units[n].kind == "heading" and pool.page[n] == pool.page[first])
    ]


def _split_weakest(pool: Pool, groups: list[list[int]], scores: np.ndarray, count: int) -> list[list[int]]:
    """Bare headings come last of all."""
    groups = [list(group) for group in groups]
    while len(groups) < count and (divisible := [g for g in groups if (~pool.introduces[g]).sum() > 1]):
        group = divisible[-1]
        from_start = scores[group[0]] < scores[group[-1]] and not pool.introduces[group[0]]
        groups.append([group.pop(0 if from_start else -1)])
    used = {n for group in groups for n in group}
    unused = [n for n in np.argsort(-scores, kind="stable").tolist() if n not in used]
    groups += [[n] for n in unused[: count - len(groups)]]
    while len(groups) < count and (divisible := [group for group in groups if len(group) > 1]):
        groups.append([divisible[-1].pop(0)])
    return groups


def _passages(pool: Pool, groups: list[list[int]], scores: np.ndarray) -> list[Passage]:
    """A bare heading that makes up the number ranks under every other passage."""
    passages = [_passage(pool, group, scores) for group in groups if not pool.introduces[group].all()]
    least = min((passage.score for passage in passages), default=1.0)
    bare = [_passage(pool, group, scores) for group in groups if pool.introduces[group].all()]
    return passages + [replace(passage, score=min(passage.score, least)) for passage in bare]


def _passage(pool: Pool, group: list[int], scores: np.ndarray) -> Passage:
    best = max(group, key=lambda n: scores[n])
    document, cited = pool.pages[pool.page[best]]
    passage = passage_of(document, [pool.units[n] for n in group], pool.units[best], float(scores[best]))
    return replace(passage, boxes={(document, cited): []} | passage.boxes, best_unit=best)


def passage_of(document: str, units: Sequence[Unit], best: Unit, score: float) -> Passage:
    """`units` as one text, table rows under their headers. The page of `best` is cited."""
    shown = list({id(each): each for unit in units for each in (*unit.header, unit)}.values())
    text = shown[0].text
    for before, unit in pairwise(shown):
        gap = unit.span[0] - before.span[1] if unit.span and before.span else 1
        text += ("\n" * gap if before.kind == "heading" and 0 < gap < 4 else unit.joint) + unit.text
    boxes: dict[PageKey, list[Box]] = {(document, best.page): []}
    for page, box in dict.fromkeys((part.page, part.box) for unit in shown for part in unit.parts):
        boxes.setdefault((document, page), []).append(box)
    body = [unit for unit in units if not unit.introduces] or units
    main = body[0] if best.introduces else best
    quotes_heading = any(unit.kind == "heading" for unit in shown) or text.startswith(main.heading)
    table = table_of(body) if all(unit.kind == "table" for unit in body) else None
    return Passage(
        text,
        boxes,
        score,
        _joined_span(units[0].span, units[-1].span),
        heading="" if quotes_heading else main.heading,
        section=_shared([unit.section for unit in body]),
        table=table,
        body=main.figure
        or "\n".join(
            [
                *labelled(Table=main.table_title, Units=main.table_units),
                table.to_markdown() if table else text,
            ]
        ),
        anchor=main.parts,
    )


def _shared(sections: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The headings that all stand under."""
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*sections, strict=False))
    return tuple(level[0] for level in levels)


def _joined_span(first: tuple[int, int] | None, last: tuple[int, int] | None) -> tuple[int, int] | None:
    return (first[0], last[1]) if first and last else None
