"""What to believe of what the vision model writes. Words that are in the evidence may still be no answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vera_retriever.answering.amounts import amounts_in, values_in
from vera_retriever.answering.answer import ONLY_PICTURED, Citation
from vera_retriever.answering.base import Task
from vera_retriever.text.words import stems

SURE = 0.85
"""The chance that the model must give to each token. Below it, most of a small model's answers are wrong."""
SHORT = 4
"""Words. A longer answer can be put in many ways, so only its numbers must be sure."""


def is_sure(chances: Sequence[tuple[str, float]], may_be_long: bool) -> bool:
    is_long = may_be_long and len("".join(token for token, _ in chances).split()) > SHORT
    # A token may be part of a character.
    counted = r"\d" if is_long else r"[\w\ufffd]"
    return all(chance >= SURE for token, chance in chances if re.search(counted, token))


def is_only_the_title(text: str, task: Task) -> bool:
    """At a loss, a small model repeats the name that stands before each passage."""
    names = stems(" ".join(f"{passage.title} {passage.source}" for passage in task.fitting))
    quoted = stems(" ".join(passage.text for passage in task.fitting))
    return bool(stems(text)) and stems(text) <= names - quoted


def as_pictured(citation: Citation, task: Task) -> Citation:
    """Marked as unchecked where the check can neither bear it out nor rule it out."""
    if citation.supported:
        # A chart's words hold all its numbers, and do not say which bar each belongs to.
        is_open = bool(amounts_in(citation.text))
    else:
        # A bar's height is in no words, but a number that is printed there and fails was misread.
        shown = [task.pages[e.document_id, e.page].text for e in task.fitting[:1]]
        printed = amounts_in(" ".join([*shown, *(passage.in_context for passage in task.fitting)]))
        is_open = {a.value for a in printed}.isdisjoint(a.value for a in values_in(citation.text))
    return replace(citation, supported=False, reason=ONLY_PICTURED) if is_open else citation
