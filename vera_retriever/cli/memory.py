"""How the command's process manages memory. As a library, VERA leaves this to its host."""

import atexit
import ctypes
import gc
import os
import platform
import sys

_USUAL_THRESHOLDS = gc.get_threshold()
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def favour_a_quick_run() -> None:
    gc.set_threshold(100_000)  # Imports and reading make many objects and little garbage.
    atexit.register(_skip_the_last_collection)


def _skip_the_last_collection() -> None:
    # Torch brings Triton, which lists on the terminal every object of its own that is left.
    if "torch" not in sys.modules:
        gc.freeze()


def favour_a_long_run() -> None:
    """Keeps memory level in a command that runs until it is stopped. Call it before the heavy imports."""
    gc.set_threshold(*_USUAL_THRESHOLDS)
    # LanceDB's threads come and go, and Arrow's allocator and glibc's would keep freed memory for each.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
