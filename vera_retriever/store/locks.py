"""One writer at a time, and a note from each reader so that writers leave its version on disk.

Readers never wait. A lock whose holder dies is freed: at once on a disk, after `LEASE_SECONDS` in a bucket.
"""

import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

from vera_retriever.errors import StoreError
from vera_retriever.store.folder import Folder

LEASE_SECONDS = 30.0

Confirm = Callable[[], None]
"""Raises if the lock has been lost."""


class Locks:
    def __init__(self, folder: Folder) -> None:
        self._kind = _DiskLocks(folder.path) if folder.path else _BucketLocks(folder)

    @contextmanager
    def writer(self, timeout: float = math.inf) -> Iterator[Confirm]:
        """Raises `TimeoutError` if another writer outlasts `timeout` seconds."""
        with self._kind.hold("locks/writer", timeout) as confirm:
            yield confirm

    @contextmanager
    def reader(self, version: int) -> Iterator[None]:
        """Keep `version` and those after it."""
        name = f"locks/readers/{version}-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            # Reading must work without write access and on a full disk.
            with suppress(OSError, BaseError):
                stack.enter_context(self._kind.note(name))
            yield

    def oldest_read(self, latest: int, patience: float = 0.0) -> int:
        """The oldest version in use, after waiting up to `patience` seconds for that to be `latest`."""
        deadline = time.monotonic() + patience
        while True:
            versions = (name.partition("-")[0] for name in self._kind.live_notes("locks/readers"))
            oldest = min([latest, *(int(version) for version in versions if version.isdecimal())])
            if oldest == latest or time.monotonic() >= deadline:
                return oldest
            time.sleep(0.05)


class _DiskLocks:
    def __init__(self, root: Path) -> None:
        self._root = root

    @contextmanager
    def hold(self, name: str, timeout: float) -> Iterator[Confirm]:
        with FileLock(self._root / name, timeout=timeout, mode=0o600):
            yield lambda: None

    @contextmanager
    def note(self, name: str) -> Iterator[None]:
        try:
            with FileLock(self._root / name, mode=0o600, thread_local=False):
                yield
        finally:
            with suppress(OSError):
                (self._root / name).unlink()

    def live_notes(self, prefix: str) -> Iterator[str]:
        for file in (self._root / prefix).glob("*"):
            try:
                with FileLock(file, timeout=0, mode=0o600), suppress(OSError):
                    file.unlink()
            except TimeoutError:
                yield file.name


class _BucketLocks:
    """Leases: objects that their holders keep rewriting, with conditional writes."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._objects = folder.objects

    @contextmanager
    def hold(self, name: str, timeout: float) -> Iterator[Confirm]:
        deadline = time.monotonic() + timeout
        while (tag := self._take(name)) is None:
            if time.monotonic() >= deadline:
                raise TimeoutError(name)
            time.sleep(0.25)
        renewing, released = threading.Lock(), threading.Event()

        def renew() -> None:
            nonlocal tag
            with renewing:
                try:
                    tag = self._put(name, {"e_tag": tag})
                except PreconditionError, FileNotFoundError:
                    raise StoreError(f"Another writer took over {self._folder.name}: try again.") from None

        def keep_alive() -> None:
            while not released.wait(LEASE_SECONDS / 6):
                with suppress(StoreError, OSError, BaseError):
                    renew()

        heartbeat = threading.Thread(target=keep_alive, daemon=True)
        heartbeat.start()
        try:
            yield renew
        finally:
            released.set()
            heartbeat.join()
            with suppress(OSError, BaseError):
                if self._objects.head(name)["e_tag"] == tag:
                    self._folder.remove(name)

    @contextmanager
    def note(self, name: str) -> Iterator[None]:
        with self.hold(name, timeout=0):
            yield

    def live_notes(self, prefix: str) -> Iterator[str]:
        notes = self._objects.list(prefix).collect()
        now = self._now() if notes else datetime.min
        for note in notes:
            if (now - note["last_modified"]).total_seconds() > LEASE_SECONDS:
                self._folder.remove(note["path"])
            else:
                yield note["path"].rpartition("/")[2]

    def _take(self, name: str) -> str | None:
        with suppress(AlreadyExistsError, PreconditionError):
            return self._put(name, "create")
        with suppress(FileNotFoundError, PreconditionError):
            lease = self._objects.head(name)
            if (self._now() - lease["last_modified"]).total_seconds() > LEASE_SECONDS:
                return self._put(name, {"e_tag": lease["e_tag"]})
        return None

    def _put(self, name: str, mode: Any) -> str | None:
        return self._objects.put(name, uuid.uuid4().bytes, mode=mode)["e_tag"]

    def _now(self) -> datetime:
        """By the server's clock, since the machines' own may disagree."""
        self._put("locks/clock", "overwrite")
        return self._objects.head("locks/clock")["last_modified"]
