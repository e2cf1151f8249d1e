"""Where the heads look as each word of an answer is written."""

import re
from collections.abc import Sequence

import numpy as np

from vera_retriever.model.tokens import Head
from vera_retriever.model.vlm import VisionLanguageModel, depth_of


def word_sources(
    model: VisionLanguageModel, heads: Sequence[Head], question: str, texts: Sequence[str], answer: str
) -> list[tuple[str, np.ndarray]]:
    """Each word of `answer`, with the share of the heads' attention that each of `texts` gets for it.

    The model reads the answer as if it were its own.
    """
    prompt = model.prompter.question(question, texts, after_pages=False)
    words = re.findall(r"\S+", answer)
    written = [model.prompter.quoted(f" {word}") for word in words]
    # A head looks at what is to be copied from the token before the copy.
    ends = len(prompt.segment) - 1 + np.cumsum([len(segment) for segment in written])
    readers = [slice(end - len(segment), end) for segment, end in zip(written, ends.tolist(), strict=True)]
    seen = model.read([prompt.segment, *written], depth=depth_of(heads), heads=heads, readers=readers)
    attention = seen.attention.mean(axis=1)
    shares = np.stack([attention[:, tokens].sum(axis=-1) for tokens in prompt.passages], axis=-1)
    return list(zip(words, shares / (shares.sum(axis=-1, keepdims=True) + 1e-12), strict=True))
