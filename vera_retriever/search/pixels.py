"""The round of a search in which the model looks at pages, and the heat map that it can draw of any."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vera_retriever.models import Models
from vera_retriever.search.reading import Search
from vera_retriever.text.keywords import describes_a_look
from vera_retriever.units.patches import PatchWeights
from vera_retriever.units.pool import PageKey
from vera_retriever.units.unit import PICTURE
from vera_retriever.vision.views import PageView

CONTENDS_WITHIN = 2.0
"""A page whose best unit trails by a greater logit is out of the running."""


def look_at_pages(search: Search) -> bool:
    if search.models.settings.look == "never" or not search.asks_the_heads:
        return False
    if not (keys := search.pages.visible(pages_to_see(search))):
        return False
    search.looked_at = keys = search.pages.in_order(keys)
    clues, heads = search.clues, search.models.heads
    patches = heads.read_pages([search.pages.view(key) for key in keys], clues.question)
    seen, shares = clues.pool.attention_on_units(dict(zip(keys, patches, strict=True)))
    if len(seen) < 2:
        return False
    clues.note("pixels", seen, heads.judge_patches(shares))
    return True


def pages_to_see(search: Search) -> list[PageKey]:
    """Those in the running that show more than their words say, and those that have no words."""
    pool, logits, settings = search.clues.pool, search.clues.logits, search.models.settings
    best: dict[PageKey, int] = {}
    for n in np.argsort(-logits, kind="stable").tolist():
        best.setdefault(pool.pages[pool.page[n]], n)
    leading = list(best)[: settings.shortlist]
    wordless = [key for key, n in best.items() if pool.units[n].text == PICTURE]
    if settings.look == "always":
        return [*leading, *wordless]
    if describes_a_look(search.clues.question):
        return [*(key for key in leading if search.pages.fetched[key].pictures), *wordless]
    contenders = [key for key, n in best.items() if logits.max() - logits[n] < CONTENDS_WITHIN]
    figures = [key for key in contenders if pool.units[best[key]].kind == "figure"]
    figures = [key for key in figures if key in leading or key in wordless]
    return figures if len(figures) > 1 else []


@dataclass(frozen=True)
class HeatOnDemand:
    question: str
    models: Models

    def __call__(self, key: PageKey, view: PageView) -> PatchWeights:
        return self.models.heads.heat(view, self.question)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
