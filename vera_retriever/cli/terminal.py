"""All that the commands print goes through here, so that a name or a document cannot drive the terminal."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vera_retriever.progress import Progress

# Control characters but the tab, and the halves of characters that stand for a name's undecodable bytes.
_UNSAFE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(line: str) -> str:
    """`line` with control characters spelt out as JSON spells them, so that JSON keeps its meaning."""
    return _UNSAFE.sub(lambda unsafe: json.dumps(unsafe[0])[1:-1], line)


def show(*lines: str, error: bool = False) -> None:
    """Print each as one line, on standard error if `error`."""
    print(*map(printable, lines), sep="\n", file=sys.stderr if error else sys.stdout, flush=True)


def show_json(value: Any) -> None:
    show(*json.dumps(value, ensure_ascii=False, indent=2).split("\n"))


def show_error(error: BaseException) -> None:
    show(*(f"vera: {line}" for line in str(error).split("\n")), error=True)


class PrintableFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    """A bar on a terminal; one line for each stage in a log."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    on_terminal = sys.stderr.isatty()
    display = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not on_terminal
    )
    task = display.add_task("Starting", total=None)

    def report(stage: str, done: int, total: int) -> None:
        if not on_terminal and printable(stage) != display.tasks[0].description:
            show(stage, error=True)
        display.update(task, description=printable(stage), completed=done, total=total)

    if on_terminal:
        display.start()
    try:
        yield report
    finally:
        if on_terminal:
            display.stop()
