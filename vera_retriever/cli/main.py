"""The `vera` command."""

import io
import logging
import signal
import sys

import typer

from vera_retriever.cli.analyse import analyse
from vera_retriever.cli.calibrate import calibrate
from vera_retriever.cli.evaluate import evaluate
from vera_retriever.cli.fit import fit
from vera_retriever.cli.indexing import add_files, delete_documents, list_documents
from vera_retriever.cli.memory import favour_a_quick_run
from vera_retriever.cli.query import query
from vera_retriever.cli.read import read
from vera_retriever.cli.serving import open_app, serve, serve_mcp
from vera_retriever.cli.terminal import PrintableFormatter, show_error
from vera_retriever.errors import VERAError

app = typer.Typer(
    help="Ask questions of PDFs and get evidence you can point at.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("ask", help="Answer a question, with evidence.")(query)
app.command("search", help="Print the evidence for a question.")(query)
app.command()(read)
app.command("index")(add_files)
app.command("list")(list_documents)
app.command("delete")(delete_documents)
app.command()(calibrate)
app.command()(fit)
app.command("eval")(evaluate)
app.add_typer(analyse, name="analyse")
app.command("app")(open_app)
app.command()(serve)
app.command("mcp")(serve_mcp)


def main() -> None:
    favour_a_quick_run()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A document's letters may be any; a pipe's default may not.
    if logging.lastResort:
        logging.lastResort.setFormatter(PrintableFormatter())
    # Being stopped, like Ctrl+C, must still remove a temporary index.
    for stop in {"SIGTERM", "SIGHUP", "SIGQUIT"} & set(dir(signal)):
        if signal.getsignal(signal.Signals[stop]) != signal.SIG_IGN:  # As nohup leaves it.
            signal.signal(signal.Signals[stop], signal.default_int_handler)
    try:
        app()
    except (VERAError, OSError) as error:
        show_error(error)
        sys.exit(1)
