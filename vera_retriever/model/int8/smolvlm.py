"""SmolVLM in 8 bits, without torch and transformers, which take longer to import than this takes to load."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from PIL.Image import Image

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint, Report
from vera_retriever.model.int8 import llama, siglip
from vera_retriever.model.int8.runtime import open_graph, thread_count
from vera_retriever.model.int8.tiles import Tiles
from vera_retriever.model.int8.weights import Weights, read_tokenizer
from vera_retriever.model.prompts import Prompter
from vera_retriever.model.tokens import Segment
from vera_retriever.model.vlm import DecoderPass, VisionLanguageModel

MOST_THREADS = 16
"""Each layer has threads of its own, and more than these would wait on memory."""


def is_convertible(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    return (
        checkpoint.model_type == "idefics3"
        and "image_token_id" in config
        and not config.get("quantization_config")
        and llama.is_convertible(config.get("text_config") or {})
        and siglip.is_convertible(config.get("vision_config") or {})
        and (checkpoint.folder / "tokenizer.json").is_file()
    )


class Int8SmolVLM(VisionLanguageModel):
    def __init__(self, checkpoint: Checkpoint, identity: str, report: Report | None) -> None:
        config, tokenizer = checkpoint.config, read_tokenizer(checkpoint)
        self._revision = f"{checkpoint.revision} {checkpoint.weights}"
        self._sessions: dict[str, Any] = {}
        self._lock = threading.Lock()
        weights = Weights(checkpoint, report)
        self._decoder = llama.Int8Llama(config["text_config"], weights, self._open)
        self._decoder.embed(np.zeros(1, np.int64))  # Damaged weights are refused now, not at a question.
        weights.report = None  # The model outlives its first caller, and must not keep it alive.
        self.family = self._tiles = Tiles(
            checkpoint,
            tokenizer,
            lambda: self._open("vision", lambda: siglip.convert(weights, config["vision_config"])),
        )
        named = _named_tokens(checkpoint)
        stops = (checkpoint.read("generation_config.json") or config["text_config"]).get("eos_token_id")
        super().__init__(
            identity,
            Prompter(tokenizer, _chat_template(checkpoint, named), Tiles.placeholder, plain_turns=False),
            config["text_config"],
            image_token=config["image_token_id"],
            stops=[stops, tokenizer.token_to_id(named.get("eos_token", ""))],
        )

    def encode(self, image: Image) -> Segment:
        with self._lock:
            return self._tiles.encode(image)

    def _decode(
        self,
        segments: Sequence[Segment],
        ids: np.ndarray,
        positions: np.ndarray,
        is_patch: np.ndarray,
        run: DecoderPass,
    ) -> np.ndarray | None:
        past = list(zip(run.context.keys, run.context.values, strict=True))
        with self._lock:
            embeddings = self._decoder.embed(ids)
            if images := [segment.features[0] for segment in segments if len(segment.boxes)]:
                embeddings[is_patch] = np.concatenate(images, dtype=np.float32)
            logits = self._decoder.run(embeddings, positions[0], past, run.depth, run.masked, run.note)
            run.read_heads(self._decoder.weigh)
        return logits

    def _open(self, part: str, convert: Callable[[], bytes]) -> Any:
        if part not in self._sessions:
            threads = min(thread_count(), MOST_THREADS)
            self._sessions[part] = open_graph(self._revision, part, convert, threads)
        return self._sessions[part]


def _named_tokens(checkpoint: Checkpoint) -> dict[str, str]:
    """Such as `eos_token`. A chat template may use them."""
    settings = checkpoint.read("special_tokens_map.json") | checkpoint.read("tokenizer_config.json")
    named = {name: token for name, token in settings.items() if name.endswith("_token")}
    return {
        name: token["content"] if isinstance(token, dict) else token for name, token in named.items() if token
    }


def _chat_template(checkpoint: Checkpoint, named: dict[str, str]) -> Callable[[list[dict[str, Any]]], str]:
    path = checkpoint.folder / "chat_template.jinja"
    older = checkpoint.read("processor_config.json") | checkpoint.read("chat_template.json")
    source = path.read_text("utf-8") if path.is_file() else older.get("chat_template")
    if not source:
        raise ModelError(f"Model {checkpoint.name!r} has no chat template.")
    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    try:
        template = jinja.from_string(source)
    except TemplateError as error:
        raise ModelError(f"Model {checkpoint.name!r} has a damaged chat template: {error}") from error
    return lambda chat: template.render(messages=chat, add_generation_prompt=True, **named)
