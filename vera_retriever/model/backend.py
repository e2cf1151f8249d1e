"""Chooses the device, number format and attention kernel of a model that runs in torch."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

from vera_retriever.errors import ModelError

_log = logging.getLogger(__name__)
_MPS_LOCK = threading.RLock()

# On a CPU, oneDNN and torch each keep a compiled kernel for the last 1,024 shapes. Prompts come in every
# length, so that grows by about a gigabyte. Both read these limits at their first matrix product.
for _limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_limit, "192")

if torch.backends.mps.is_available():
    # Transformers would copy weights to the device from several threads; see `model_lock`.
    os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")


@dataclass(frozen=True)
class Backend:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str | None = None, dtype: str = "auto") -> Backend:
        """The fastest settings for this machine."""
        chosen = _device(device)
        if dtype != "auto":
            return cls(chosen, getattr(torch, dtype))
        if chosen.type != "cpu":
            narrow = chosen.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(chosen, torch.bfloat16 if narrow else torch.float16)
        # Without these instructions the narrow format is emulated, and far slower than float32.
        return cls(
            chosen, torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
        )


@contextmanager
def using_device(lock: AbstractContextManager[Any]) -> Iterator[None]:
    """Hold a `model_lock`, and explain a full GPU."""
    try:
        with lock:
            yield
    except torch.OutOfMemoryError as error:
        raise ModelError(
            "The GPU ran out of memory. Lower the resolution, shortlist or memory_cache_mb setting, "
            'load the model quantised through model_options, or set device to "cpu".'
        ) from error


def input_device(module: nn.Module) -> torch.device:
    """Where to put the inputs of `module`. Offloaded weights have no device, and fetch their inputs."""
    device = next(module.parameters()).device
    return torch.device("cpu") if device.type == "meta" else device


def model_lock() -> AbstractContextManager[Any]:
    """A lock for one model's work. On a Mac all share one: two threads on MPS crash the process."""
    return _MPS_LOCK if torch.backends.mps.is_available() else threading.Lock()


def _device(name: str | None) -> torch.device:
    if name is None:
        return _default_device()
    try:
        with model_lock():
            # A GPU older than torch's kernels is listed and gives memory, and fails only when it computes.
            return torch.ones(1, device=name).add(1).nonzero().device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"Device {name!r} cannot be used: {str(error).splitlines()[0]}") from error


@cache
def _default_device() -> torch.device:
    if accelerator := torch.accelerator.current_accelerator(check_available=True):
        try:
            return _device(accelerator.type)
        except ModelError as error:
            _log.warning("Running on the CPU. %s", error)
    return torch.device("cpu")


def attend(query: Tensor, key: Tensor, value: Tensor, scale: float, causal: bool) -> Tensor:
    """From (batch, heads, tokens, width) to (batch, tokens, heads, width). The queries come last."""
    batch, heads, new, width = query.shape
    if causal and new == 1:
        # The heads that share keys are taken as so many queries, which spares copying the keys for each.
        grouped = query.reshape(batch, key.shape[1], -1, width)
        return scaled_dot_product_attention(grouped, key, value, scale=scale).reshape(batch, 1, heads, width)
    if query.is_cpu and query.dtype == torch.bfloat16:
        return _attend_in_blocks(query * scale, key, value, causal).transpose(1, 2).contiguous()
    # Given as a rule rather than a tensor, the mask leaves a GPU its flash kernel.
    mask = causal_lower_right(new, key.shape[2]) if causal else None
    output = scaled_dot_product_attention(query, key, value, attn_mask=mask, scale=scale, enable_gqa=True)
    return output.transpose(1, 2).contiguous()


def _attend_in_blocks(query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
    """SDPA's CPU kernel gains nothing from bfloat16 instructions, but plain matrix products do.

    A block of queries at a time keeps the scores in the processor's cache.
    """
    batch, heads, new, width = query.shape
    group, earlier = heads // key.shape[1], key.shape[2] - new
    block = 128 if causal else 1024
    future = query.new_full((block, block), -torch.inf).triu_(1) if causal else None
    output = query.new_empty(query.shape)
    for item, shared, start in product(range(batch), range(key.shape[1]), range(0, new, block)):
        size = min(block, new - start)
        place = item, slice(shared * group, (shared + 1) * group), slice(start, start + size)
        visible = item, shared, slice(earlier + start + size if causal else None)
        scores = query[place].reshape(-1, width) @ key[visible].T
        if future is not None:
            scores.view(group, size, -1)[..., -size:].add_(future[:size, :size])
        output[place] = (scores.softmax(dim=-1) @ value[visible]).view(group, size, width)
    return output
