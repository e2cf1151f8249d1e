"""Options and steps that the commands share. Heavy imports stay in functions, to keep --help quick."""

import json
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.errors import DocumentError, UsageError
from vera_retriever.progress import Progress, silent

if TYPE_CHECKING:
    from vera_retriever.documents import Source
    from vera_retriever.index import VERAIndex

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Model = Annotated[str | None, typer.Option(help="Vision-language model: a hub name or a folder.")]
Heads = Annotated[str | None, typer.Option(metavar="FILE", help="Head profile written by vera calibrate.")]
Llm = Annotated[
    str | None, typer.Option(metavar="NAME", help="Answer with this model, on an OpenAI-like server.")
]
LlmUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="That server, such as http://localhost:11434/v1 for Ollama.")
]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting; may be repeated.")
]
Password = Annotated[str | None, typer.Option(envvar="VERA_PASSWORD", help="Password of an encrypted PDF.")]
_OCR = typer.Option(metavar="auto|always|never", help="When to read pages with Tesseract.")
_OCR_LANGUAGE = typer.Option(help="Tesseract language, such as deu or eng+ara.")
Ocr = Annotated[str, _OCR]
OcrLanguage = Annotated[str, _OCR_LANGUAGE]
# For commands that keep documents: without the option, each keeps what it was read with.
KeptOcr = Annotated[str | None, _OCR]
KeptOcrLanguage = Annotated[str | None, _OCR_LANGUAGE]
Watch = Annotated[
    bool, typer.Option("--watch", help="Keep the index in step with the folders until stopped.")
]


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


def check_inputs(files: list[str], reading: dict[str, Any], watch: bool = False) -> list[Source]:
    """Finds mistakes before an index is made or a model loaded. A watched folder may start empty."""
    from vera_retriever.documents import find_sources
    from vera_retriever.indexing.requested import Requested

    Requested(**reading)
    return find_sources([file for file in files if not (watch and Path(file).is_dir())])


def open_as_it_is(path: str, settings: dict[str, Any], progress: Progress = silent) -> VERAIndex:
    """An index that must exist, and whose documents are not read again."""
    from vera_retriever.index import VERAIndex

    return VERAIndex(path, create=False, upgrade=False, progress=progress, **settings)


def add_readable(index: VERAIndex, files: list[str], **reading: Any) -> DocumentError | None:
    """Returns the error for any files that could not be read, or raises it if none could."""
    from vera_retriever.indexing.adding import AddError

    try:
        index.add(files, **reading)
    except AddError as error:
        if not error.added:
            raise
        return error
    return None


def require_extra(extra: str, package: str) -> None:
    if find_spec(package) is None:
        raise UsageError(f"This command needs {package}: install vera-retriever with its {extra!r} extra.")
