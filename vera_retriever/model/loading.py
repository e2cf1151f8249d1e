"""Loads each model once for the whole process."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint, Report, hub_options, load_processor, load_weights

if TYPE_CHECKING:
    from vera_retriever.model.vlm import VisionLanguageModel

Loaded = TypeVar("Loaded")

_PLACEMENT = {
    "device_map",
    "max_memory",
    "offload_folder",
    "offload_buffers",
    "cache_dir",
    "local_files_only",
}
"""Loading options that say where weights are kept, and leave the model's output as it is."""

_loaded: dict[str, Any] = {}
_lock = threading.Lock()


def shared(key: str, load: Callable[[], Loaded]) -> Loaded:
    if key not in _loaded:
        with _lock:
            if key not in _loaded:
                _loaded[key] = load()
    return _loaded[key]


def load_model(
    name: str | Path,
    device: str | None = None,
    dtype: str = "auto",
    options: dict[str, Any] | None = None,
    report: Report | None = None,
) -> "VisionLanguageModel":
    """The model from a hub name or folder. `options` go to `from_pretrained`, such as `device_map`."""
    from vera_retriever.model.backend import Backend, model_lock, using_device
    from vera_retriever.model.families import family_of
    from vera_retriever.model.vlm import VisionLanguageModel

    options = options or {}
    checkpoint = Checkpoint.find(name, options)
    family_of(checkpoint.name, checkpoint.model_type)
    backend = Backend.choose(device, dtype)
    settings = {key: repr(value) for key, value in sorted(options.items()) if key != "token"}
    # The number format as asked for, not as chosen, so that pages encoded on a GPU serve a CPU too.
    portable = {key: value for key, value in settings.items() if key not in _PLACEMENT}
    identity = f"{checkpoint.revision} {dtype} {portable}"

    @using_device(model_lock())
    def load() -> VisionLanguageModel:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        if "variant" not in options and options.get("use_safetensors", True):
            checkpoint.fetch_weights(report)
        placement = {"dtype": backend.dtype, "device_map": backend.device}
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
        return VisionLanguageModel(model, processor, backend, identity)

    return shared(f"{identity} {backend} {settings}", load)
