"""`vera app`: ask questions in a browser."""

import time
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from vera_retriever.cli import common
from vera_retriever.cli.terminal import progress_on_stderr, show, show_error


def open_app(
    files: Annotated[list[str] | None, typer.Argument(help="Files or folders to start with.")] = None,
    index: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep the documents in this index.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free from 7860.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open the app in your browser.")] = False,
    password: common.Password = None,
    ocr: common.Ocr = "auto",
    ocr_language: common.OcrLanguage = "eng",
    model: common.Model = None,
    heads: common.Heads = None,
    settings: common.Set = None,
) -> None:
    """Ask in a browser, and see the evidence on the pages."""
    common.require_extra("app", "gradio")
    from vera_retriever.documents import find_sources
    from vera_retriever.index import VERAIndex

    if files:
        find_sources(files)  # A missing file is named before any model loads.
    with VERAIndex(index, **common.gather_settings(settings, model=model, heads=heads)) as documents:
        if files:
            with progress_on_stderr() as documents.progress:
                unreadable = common.add_readable(
                    documents, files, password=password, ocr=ocr, ocr_language=ocr_language
                )
            if unreadable:
                show_error(unreadable)
        from vera_retriever.cli.web.server import serve

        with suppress(KeyboardInterrupt), serve(documents, port) as url:
            show(f"VERA is at {url} (Ctrl+C stops it)")
            if browser:
                webbrowser.open(url)
            while True:
                time.sleep(3600)
