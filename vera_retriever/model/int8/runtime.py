"""The only user of ONNX Runtime: graphs are converted once, kept on disk, and run without spinning."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

FORMAT = 2
"""Raised whenever a conversion changes, so that older files go unused."""

# Read when the runtime is first imported. Without it, the runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def thread_count() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(asked) or cores, cores) if asked.isdecimal() else cores


def open_graph(revision: str, part: str, convert: Callable[[], bytes], threads: int) -> Any:
    """A session for one `part` of a checkpoint. `convert` is called unless a sound copy was kept."""
    from vera_retriever.settings import cache_folder

    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graphs are written as they should run; the runtime's own fusion of sums and norms is far slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # It would keep a plan for each length of input.
    folder = cache_folder() / "models" / hashlib.sha256(f"{FORMAT} {revision}".encode()).hexdigest()[:16]
    graph = _kept(folder, part) or _keep(folder, part, convert())
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@cache
def _runtime() -> Any:
    """With one pool of memory for all sessions, since a pool for each would keep its largest results."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    pool = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", pool, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
    return onnxruntime


def _file_name(part: str, graph: bytes) -> str:
    return f"{part}.{zlib.crc32(graph):08x}.onnx"


def _kept(folder: Path, part: str) -> Path | None:
    with suppress(OSError):
        for path in folder.glob(f"{part}.*.onnx"):
            if path.name == _file_name(part, path.read_bytes()):
                return path
    return None


def _keep(folder: Path, part: str, graph: bytes) -> Path | bytes:
    """Where `graph` now is; or itself, since a full or read-only disk should cost only time."""
    try:
        for each in (folder.parents[1], folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            path = Path(scratch, _file_name(part, graph))
            path.write_bytes(graph)
            return path.replace(folder / path.name)
    except OSError:
        return graph
