"""Running a function over many tasks, here or on a Ray cluster."""

import logging
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol
from urllib.parse import urlsplit

from vera_retriever.errors import UsageError, VERAError

RETRIES = 5  # of a task whose worker or node died
VISION_CPUS = 4  # a worker for every core would hold too many copies of the vision model


class Spread(Protocol):
    def __call__(
        self, work: Callable[[Any], Any], tasks: Iterable[Any], vision: bool = False
    ) -> Iterator[Any]:
        """Like `map`: lazy, and in order. `vision` asks for a GPU or several cores for each task."""


@contextmanager
def workers(address: str | None) -> Iterator[Spread]:
    """The running cluster at `address`, or this process if it is None."""
    if address is None:
        yield lambda work, tasks, vision=False: map(work, tasks)
        return
    try:
        import ray
    except ImportError:
        raise UsageError("Ray is not installed. Install VERA with its ray extra.") from None
    ours = not ray.is_initialized()
    if ours:
        _check_address(address)
        try:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise VERAError(f"Cannot join the Ray cluster at {address}: {_last_line(error)}") from error
    try:
        yield _on_cluster
    finally:
        if ours:
            ray.shutdown()


def _check_address(address: str) -> None:
    """Ray itself retries a dead address for minutes, and takes some words as a request for a new cluster."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except TypeError, ValueError:
        host = port = None
    if not host or not port:
        raise UsageError(f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}.")
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError as error:
        raise VERAError(f"No Ray cluster answers at {address}: {error}.") from None


def _on_cluster(work: Callable[[Any], Any], tasks: Iterable[Any], vision: bool = False) -> Iterator[Any]:
    import ray

    needs = {"num_cpus": 1}
    if vision and ray.cluster_resources().get("GPU"):
        needs["num_gpus"] = 1
    elif vision:
        largest = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
        needs["num_cpus"] = max(1, min(VISION_CPUS, int(largest)))
    # max_calls=0 keeps a GPU worker, and so its loaded model, between tasks.
    remote = ray.remote(max_retries=RETRIES, max_calls=0, **needs)(_call)  # type: ignore[call-overload]
    running: deque[Any] = deque()
    try:
        for task in tasks:
            running.append(remote.remote(work, task))
            # Enough ahead to keep the workers busy behind a slow task, without loading every file at once.
            while len(running) > 4 * ray.cluster_resources().get("CPU", 1):
                yield ray.get(running.popleft())
        while running:
            yield ray.get(running.popleft())
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise VERAError(f"A Ray worker failed: {_last_line(cause)}") from error
    finally:
        for reference in running:
            ray.cancel(reference)


def _call(work: Callable[[Any], Any], task: Any) -> Any:
    return work(task)


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2]
