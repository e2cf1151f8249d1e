"""`vera serve`, `vera app` and `vera mcp`."""

import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.cli import common
from vera_retriever.cli.indexing import show_changes
from vera_retriever.cli.memory import favour_a_long_run
from vera_retriever.cli.terminal import progress_on_stderr, show, show_error
from vera_retriever.errors import UsageError

if TYPE_CHECKING:
    from vera_retriever.index import VERAIndex
    from vera_retriever.serving.guard import Access
    from vera_retriever.serving.server import Limits

APP_PORTS = range(7860, 7960)
MAX_QUEUE = 32
MAX_UPLOAD_MB = 1_000  # As for any file.

Files = Annotated[
    list[str] | None, typer.Argument(metavar="[FILE]...", help="Files or folders to start with.")
]
Index = Annotated[str | None, typer.Option(metavar="DIR", help="Keep the documents in this index.")]


def serve(
    files: Files = None,
    index: Index = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[str | None, typer.Option(envvar="VERA_TOKEN", help="What clients must send.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A further name of this server; may be repeated.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse uploads and deletes.")] = False,
    max_upload_mb: Annotated[int, typer.Option(min=1, max=MAX_UPLOAD_MB, help="The largest upload.")] = 100,
    max_queue: Annotated[int, typer.Option(min=0, help="Requests of each kind that may wait.")] = MAX_QUEUE,
    watch: common.Watch = False,
    password: common.Password = None,
    ocr: common.KeptOcr = None,
    ocr_language: common.KeptOcrLanguage = None,
    model: common.Model = None,
    heads: common.Heads = None,
    llm: common.Llm = None,
    llm_url: common.LlmUrl = None,
    settings: common.Set = None,
) -> None:
    """Serve an index over HTTP and MCP, with the app."""
    _prepare("serve")
    from vera_retriever.serving.guard import Access
    from vera_retriever.serving.server import Limits

    if read_only and not (files or index):
        raise UsageError("A read-only server needs --index DIR or files to start with.")
    _serve(
        Access(host, token, allow_host or ()),
        [port],
        Limits(read_only, max_upload_mb, max_queue),
        index,
        files or [],
        watch,
        {"password": password, "ocr": ocr, "ocr_language": ocr_language},
        common.gather_settings(settings, model=model, heads=heads, llm=llm, llm_url=llm_url),
    )


def open_app(
    files: Files = None,
    index: Index = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free from 7860.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open the app in your browser.")] = False,
    watch: common.Watch = False,
    password: common.Password = None,
    ocr: common.KeptOcr = None,
    ocr_language: common.KeptOcrLanguage = None,
    model: common.Model = None,
    heads: common.Heads = None,
    llm: common.Llm = None,
    llm_url: common.LlmUrl = None,
    settings: common.Set = None,
) -> None:
    """Ask in a browser, and see the evidence on the pages."""
    _prepare("app")
    from vera_retriever.serving.guard import Access
    from vera_retriever.serving.server import Limits

    _serve(
        Access(),
        [port] if port else APP_PORTS,
        Limits(False, MAX_UPLOAD_MB, MAX_QUEUE),
        index,
        files or [],
        watch,
        {"password": password, "ocr": ocr, "ocr_language": ocr_language},
        common.gather_settings(settings, model=model, heads=heads, llm=llm, llm_url=llm_url),
        browser,
    )


def serve_mcp(
    index: Annotated[str, typer.Option(metavar="DIR", help="An index made by vera index.")],
    model: common.Model = None,
    heads: common.Heads = None,
    settings: common.Set = None,
) -> None:
    """Let an agent search an index, over MCP on standard input and output."""
    _prepare("serve", ["mcp"])
    from vera_retriever.serving.jobs import Lanes, report_progress
    from vera_retriever.serving.service import Service
    from vera_retriever.serving.tools import mcp_server

    chosen = common.gather_settings(settings, model=model, heads=heads)
    opened = common.open_as_it_is(index, chosen, report_progress)
    with suppress(KeyboardInterrupt):
        mcp_server(Service(opened), Lanes(MAX_QUEUE)).run()


def _prepare(extra: str, packages: Sequence[str] = ("fastapi", "uvicorn", "mcp")) -> None:
    for package in packages:
        common.require_extra(extra, package)
    favour_a_long_run()


def _serve(
    access: Access,
    ports: Sequence[int],
    limits: Limits,
    path: str | None,
    files: list[str],
    watch: bool,
    reading: dict[str, Any],
    settings: dict[str, Any],
    browser: bool = False,
) -> None:
    from vera_retriever.index import VERAIndex
    from vera_retriever.serving import server
    from vera_retriever.serving.service import Service

    if watch and not files:
        raise UsageError("--watch needs a folder to watch.")
    common.check_inputs(files, reading, watch)
    writes = bool(files) or not limits.read_only
    with suppress(KeyboardInterrupt), server.listen(access.host, ports) as listener, ExitStack() as stack:
        with progress_on_stderr() as progress:
            index = VERAIndex(path, create=writes, upgrade=writes, progress=progress, **settings)
            stack.enter_context(index)
            if files and not watch and (unreadable := common.add_readable(index, files, **reading)):
                show_error(unreadable)
        app, address = server.build_app(Service(index, reading), access, limits), server.address_of(listener)
        show(f"VERA is at {address} (Ctrl+C stops it)")
        if watch:
            stack.enter_context(_watching(index, files, reading))
        if browser:
            # Some browsers hold the caller until they close.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run(app, listener)


@contextmanager
def _watching(index: VERAIndex, folders: list[str], reading: dict[str, Any]) -> Iterator[None]:
    from vera_retriever.serving.jobs import Abandoned

    stop, report = threading.Event(), index.progress

    def report_until_stopped(stage: str, done: int, total: int) -> None:
        if stop.is_set():
            raise Abandoned
        report(stage, done, total)

    def keep_in_step() -> None:
        with suppress(Abandoned):
            for changes in index.watch(folders, stop=stop, **reading):
                show_changes(changes)

    index.progress = report_until_stopped
    watcher = threading.Thread(target=keep_in_step, name="vera-watch")
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
