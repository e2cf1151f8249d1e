"""Which of several places a claim's words came from, where matching words cannot tell."""

from collections.abc import Callable, Sequence

import numpy as np

from vera_retriever.answering.spots import Spot
from vera_retriever.answering.wording import subject
from vera_retriever.models import Models
from vera_retriever.text.keywords import is_function_word
from vera_retriever.text.words import is_english

Tracer = Callable[[str, str, Sequence[Spot]], Spot]
"""From a question, a claim and the places that may be its source, likeliest first, to the one that is."""

MOST_PLACES = 6
LONGEST_PLACE, LONGEST_CLAIM = 500, 400
"""Characters."""


def tracer_for(models: Models) -> Tracer | None:
    def trace(question: str, claim: str, spots: Sequence[Spot]) -> Spot:
        places = spots[:MOST_PLACES]
        if len(places) < 2 or not is_english(f"{question} {claim}"):
            return places[0]
        return places[int(sources(question, claim, places, models).argmax())]

    return trace if models.settings.attention else None


def sources(question: str, claim: str, spots: Sequence[Spot], models: Models) -> np.ndarray:
    """The share of the claim's own words that each spot gave."""
    from vera_retriever.vision.attribution import word_sources

    texts = [_as_read(spot) for spot in spots]
    words = word_sources(models.encoder.model, models.heads.at_moment, question, texts, claim[:LONGEST_CLAIM])
    # Words that only repeat the question, or join others, could have come from anywhere.
    asked = subject(question)
    own = [shares for word, shares in words if not is_function_word(word) and subject(word) - asked]
    return np.mean(own or [shares for _, shares in words], axis=0)


def _as_read(spot: Spot) -> str:
    table = spot.evidence.table
    names = [spot.evidence.section.rpartition(" > ")[2], table.title if table else "", spot.group, spot.name]
    return ": ".join(filter(None, [*(name[:120] for name in names), spot.text[:LONGEST_PLACE]]))
