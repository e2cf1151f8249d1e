"""Options and output that the commands share. Heavy imports stay in functions, to keep --help quick."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.errors import DocumentError, UsageError
from vera_retriever.progress import Progress

if TYPE_CHECKING:
    from vera_retriever.index import VERAIndex

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Model = Annotated[str | None, typer.Option(help="Vision-language model: a hub name or a folder.")]
Heads = Annotated[str | None, typer.Option(metavar="FILE", help="Head profile written by vera calibrate.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting; may be repeated.")
]
Password = Annotated[str | None, typer.Option(envvar="VERA_PASSWORD", help="Password of an encrypted PDF.")]
Ocr = Annotated[str, typer.Option(metavar="auto|always|never", help="When to read pages with Tesseract.")]
OcrLanguage = Annotated[str, typer.Option(help="Tesseract language, such as deu or eng+ara.")]


def parse_pairs(pairs: list[str] | None) -> dict[str, Any]:
    """NAME=VALUE options as a dict. A value is JSON where it parses as JSON, and text otherwise."""
    values: dict[str, Any] = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals or not name:
            raise UsageError(f"Expected NAME=VALUE, got {pair!r}.")
        values[name] = value
        with suppress(ValueError):
            values[name] = json.loads(value)
    return values


def gather_settings(pairs: list[str] | None, **options: Any) -> dict[str, Any]:
    """The `--set` pairs together with those named options that were given, checked."""
    from vera_retriever.settings import Settings

    chosen = parse_pairs(pairs) | {name: value for name, value in options.items() if value is not None}
    Settings.parse(**chosen)
    return chosen


def add_readable(index: "VERAIndex", files: list[str], **reading: Any) -> DocumentError | None:
    """Returns the error for any files that could not be read, or raises it if none could."""
    from vera_retriever.indexing.adding import AddError

    try:
        index.add(files, **reading)
    except AddError as error:
        if not error.added:
            raise
        return error
    return None


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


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
        if not on_terminal and stage != display.tasks[0].description:
            print(stage, file=sys.stderr)
        display.update(task, description=stage, completed=done, total=total)

    if on_terminal:
        display.start()
    try:
        yield report
    finally:
        if on_terminal:
            display.stop()
