"""Turning a model's states, so that 8 bits hold them well.

A few channels of a transformer's states are far larger than the rest, and would take all of the 8 bits.
A rotation spreads them over every channel, and is folded into the weights on either side, so it changes no
result and costs nothing (QuaRot, arXiv 2404.00456).
"""

import hashlib
import math
from functools import cache

import numpy as np

from vera_retriever.model.int8.graph import Graph, Value

_BLOCK = 32


@cache
def rotation(width: int) -> np.ndarray:
    """A cosine transform with scrambled signs. It is the same on every machine, as kept graphs must agree."""
    places = np.arange(width)
    cosines = np.cos(np.pi / width * np.outer(places + 0.5, places + 0.5)) * math.sqrt(2 / width)
    signs = np.frombuffer(hashlib.shake_128(b"signs").digest(width), np.uint8) % 2 * 2.0 - 1
    return (signs[:, None] * cosines).astype(np.float32)


def turned(array: np.ndarray, block: int | None = None) -> np.ndarray:
    """With its last axis rotated, whole or each `block` by itself."""
    block = block or array.shape[-1]
    return (array.reshape(-1, block) @ rotation(block)).reshape(array.shape)


def normalise(graph: Graph, states: str, width: int, epsilon: float) -> str:
    """To a mean square of 1, which a rotation leaves as it is. A norm's own gains go into the next layer."""
    return graph.op("SimplifiedLayerNormalization", states, np.ones(width, np.float32), epsilon=epsilon)


def turning_linear(graph: Graph, tokens: str, weight: np.ndarray, bias: Value = "") -> str:
    """A layer after an activation, through which no rotation passes: so its input is turned as it comes."""
    inputs = weight.shape[1]
    block = math.gcd(inputs, _BLOCK)
    blocks = graph.op("MatMul", graph.op("Reshape", tokens, np.array([-1, block])), rotation(block))
    tokens = graph.op("Reshape", blocks, np.array([1, -1, inputs]))
    return graph.uneven_linear(tokens, turned(weight, block), bias)
