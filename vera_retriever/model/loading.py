"""Loads each model once for the whole process."""

import shutil
import sys
import threading
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vera_retriever.model.checkpoint import Checkpoint, Report, hub_options
from vera_retriever.model.families import check_family

if TYPE_CHECKING:
    from vera_retriever.model.vlm import VisionLanguageModel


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


def shared[Loaded](key: str, load: Callable[[], Loaded]) -> Loaded:
    if key not in _loaded:
        with _lock:
            if key not in _loaded:
                _loaded[key] = load()
    return _loaded[key]


def is_processor(device: str | None, *, any_gpu: bool = False) -> bool:
    """Torch takes seconds to import, so it is asked only where it may find a GPU.

    Unless `device` names them, Apple's and Intel's count only with `any_gpu`.
    """
    if device is None:
        driver = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists()
        if not (driver or (any_gpu and (sys.platform == "darwin" or "xpu" in version("torch")))):
            return True
    elif device == "cpu":
        return True
    from vera_retriever.model.backend import Backend

    return Backend.choose(device).device.type == "cpu"


def load_model(
    name: str | Path,
    device: str | None = None,
    dtype: str = "auto",
    options: dict[str, Any] | None = None,
    report: Report | None = None,
) -> VisionLanguageModel:
    """The model from a hub name or folder. `options` go to `from_pretrained`, such as `device_map`."""
    from vera_retriever.model.int8 import smolvlm

    options = options or {}
    checkpoint = Checkpoint.find(name, options)
    check_family(checkpoint.name, checkpoint.model_type)
    settings = {key: repr(value) for key, value in sorted(options.items()) if key != "token"}
    # The number format as asked for, not as chosen, so that pages encoded on a GPU serve a CPU too.
    portable = {key: value for key, value in settings.items() if key not in _PLACEMENT}
    identity = f"{checkpoint.revision} {dtype} {portable}"

    if dtype == "auto" and options == hub_options(options) and is_processor(device, any_gpu=True):
        if (key := f"{identity} int8 {settings}") not in _loaded:
            checkpoint.fetch_small_files()
            checkpoint.fetch_weights(report)
        if smolvlm.is_convertible(checkpoint):
            return shared(key, lambda: smolvlm.Int8SmolVLM(checkpoint, identity, report))
    from vera_retriever.model.backend import Backend
    from vera_retriever.model.stock import StockModel

    backend = Backend.choose(device, dtype)
    return shared(
        f"{identity} {backend} {settings}",
        lambda: StockModel.load(checkpoint, backend, identity, options, report),
    )
