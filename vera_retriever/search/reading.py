"""The round of a search in which the heads read the best units as text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vera_retriever.models import Models
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.groups import chance
from vera_retriever.search.page_set import PageSet
from vera_retriever.search.request import Request
from vera_retriever.search.shortlist import best_few
from vera_retriever.units.pool import PageKey, Pool
from vera_retriever.units.unit import PICTURE

UNITS_READ = 16
CHARACTERS_READ = 3400
LONGEST_READ = 400
SURE_FROM, SURE_LEAD = 0.6, 1.5
"""There is no doubt once the best unit has this chance, and leads every other paragraph by this logit."""
HOPELESS_BELOW = 0.15
"""With no better chance than this, nothing bears on the question. The heads would still pick a favourite."""
PLAIN_LOGIT, PLAIN_WORDS = 5.0, 0.6
"""The cross-encoder's logit for a chunk, and the best unit's share of the question's words."""


@dataclass
class Search:
    """A search that is under way."""

    request: Request
    clues: Clues
    pages: PageSet
    models: Models
    looked_at: Sequence[PageKey] = ()

    def best_units(self, count: int, each: int) -> list[int]:
        """Those with words, best first."""
        pool = self.clues.pool
        ranked = [
            n for n in np.argsort(-self.clues.logits, kind="stable").tolist() if pool.units[n].text != PICTURE
        ]
        return [
            ranked[n]
            for n in best_few((pool.pages[pool.page[n]][0] for n in ranked), count, self.request, each)
        ]

    @property
    def asks_the_heads(self) -> bool:
        settings, logits, paragraph = self.models.settings, self.clues.logits, self.clues.pool.paragraph
        rival = logits[paragraph != paragraph[logits.argmax()]].max(initial=-np.inf)
        sure = chance(logits.max()) >= SURE_FROM and logits.max() - rival >= SURE_LEAD
        return settings.attention and (settings.look == "always" or not sure)


def read_as_tokens(search: Search) -> bool:
    """The heads read them together. With a passage from each document, those rivals are not the doubt."""
    clues = search.clues
    if not (clues.english and search.asks_the_heads) or search.request.per_document:
        return False
    is_settled = clues.named_rows or _is_said_plainly(clues) or chance(clues.logits.max()) < HOPELESS_BELOW
    if is_settled and search.models.settings.look != "always":
        return False
    chosen, texts = units_to_read(search)
    if len(chosen) < 2:
        return False
    clues.note("tokens", chosen, search.models.heads.judge_texts(texts, clues.question))
    return True


def _is_said_plainly(clues: Clues) -> bool:
    """The heads then mend no more than they spoil. The logit alone does not say which sentence it is."""
    words = clues.columns["words_in_context"][clues.logits.argmax()]
    return bool(clues.columns["cross_chunk_logit"].max() >= PLAIN_LOGIT and words >= PLAIN_WORDS)


def units_to_read(search: Search) -> tuple[list[int], list[str]]:
    """In reading order, which hides from the model how they rank so far."""
    pool, best = search.clues.pool, search.best_units(UNITS_READ, each=1)
    texts = (pool.units[n].text[:LONGEST_READ] for n in best)
    # Each digit is a token, and so takes as long as four letters.
    sizes = np.cumsum([len(text) + 3 * sum(map(str.isdigit, text)) for text in texts])
    chosen = sorted(best[: int((sizes <= CHARACTERS_READ).sum())])
    return chosen, as_read(pool, chosen)


def as_read(pool: Pool, chosen: Sequence[int]) -> list[str]:
    """The units' texts, with the heading or column headers before the first of each paragraph."""
    opens = np.diff(pool.paragraph[list(chosen)], prepend=-1) != 0
    units = (pool.units[n] for n in chosen)
    texts = (unit.in_context if first else unit.text for unit, first in zip(units, opens, strict=True))
    return [text[: LONGEST_READ + 200] for text in texts]
