"""Syncing again whenever a folder changes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import watchfiles

from vera_retriever.documents import Source
from vera_retriever.documents.folders import contents
from vera_retriever.documents.formats.registry import SUFFIXES
from vera_retriever.errors import DocumentError, VERAError
from vera_retriever.indexing.syncing import Changes

QUIET_MS = 500  # A file that is being copied is left alone until it has been still for this long.
LONGEST_WAIT_MS = 30_000
RESCAN_SECONDS = 30.0  # Network shares send no events, nor does a folder that was replaced whole.

Stamps = dict[Path, tuple[int, ...]]
Sync = Callable[[Callable[[Source], bool]], Changes]
"""Takes a test for the sources that are as they were at the last sync."""


def watch_paths(paths: Sequence[str | Path], sync: Sync, stop: threading.Event | None) -> Iterator[Changes]:
    """What the first sync changed, even if nothing, and then each later change. Failures do not end it."""
    roots = [Path(path).expanduser().absolute() for path in paths]
    if missing := [path for path, root in zip(paths, roots, strict=True) if not root.exists()]:
        raise DocumentError(f"{missing[0]}: no such file or folder.")
    synced: Stamps | None = None
    scanned_at, first = 0.0, True
    # The first timeout shows that the watcher is in place, so no change falls between it and the first sync.
    for events in watchfiles.watch(
        *roots,
        watch_filter=None,
        step=QUIET_MS,
        debounce=LONGEST_WAIT_MS,
        rust_timeout=QUIET_MS,
        yield_on_timeout=True,
        stop_event=stop,
        ignore_permission_denied=True,
    ):
        if not (first or events or time.monotonic() - scanned_at >= RESCAN_SECONDS):
            continue
        stamps, scanned_at = _stamps(roots), time.monotonic()
        if stamps == synced:
            continue
        same = {path for path, stamp in stamps.items() if synced and synced.get(path) == stamp}
        try:
            changes, synced = sync(_among(same)), stamps
        except VERAError as error:
            changes = Changes(failures=[error])
        if changes or first:
            yield changes
        first = False


def _among(paths: set[Path]) -> Callable[[Source], bool]:
    return lambda source: isinstance(source.content, Path) and source.content in paths


def _stamps(roots: Sequence[Path]) -> Stamps:
    """Enough to tell that a file is as it was, without reading it."""
    stamps: Stamps = {}
    for root in roots:
        folders = dict(contents(root, lambda error: None))
        stamps |= dict.fromkeys(folders, ())  # Removing an emptied folder lets its documents go.
        files = chain(*folders.values())
        for file in (file for file in files if file.suffix.lower() in SUFFIXES) if root.is_dir() else [root]:
            with suppress(OSError):
                status = file.stat()
                stamps[file] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps
