"""A vision-language model, run in two halves: the vision tower, then the decoder from any context."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from PIL.Image import Image

from vera_retriever.errors import UsageError
from vera_retriever.model.prompts import Prompter
from vera_retriever.model.tokens import Context, Head, Segment, States

LAST_TOKEN = slice(-1, None)


@dataclass(frozen=True)
class Reading:
    """The result of one run of the decoder."""

    context: Context
    attention: np.ndarray
    """(readers, heads, tokens): float32 weights over every token of `context`."""
    logits: np.ndarray | None
    """For the next token; None if the run stopped early."""

    @property
    def patch_attention(self) -> np.ndarray:
        """(readers, heads, patches), in the order of the pages' boxes."""
        return self.attention[..., self.context.is_patch]


@dataclass
class DecoderPass:
    """What one run of the decoder should do, and what it saw."""

    context: Context
    depth: int | None
    """Stop at this many layers; None runs them all."""
    heads: Sequence[Head]
    readers: Sequence[slice]
    """Runs of the new tokens; the attention of each run is averaged."""
    masked: Sequence[Head]
    keys: list[States] = field(default_factory=list)
    values: list[States] = field(default_factory=list)
    attention: np.ndarray | None = None
    """(readers, heads, all tokens), once the heads are read."""
    _queries: dict[int, tuple[States, float]] = field(default_factory=dict)

    def note(
        self, layer: int, query: States, keys: States, values: States, scale: float | None = None
    ) -> None:
        """Takes a layer's new queries and all its keys and values: (1, heads, tokens, width), rotated."""
        self.keys.append(keys)
        self.values.append(values)
        if any(at == layer for at, _ in self.heads):
            rows = np.concatenate(self._reading_tokens()) - len(self.context)
            self._queries[layer] = query[0][:, rows.tolist()], scale or query.shape[-1] ** -0.5

    def read_heads(self, weigh: Callable[[States, States, float, np.ndarray], np.ndarray]) -> None:
        """`weigh` is the runtime's softmax of scaled queries on keys, without the keys that a mask names."""
        own, tokens = self._reading_tokens(), self.keys[0].shape[2]
        future = np.arange(tokens) > np.concatenate(own)[:, None]
        ends = np.cumsum([len(run) for run in own])[:-1]
        self.attention = np.empty((len(own), len(self.heads), tokens), np.float32)
        for layer, (queries, scale) in self._queries.items():
            places = [place for place, (at, _) in enumerate(self.heads) if at == layer]
            keys, heads = self.keys[layer][0], [self.heads[place][1] for place in places]
            shared = [head // (len(queries) // len(keys)) for head in heads]
            weights = weigh(queries[heads], keys[shared], scale, future)
            self.attention[:, places] = [run.mean(axis=1) for run in np.split(weights, ends, axis=1)]

    def _reading_tokens(self) -> list[np.ndarray]:
        new = np.arange(len(self.context), self.keys[0].shape[2])
        return [new[reader] for reader in self.readers]


class Sight(Protocol):
    """What is asked of a family from outside its model."""

    always_thinks: bool

    def image_size(self, width: float, height: float, resolution: int) -> tuple[int, int]: ...


class VisionLanguageModel(ABC):
    family: Sight

    def __init__(
        self,
        identity: str,
        prompter: Prompter,
        decoder: dict[str, Any],
        *,
        image_token: int,
        stops: list[Any],
    ) -> None:
        """`identity` names the weights and options, not the machine, for cache keys."""
        self.identity = identity
        self.prompter = prompter
        self.layers: int = decoder["num_hidden_layers"]
        self.heads_per_layer: int = decoder["num_attention_heads"]
        self.context_length: int = decoder["max_position_embeddings"]
        self.thinks = self.family.always_thinks or prompter.opens_thoughts
        self.stop_tokens = {token for ids in stops for token in (ids if isinstance(ids, list) else [ids])}
        self._image_token = image_token

    @property
    def all_heads(self) -> list[Head]:
        return [(layer, head) for layer in range(self.layers) for head in range(self.heads_per_layer)]

    @abstractmethod
    def encode(self, image: Image) -> Segment:
        """Run the vision tower on an RGB image of a size that `family.image_size` gave."""

    def read(
        self,
        segments: Sequence[Segment],
        context: Context | None = None,
        *,
        depth: int | None = None,
        heads: Sequence[Head] = (),
        readers: Sequence[slice] = (LAST_TOKEN,),
        masked: Sequence[Head] = (),
    ) -> Reading:
        """Run the decoder over `segments`, after `context`.

        Args:
            depth: stop at this many layers.
            heads: whose attention to return.
            readers: runs of the new tokens; each gets the average of its tokens' attention.
            masked: heads whose output is zeroed.
        """
        context = context or Context()
        ids = np.concatenate([segment.ids for segment in segments])
        position, positions = context.position, []
        for segment in segments:
            positions.append(segment.positions + position)
            position += segment.extent
        if position > self.context_length:
            raise UsageError(
                f"The prompt takes {position} tokens; the model's limit is {self.context_length}."
            )
        is_patch = np.concatenate([(s.ids == self._image_token) & bool(len(s.boxes)) for s in segments])
        run = DecoderPass(context, depth, heads, readers, masked)
        logits = self._decode(segments, ids, np.hstack(positions), is_patch, run)
        assert run.attention is not None
        is_patch = np.concatenate([context.is_patch, is_patch])
        return Reading(Context(tuple(run.keys), tuple(run.values), is_patch, position), run.attention, logits)

    def read_pages(
        self, pages: Sequence[Segment], depth: int | None = None, masked: Sequence[Head] = ()
    ) -> Context:
        """The start of a conversation about `pages`, from which any number of questions can resume."""
        return self.read([self.prompter.opening, *pages], depth=depth, masked=masked).context

    @abstractmethod
    def _decode(
        self,
        segments: Sequence[Segment],
        ids: np.ndarray,
        positions: np.ndarray,
        is_patch: np.ndarray,
        run: DecoderPass,
    ) -> np.ndarray | None:
        """Note each layer in `run`, have it read its heads, and return the logits if every layer ran."""


def depth_of(heads: Sequence[Head]) -> int:
    """How many layers must run for `heads` to be read."""
    return max(layer for layer, _ in heads) + 1
