"""Seconds on the wall or, where other work shares the machine, of the processor."""

import os
import time
from collections.abc import Callable

CPU_TIME = "VERA_BENCHMARK_CPU_TIME"


def now() -> float:
    if not os.environ.get(CPU_TIME):
        return time.perf_counter()
    return time.process_time() + os.times().children_user + os.times().children_system


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = now()
    work(*arguments)
    return now() - start
