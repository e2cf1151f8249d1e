"""`vera read`: the rows that everything else is built on."""

import sys
from typing import Annotated

import typer

from vera_retriever.cli.common import AsJson, Ocr, OcrLanguage, Password
from vera_retriever.cli.terminal import progress_on_stderr, show, show_json
from vera_retriever.errors import DocumentError
from vera_retriever.pages import Cell, Page, Row


def read(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files or folders; - is standard input.")
    ],
    password: Password = None,
    ocr: Ocr = "auto",
    ocr_language: OcrLanguage = "eng",
    pictures: Annotated[
        bool, typer.Option(help="Read the words inside pictures on digital pages too.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Print the rows of a document in reading order."""
    from vera_retriever.documents import ReadOptions, gather_sources, read_all_pictures, read_document

    options = ReadOptions(password, ocr, ocr_language)
    sources = gather_sources([sys.stdin if file == "-" else file for file in files])
    pages: list[tuple[str, Page]] = []
    failures = []
    with progress_on_stderr() as progress:
        for source in sources:
            try:
                document = read_document(source, options, progress)
                if pictures:
                    document = read_all_pictures(document, ocr_language, progress)
            except DocumentError as error:
                failures.append(str(error))
            else:
                pages += [(source.name, page) for page in document.pages]
    if pages:
        (_print_json if as_json else _print_text)(pages, len(sources) > 1)
    if failures:
        raise DocumentError("\n".join(failures))


def _print_json(pages: list[tuple[str, Page]], several: bool) -> None:
    show_json(
        [
            ({"source": name} if several else {})
            | {"page": page.number, **_placed(row)}
            | ({"cells": [_placed(cell) for cell in row.cells]} if row.cells else {})
            for name, page in pages
            for row in page.rows
        ]
    )


def _placed(words: Row | Cell) -> dict[str, object]:
    return {"text": words.text, "box": [round(edge, 5) for edge in words.box]}


def _print_text(pages: list[tuple[str, Page]], several: bool) -> None:
    for name, page in pages:
        label = "" if page.label == str(page.number) else f" ({page.label})"
        heading = f"--- {name + ', ' if several else ''}page {page.number}{label} ---"
        show(heading, *(row.text for row in page.rows))
