"""Blocking work for async clients: a few threads, a bounded queue, progress, and stopping."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from vera_retriever.errors import VERAError

Event = tuple[str, Any]

_current: ContextVar[Job | None] = ContextVar("job", default=None)


class BusyError(VERAError):
    """The queue is full."""


class Abandoned(BaseException):
    """Nobody waits for this work. Not an `Exception`, so that no handler takes it for a bad file."""


def report_progress(stage: str, done: int, total: int) -> None:
    """The `progress` of a served index. It tells the client whose work this is, or ends that work."""
    if job := _current.get():
        job.tell("progress", {"stage": stage, "done": done, "total": total})


class Job:
    """One client's work. Made on the event loop, and handed to the thread that does it."""

    def __init__(self, start: Callable[[Job], Future[Any]]) -> None:
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        # Not a method: through the future's callback it would make a cycle, which keeps the result alive.
        self._put = put = partial(_put, asyncio.get_running_loop(), self._events)
        self._abandoned = threading.Event()
        self._stop: Callable[[], None] = lambda: None
        self._future = start(self)
        self._future.add_done_callback(lambda _: put(None))

    def tell(self, name: str, data: Any) -> None:
        if self._abandoned.is_set():
            raise Abandoned
        self._put((name, data))

    def stops_by(self, stop: Callable[[], None]) -> None:
        """For work that reports no progress while it waits. `stop` is called from the event loop."""
        self._stop = stop
        if self._abandoned.is_set():
            raise Abandoned

    def abandon(self) -> None:
        self._abandoned.set()
        if not self._future.cancel() and not self._future.done():
            self._stop()
        self._put(None)

    async def events(self) -> AsyncIterator[Event]:
        """What the work tells, and last its "result". Raises what the work raises."""
        try:
            while event := await self._events.get():
                yield event
            if self._abandoned.is_set():
                raise VERAError("The work was stopped.")
            yield "result", self._future.result()
        finally:
            self.abandon()

    async def result(self) -> Any:
        return [data async for name, data in self.events() if name == "result"][0]  # noqa: RUF015


def _put(loop: asyncio.AbstractEventLoop, events: asyncio.Queue[Event | None], event: Event | None) -> None:
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(events.put_nowait, event)


class Lane:
    """Work of one kind, in the order of its arrival."""

    def __init__(self, name: str, threads: int, waiting: int) -> None:
        self._name = name
        self._threads = ThreadPoolExecutor(threads, f"vera-{name}")
        self._working, self._room = threads, threads + waiting
        self._futures: set[Future[Any]] = set()

    def __len__(self) -> int:
        return sum(not future.done() for future in self._futures)

    def start(self, work: Callable[[Job], Any]) -> Job:
        """Called on the event loop only."""
        if (ahead := len(self)) >= self._room:
            raise BusyError(f"The server is busy: its queue for {self._name} is full. Try again shortly.")

        def submit(job: Job) -> Future[Any]:
            if ahead >= self._working:
                job.tell("progress", {"stage": "Waiting in line", "done": 0, "total": 0})
            future = self._threads.submit(_run, work, job)
            self._futures = {future, *(each for each in self._futures if not each.done())}
            return future

        return Job(submit)


class Lanes:
    """Kinds of work never wait for each other's threads, so searches go on during an upload."""

    def __init__(self, waiting: int) -> None:
        self.searches = Lane("searches", 2, waiting)
        self.answers = Lane("answers", 2, waiting)
        self.changes = Lane("changes", 1, waiting)
        self.pages = Lane("pages", 2, waiting)


def _run(work: Callable[[Job], Any], job: Job) -> Any:
    token = _current.set(job)
    try:
        return work(job)
    finally:
        _current.reset(token)
