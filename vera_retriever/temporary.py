"""Folders that last as long as their owner. What a killed process left, the next one clears."""

import json
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "vera-temporary-"
_LOCK, _ELSEWHERE, _CONTENT = "lock", "elsewhere", "content"


class TemporaryFolder:
    def __init__(self) -> None:
        clear_abandoned()
        self._root = Path(tempfile.mkdtemp(prefix=_PREFIX))
        lock = FileLock(self._root / _LOCK, thread_local=False)
        lock.acquire()
        self.path = self._root / _CONTENT
        self.path.mkdir(mode=0o700)
        self._finalizer = weakref.finalize(self, _remove, self._root, lock)

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def also_remove(self, folders: Iterable[Path]) -> None:
        """Folders elsewhere that must go with this one."""
        with (self._root / _ELSEWHERE).open("a", encoding="ascii") as file:
            file.writelines(json.dumps(str(folder)) + "\n" for folder in folders)

    def close(self) -> None:
        self._finalizer()


def clear_abandoned() -> None:
    # The content is made after the lock is taken, so a folder that is just being made is passed over.
    for content in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_CONTENT}"):
        with suppress(OSError):
            if _is_ours(content.parent):
                lock = FileLock(content.parent / _LOCK, timeout=0)
                lock.acquire()
                _remove(content.parent, lock)


def _is_ours(root: Path) -> bool:
    """Anyone may write in the temporary folder, and another's list must not choose what we remove."""
    return not root.is_symlink() and (sys.platform == "win32" or root.stat().st_uid == os.getuid())


def _remove(root: Path, lock: FileLock) -> None:
    with suppress(OSError, ValueError):
        for line in (root / _ELSEWHERE).read_bytes().splitlines():
            shutil.rmtree(json.loads(line), ignore_errors=True)
    shutil.rmtree(root / _CONTENT, ignore_errors=True)
    lock.release()
    shutil.rmtree(root, ignore_errors=True)
