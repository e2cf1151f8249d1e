"""Tesseract processes that read one image after another: starting one takes longer than most pictures."""

import atexit
import locale
import os
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from PIL import Image

from vera_retriever.documents.options import Unreadable
from vera_retriever.temporary import TemporaryFolder

PROGRAM = "tesseract"
_TIMEOUT = 300.0  # Seconds for one image.
_IDLE = 5.0  # Seconds that a process waits for another.


class _Process:
    """Tesseract takes the names of files on its standard input, and ends when that closes."""

    def __init__(self, language: str, mode: int) -> None:
        self._folder = TemporaryFolder()
        self._log = self._folder.path / "log"
        command = [PROGRAM, "-", "-", "-l", language, "--psm", str(mode), "--dpi", "250"]
        # We turn light text dark ourselves; Tesseract would read every doubtful line both ways.
        for setting in "stream_filelist=1", "tessedit_create_hocr=1", "tessedit_do_invert=0":
            command += "-c", setting
        # Images are read side by side, so one thread each. In os.environ, the limit would throttle torch too.
        environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
        with self._log.open("wb") as log:
            self.child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment
            )

    def read(self, image: Image.Image) -> bytes:
        path = self._folder.path / "image.pnm"
        image.save(path)
        started, limit = time.monotonic(), _after(_TIMEOUT, self.child.kill)
        try:
            if page := self._page(f"{path}\n".encode(locale.getencoding(), "surrogateescape")):
                return page
            if time.monotonic() - started >= _TIMEOUT:
                raise Unreadable(f"Tesseract took more than {_TIMEOUT:.0f} seconds over one image")
            complaint = " ".join(self._log.read_text(errors="replace").split())[-200:]
            raise Unreadable(f"Tesseract failed ({complaint})")
        finally:
            limit.cancel()
            path.unlink()

    def _page(self, name: bytes) -> bytes | None:
        """The next page of the one long hOCR document that Tesseract writes; None if it has ended."""
        assert self.child.stdin and self.child.stdout
        with suppress(OSError):
            self.child.stdin.write(name)
            self.child.stdin.flush()
        lines, depth = [], 0
        for line in self.child.stdout:
            if depth or b"<div" in line:
                lines.append(line)
                depth += line.count(b"<div") - line.count(b"</div")
                if not depth:
                    return b"".join(lines)
        return None

    def close(self) -> None:
        with suppress(OSError), self.child:  # Leaving closes its pipes and waits for it.
            self.child.kill()
        self._folder.close()


_idle: defaultdict[tuple[int, str, int], dict[_Process, threading.Timer]] = defaultdict(dict)
"""By our process id too, since a fork must not talk to its parent's. Whoever pops a process owns it."""


def hocr_of(image: Image.Image, language: str, mode: int) -> bytes:
    idle = _idle[os.getpid(), language, mode]
    try:
        process, retirement = idle.popitem()
        retirement.cancel()
    except KeyError:
        process = _Process(language, mode)
    if process.child.poll() is not None:  # Ctrl-C at a prompt reaches it too.
        process.close()
        process = _Process(language, mode)
    try:
        page = process.read(image)
    except BaseException:
        process.close()
        raise
    idle[process] = _after(_IDLE, lambda: _retire(idle, process))
    return page


def _retire(idle: dict[_Process, threading.Timer], process: _Process) -> None:
    if idle.pop(process, None):
        process.close()


@atexit.register
def close_idle() -> None:
    """End the processes that are waiting for an image."""
    for (owner, _, _), idle in list(_idle.items()):
        for process in list(idle) if owner == os.getpid() else ():
            _retire(idle, process)


def _after(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
