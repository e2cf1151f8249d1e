"""The signals that the ranker weighs. To add one, write it in `signals/`, list it here and fit again.

A value is relative to the question's best where only the order matters, and absolute where it should
make scores comparable between questions.
"""

from collections.abc import Callable, Sequence

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.signals import attention, leads, pages, shape, text_models, words

Signal = Callable[[Clues], Columns]

FIRST_ROUND: Sequence[Signal] = (
    shape.shape,
    words.words,
    text_models.chunks,
    attention.attention,
    pages.pages,
)
AFTER_FIRST_SCORES: Sequence[Signal] = (leads.leads,)
SECOND_ROUND: Sequence[Signal] = (text_models.sentences, attention.attention)


def columns_of(signals: Sequence[Signal], clues: Clues) -> Columns:
    return {name: values for signal in signals for name, values in signal(clues).items()}
