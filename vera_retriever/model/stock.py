"""A vision-language model as transformers runs it: on a GPU, in a named number format, or unconverted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from tokenizers import Tokenizer
from transformers import AutoModelForImageTextToText, AutoProcessor

from vera_retriever.errors import ModelError
from vera_retriever.model.attention import IMPLEMENTATION, passing, weigh
from vera_retriever.model.backend import Backend, input_device, model_lock, using_device
from vera_retriever.model.checkpoint import Checkpoint, Report, hub_options, load_processor, load_weights
from vera_retriever.model.families import family_of
from vera_retriever.model.families.base import Family
from vera_retriever.model.prompts import Prompter
from vera_retriever.model.tokens import Segment
from vera_retriever.model.vlm import DecoderPass, VisionLanguageModel


class StockModel(VisionLanguageModel):
    family: Family

    def __init__(self, model: Any, processor: Any, identity: str) -> None:
        """Takes over `model`."""
        self.family = family_of(model.config.model_type)(model.eval(), processor)
        # A copy, since the processor sets its own to pad and truncate.
        tokenizer = Tokenizer.from_str(processor.tokenizer.backend_tokenizer.to_str())
        render = partial(processor.apply_chat_template, add_generation_prompt=True, tokenize=False)
        super().__init__(
            identity,
            Prompter(tokenizer, render, self.family.placeholder, self.family.plain_turns),
            model.config.get_text_config().to_dict(),
            image_token=model.config.image_token_id,
            stops=[model.generation_config.eos_token_id, processor.tokenizer.eos_token_id],
        )
        self._model = model
        self._lock = model_lock()
        model.set_attn_implementation(IMPLEMENTATION)

    @classmethod
    def load(
        cls,
        checkpoint: Checkpoint,
        backend: Backend,
        identity: str,
        options: dict[str, Any],
        report: Report | None,
    ) -> StockModel:
        if "variant" not in options and options.get("use_safetensors", True):
            checkpoint.fetch_weights(report)
        placement = {"dtype": backend.dtype, "device_map": backend.device}
        with using_device(model_lock()):
            model = load_weights(
                AutoModelForImageTextToText.from_pretrained, checkpoint.name, **placement | options
            )
        processor = load_processor(
            AutoProcessor.from_pretrained,
            checkpoint.name,
            trust_remote_code=options.get("trust_remote_code", False),
            **hub_options(options),
        )
        if not getattr(processor, "chat_template", None):
            raise ModelError(f"Model {checkpoint.name!r} has no chat template.")
        return cls(model, processor, identity)

    def encode(self, image: Image) -> Segment:
        with self._running():
            page = self.family.encode(image)
        counts = int((page.ids == self._image_token).sum()), page.features.shape[1]
        if any(count != len(page.boxes) for count in counts):
            raise ModelError(
                f"The processor made {counts[0]} image tokens and the vision tower {counts[1]}, "
                f"but the image's grid has {len(page.boxes)} cells."
            )
        return page

    def _decode(
        self,
        segments: Sequence[Segment],
        ids: np.ndarray,
        positions: np.ndarray,
        is_patch: np.ndarray,
        run: DecoderPass,
    ) -> np.ndarray | None:
        logits = None
        with self._running():
            with passing(run):
                inputs = self._decoder_inputs(segments, ids, positions, is_patch)
                hidden = self.family.decoder(**inputs, use_cache=False).last_hidden_state
                logits = self._model.lm_head(hidden[0, -1]).float().cpu().numpy()
            run.read_heads(weigh)
        return logits

    def _decoder_inputs(
        self, segments: Sequence[Segment], ids: np.ndarray, positions: np.ndarray, is_patch: np.ndarray
    ) -> dict[str, Any]:
        embed = self._model.get_input_embeddings()
        embeddings = embed(torch.tensor(ids, device=input_device(embed)))
        on_device = partial(torch.tensor, device=embeddings.device)
        patches, deeper = on_device(is_patch), None
        if images := [segment.features for segment in segments if len(segment.boxes)]:
            features = on_device(np.concatenate(images, axis=1, dtype=np.float32)).to(embeddings)
            embeddings[patches], deeper = features[0], features[1:]
        inputs = self.family.decoder_inputs(on_device(positions), patches, deeper)
        return inputs | {"inputs_embeds": embeddings[None]}

    @contextmanager
    def _running(self) -> Iterator[None]:
        # One run at a time: each already uses every core, and memory stays that of one run.
        # What callers compute with is moved to the CPU in here, so the device is only used under the lock.
        with using_device(self._lock), torch.inference_mode():
            yield
