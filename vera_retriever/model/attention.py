"""The attention function that a stock model is loaded with: SDPA, with the chosen heads read beside it.

It also holds the keys and values, so nothing depends on transformers' cache classes or their keywords.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from vera_retriever.model.backend import attend
from vera_retriever.model.vlm import DecoderPass

IMPLEMENTATION = "vera"


class _DeepEnough(Exception):
    """Leaves the decoder once the last wanted layer has been read."""


_current: ContextVar[DecoderPass | None] = ContextVar("decoder_pass", default=None)


@contextmanager
def passing(run: DecoderPass) -> Iterator[None]:
    token = _current.set(run)
    try:
        with suppress(_DeepEnough):
            yield
    finally:
        _current.reset(token)


def weigh(queries: Tensor, keys: Tensor, scale: float, future: np.ndarray) -> np.ndarray:
    scores = (queries.float() * scale) @ keys.float().mT
    scores.masked_fill_(torch.from_numpy(future).to(scores.device), -torch.inf)
    return scores.softmax(dim=-1).cpu().numpy()


def _attend_in(
    run: DecoderPass, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float
) -> Tensor:
    """Takes rotated (1, heads, new tokens, width) tensors; returns (1, new tokens, heads, width)."""
    if len(run.context):
        key = torch.cat([run.context.keys[layer], key], dim=2)
        value = torch.cat([run.context.values[layer], value], dim=2)
    run.note(layer, query, key, value, scale)
    if layer + 1 == run.depth:
        raise _DeepEnough
    output = attend(query, key, value, scale, causal=True)
    if silenced := [head for at, head in run.masked if at == layer]:
        output[:, :, silenced] = 0
    return output


def _attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, None]:
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    if (decoder_pass := _current.get()) is not None:
        layer: Any = module.layer_idx
        return _attend_in(decoder_pass, layer, query, key, value, scale), None
    if attention_mask is None and not module.is_causal:
        return attend(query, key, value, scale, causal=False), None
    return sdpa_attention_forward(module, query, key, value, attention_mask, **options)


# No mask builder is registered under this name: the decoder's mask is made above, and images need none.
AttentionInterface.register(IMPLEMENTATION, _attention)
