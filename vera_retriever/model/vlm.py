"""A stock vision-language model, run in two halves: the vision tower, then the decoder from any context."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor

from vera_retriever.errors import ModelError, UsageError
from vera_retriever.model.attention import IMPLEMENTATION, DecoderPass
from vera_retriever.model.backend import Backend, input_device, model_lock, using_device
from vera_retriever.model.families import family_of
from vera_retriever.model.prompts import Prompter
from vera_retriever.model.tokens import Context, Head, Segment

LAST_TOKEN = slice(-1, None)


@dataclass(frozen=True)
class Reading:
    """The result of one run of the decoder."""

    context: Context
    attention: Tensor
    """(readers, heads, tokens): float32 weights over every token of `context`."""
    logits: Tensor | None
    """For the next token; None if the run stopped early."""

    @property
    def patch_attention(self) -> Tensor:
        """(readers, heads, patches), in the order of the pages' boxes."""
        return self.attention[..., self.context.is_patch]


class VisionLanguageModel:
    def __init__(self, model: Any, processor: Any, backend: Backend, identity: str) -> None:
        """Takes over `model`. `identity` names its weights and options, not the machine, for cache keys."""
        self.identity = identity
        self.family = family_of(identity, model.config.model_type)(model.eval(), processor)
        self.prompter = Prompter(processor, self.family.placeholder, self.family.plain_turns)
        text = model.config.get_text_config()
        self.layers: int = text.num_hidden_layers
        self.heads_per_layer: int = text.num_attention_heads
        self.context_length: int = text.max_position_embeddings
        self.thinks = self.family.always_thinks or self.prompter.opens_thoughts
        stops = model.generation_config.eos_token_id
        self.stop_tokens = {
            *(stops if isinstance(stops, list) else [stops]),
            processor.tokenizer.eos_token_id,
        }
        self._model = model
        self._lock = model_lock()
        model.set_attn_implementation(IMPLEMENTATION)
        # A quantised model's layers may look like plain ones, but only its quantiser can read their weights.
        if getattr(model, "hf_quantizer", None) is None and model.dtype == backend.dtype:
            backend.speed_up(self.family.vision_blocks)

    @property
    def all_heads(self) -> list[Head]:
        return [(layer, head) for layer in range(self.layers) for head in range(self.heads_per_layer)]

    def encode(self, image: Image) -> Segment:
        """Run the vision tower on an RGB image of a size that `family.image_size` gave."""
        with self._running():
            page = self.family.encode(image)
            page = replace(page, features=page.features.cpu())
        counts = int((page.ids == self._model.config.image_token_id).sum()), page.features.shape[1]
        if any(count != len(page.boxes) for count in counts):
            raise ModelError(
                f"The processor made {counts[0]} image tokens and the vision tower {counts[1]}, "
                f"but the image's grid has {len(page.boxes)} cells."
            )
        return page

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
        ids = torch.cat([segment.ids for segment in segments])
        position, positions = context.position, []
        for segment in segments:
            positions.append(segment.positions + position)
            position += segment.extent
        if position > self.context_length:
            raise UsageError(
                f"The prompt takes {position} tokens; the model's limit is {self.context_length}."
            )
        is_patch = torch.cat(
            [(s.ids == self._model.config.image_token_id) & bool(len(s.boxes)) for s in segments]
        )
        decoder_pass = DecoderPass(context, depth, heads, readers, masked)
        logits = None
        with self._running():
            with decoder_pass.running():
                inputs = self._decoder_inputs(segments, ids, torch.cat(positions, dim=1), is_patch)
                hidden = self.family.decoder(**inputs, use_cache=False).last_hidden_state
                logits = self._model.lm_head(hidden[0, -1]).float().cpu()
            seen = [decoder_pass.seen[head].cpu() for head in heads]
        is_patch = torch.cat([context.is_patch, is_patch])
        return Reading(
            Context(tuple(decoder_pass.keys), tuple(decoder_pass.values), is_patch, position),
            torch.stack(seen, dim=1) if seen else torch.empty(len(readers), 0, len(is_patch)),
            logits,
        )

    def read_pages(
        self, pages: Sequence[Segment], depth: int | None = None, masked: Sequence[Head] = ()
    ) -> Context:
        """The start of a conversation about `pages`, from which any number of questions can resume."""
        return self.read([self.prompter.opening, *pages], depth=depth, masked=masked).context

    def _decoder_inputs(
        self, segments: Sequence[Segment], ids: Tensor, positions: Tensor, is_patch: Tensor
    ) -> dict[str, Any]:
        embed = self._model.get_input_embeddings()
        embeddings = embed(ids.to(input_device(embed)))
        is_patch, deeper = is_patch.to(embeddings.device), None
        if images := [segment.features.to(embeddings) for segment in segments if len(segment.boxes)]:
            features = torch.cat(images, dim=1)
            embeddings[is_patch], deeper = features[0], features[1:]
        inputs = self.family.decoder_inputs(positions.to(embeddings.device), is_patch, deeper)
        return inputs | {"inputs_embeds": embeddings[None]}

    @contextmanager
    def _running(self) -> Iterator[None]:
        # One run at a time: each already uses every core, and memory stays that of one run.
        # What callers compute with is moved to the CPU in here, so the device is only used under the lock.
        with using_device(self._lock), torch.inference_mode():
            yield


def depth_of(heads: Sequence[Head]) -> int:
    """How many layers must run for `heads` to be read."""
    return max(layer for layer, _ in heads) + 1
