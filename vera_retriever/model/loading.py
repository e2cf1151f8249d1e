"""Loads each model once for the whole process."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vera_retriever.model.checkpoint import Checkpoint, Report, hub_options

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
    from vera_retriever.model.backend import Backend
    from vera_retriever.model.families import family_of
    from vera_retriever.model.int8 import smolvlm

    options = options or {}
    checkpoint = Checkpoint.find(name, options)
    family_of(checkpoint.name, checkpoint.model_type)
    backend = Backend.choose(device, dtype)
    settings = {key: repr(value) for key, value in sorted(options.items()) if key != "token"}
    # The number format as asked for, not as chosen, so that pages encoded on a GPU serve a CPU too.
    portable = {key: value for key, value in settings.items() if key not in _PLACEMENT}
    identity = f"{checkpoint.revision} {dtype} {portable}"

    if dtype == "auto" and options == hub_options(options) and backend.device.type == "cpu":
        if (key := f"{identity} int8 {settings}") not in _loaded:
            checkpoint.fetch_small_files()
            checkpoint.fetch_weights(report)
        if smolvlm.is_convertible(checkpoint):
            return shared(key, lambda: smolvlm.Int8SmolVLM(checkpoint, identity, report))
    from vera_retriever.model.stock import StockModel

    return shared(
        f"{identity} {backend} {settings}",
        lambda: StockModel.load(checkpoint, backend, identity, options, report),
    )
