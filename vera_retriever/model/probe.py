"""Where the heads look at the retrieval moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vera_retriever.model.generation import decode_greedily
from vera_retriever.model.tokens import Context, Head, chances_of
from vera_retriever.model.vlm import LAST_TOKEN, VisionLanguageModel, depth_of


@dataclass(frozen=True)
class EntropyTrigger:
    """Probe at the first generated token whose entropy exceeds `threshold` nats.

    If none does before the model stops or `max_tokens` pass, the token of highest entropy is used.
    """

    threshold: float = 2.0
    max_tokens: int = 1024


@dataclass(frozen=True)
class Probe:
    """Attention over the patches of a context, each (heads, patches)."""

    at_moment: np.ndarray
    """From the retrieval token."""
    at_question: np.ndarray
    """Averaged over the question's own tokens."""
    step: int = 0
    """How many tokens were generated before the retrieval token; 0 is the last of the prompt."""


def probe(
    model: VisionLanguageModel,
    context: Context,
    question: str,
    heads: Sequence[Head],
    trigger: EntropyTrigger | None = None,
) -> Probe:
    """Ask `question` after the pages of `context`. With a trigger, `context` must hold every layer."""
    prompt = model.prompter.question(question)
    readers = (LAST_TOKEN, prompt.question)
    reading = model.read([prompt.segment], context, depth=depth_of(heads), heads=heads, readers=readers)
    at_moment, at_question = reading.patch_attention
    if trigger is None:
        return Probe(at_moment, at_question)
    steps = islice(decode_greedily(model, [prompt.segment], context, heads=heads), trigger.max_tokens)
    highest, moment = -1.0, 0
    for step, (_, reading) in enumerate(steps):
        assert reading.logits is not None
        entropy = _entropy(reading.logits)
        if entropy > highest:
            highest, moment, at_moment = entropy, step, reading.patch_attention[0]
        if entropy > trigger.threshold:
            break
    return Probe(at_moment, at_question, moment)


def _entropy(logits: np.ndarray) -> float:
    chances = chances_of(logits)
    return -float((chances * np.log(chances.clip(min=1e-30))).sum())
