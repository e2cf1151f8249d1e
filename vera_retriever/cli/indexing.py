"""`vera index`, `vera list` and `vera delete`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.cli import common
from vera_retriever.cli.memory import favour_a_long_run
from vera_retriever.cli.terminal import progress_on_stderr, show, show_error, show_json

if TYPE_CHECKING:
    from vera_retriever.index import VERAIndex
    from vera_retriever.indexing.syncing import Changes
    from vera_retriever.store import DocumentRecord

Index = Annotated[str, typer.Argument(metavar="DIR", help="The index: a folder or an s3:// address.")]
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Files or folders to add.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids as vera list prints them.")]
Metadata = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Metadata for these files; may be repeated.")
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Only documents with this metadata.")
]
Sync = Annotated[
    bool, typer.Option("--sync", help="Also follow renames, and remove what has left the folders.")
]
Warm = Annotated[
    bool, typer.Option("--warm", help="Encode the pages now, rather than at their first question.")
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")]


def add_files(
    index: Index,
    files: Files,
    metadata: Metadata = None,
    sync: Sync = False,
    watch: common.Watch = False,
    warm: Warm = False,
    ray: Ray = None,
    as_json: common.AsJson = False,
    password: common.Password = None,
    ocr: common.KeptOcr = None,
    ocr_language: common.KeptOcrLanguage = None,
    model: common.Model = None,
    heads: common.Heads = None,
    settings: common.Set = None,
) -> None:
    """Add files to an index. Changed files are replaced and unchanged ones skipped."""
    if watch:
        favour_a_long_run()
    labels = common.parse_pairs(metadata) or None
    chosen = common.gather_settings(settings, model=model, heads=heads)
    from vera_retriever.index import VERAIndex
    from vera_retriever.indexing.adding import AddError
    from vera_retriever.indexing.syncing import SyncError

    options: dict[str, Any] = {"password": password, "ocr": ocr, "ocr_language": ocr_language}
    common.check_inputs(files, options, watch)
    options |= {"metadata": labels, "ray": ray, "warm": warm}
    if watch:
        with suppress(KeyboardInterrupt):
            _watch(VERAIndex(index, **chosen), files, options, as_json)
        return
    try:
        with progress_on_stderr() as progress:
            opened = VERAIndex(index, progress=progress, **chosen)
            done = opened.sync(files, **options) if sync else opened.add(files, **options)
    except SyncError as error:
        _print_changes(error.changes, as_json)
        raise
    except AddError as error:
        _print(error.added, as_json)
        raise
    if isinstance(done, list):
        _print(done, as_json)
    else:
        _print_changes(done, as_json)


def list_documents(
    index: Index, where: Where = None, as_json: common.AsJson = False, settings: common.Set = None
) -> None:
    """List the documents in an index: id, pages, source and metadata."""
    opened = common.open_as_it_is(index, common.gather_settings(settings))
    _print(opened.documents(common.parse_pairs(where)), as_json)


def delete_documents(
    index: Index, ids: Ids, as_json: common.AsJson = False, settings: common.Set = None
) -> None:
    """Erase documents from an index, with their text, pages and cached features."""
    _print(common.open_as_it_is(index, common.gather_settings(settings)).delete(*ids), as_json)


def _print(records: Sequence[DocumentRecord], as_json: bool) -> None:
    if as_json:
        show_json([record.to_dict() for record in records])
        return
    for record in records:
        pages = f"{record.pages:>5} page{'s' if record.pages != 1 else ' '}"
        metadata = json.dumps(record.metadata, ensure_ascii=False) if record.metadata else ""
        show(f"{record.id} {pages}  {record.source}  {metadata}".rstrip())


def _watch(index: VERAIndex, folders: list[str], options: dict[str, Any], as_json: bool) -> None:
    rounds = index.watch(folders, **options)
    while True:
        # A bar for each round, since lines that are printed under a bar would be torn.
        with progress_on_stderr() as index.progress:
            index.progress("Watching (Ctrl+C stops it)", 0, 0)
            changes = next(rounds)
        if as_json:
            show(json.dumps(changes.to_dict(), ensure_ascii=False))
        else:
            show_changes(changes)


def show_changes(changes: Changes) -> None:
    """One round of watching."""
    _print_changes(changes, as_json=False)
    for failure in changes.failures:
        show_error(failure)


def _print_changes(changes: Changes, as_json: bool) -> None:
    if as_json:
        show_json(changes.to_dict())
        return
    lines = [f"added    {record.id}  {record.source}" for record in changes.added]
    lines += [f"updated  {record.id}  {record.source}" for record in changes.updated]
    lines += [f"renamed  {new.id}  {new.source}  (was {old.source})" for old, new in changes.renamed]
    lines += [f"removed  {record.id}  {record.source}" for record in changes.removed]
    show(*lines or ["Nothing has changed."])
