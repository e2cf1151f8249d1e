"""The steps of a search in which models read the competing units. Each adds what it saw to the clues."""

from collections.abc import Sequence

import numpy as np

from vera_retriever.models import Models
from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.search.page_set import PageSet
from vera_retriever.units.patches import PatchWeights
from vera_retriever.units.pool import PageKey, Pool

REREAD_CHARACTERS = 3200
REREAD_UNITS = 24


def look_at_pages(
    clues: Clues, pages: PageSet, keys: Sequence[PageKey], models: Models, answering: bool = False
) -> dict[PageKey, PatchWeights]:
    """The heads read the pages' pixels. Returns their attention from the question's tokens."""
    at_moment, at_question = {}, {}
    if models.settings.attention:
        views = {key: pages.view(key) for key in pages.visible(keys)}
        heads, split = models.heads, len(models.heads.at_moment)
        probes = heads.probe(
            list(views.values()), clues.question, heads.at_moment + heads.at_question, answering=answering
        )
        for (key, view), probe in zip(views.items(), probes, strict=True):
            at_moment[key] = heads.weigh(view, probe.at_moment[:split])
            at_question[key] = heads.weigh(view, probe.at_question[split:])
    clues.attention["moment"] = clues.pool.attention_on_units(at_moment)
    clues.attention["question"] = clues.pool.attention_on_units(at_question)
    return at_question


def choose_to_reread(pool: Pool, columns: Columns) -> list[int]:
    """The best units so far and those that they lead to, in reading order."""
    promise = (
        columns["first_score"] + 2 * columns["named_by_lead"] + columns["shares_names"] + columns["rest"]
    )
    best = np.argsort(-promise, kind="stable")[:REREAD_UNITS]
    sizes = np.cumsum([len(pool.units[n].text) for n in best])
    return sorted(best[: max(int((sizes <= REREAD_CHARACTERS).sum()), 1)].tolist())


def reread(clues: Clues, chosen: list[int], models: Models) -> None:
    """The cross-encoder reads the `chosen` units one by one, and the heads read them together as text."""
    pool, question = clues.pool, clues.question

    def by_unit(values: np.ndarray) -> np.ndarray:
        spread = np.full(len(pool.units), np.nan)
        spread[chosen] = values
        return spread

    clues.sentence_logits = by_unit(
        models.cross_encoder.score(question, [pool.units[n].in_context for n in chosen])
    )
    if models.settings.attention:
        weights = models.heads.read_texts(_as_read(pool, chosen), question, models.heads.at_question).mean(
            axis=1
        )
        shares = weights / weights.sum(axis=1, keepdims=True)
        clues.attention["text_moment"], clues.attention["text_question"] = map(by_unit, shares)


def _as_read(pool: Pool, chosen: Sequence[int]) -> list[str]:
    """The units' texts, with the heading or column headers before the first of each paragraph."""
    opens = np.diff(pool.paragraph[list(chosen)], prepend=-1) != 0
    units = (pool.units[n] for n in chosen)
    return [
        (unit.in_context if first else unit.text)[:1000] for unit, first in zip(units, opens, strict=True)
    ]
