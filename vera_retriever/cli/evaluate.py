"""`vera eval`: methods compared on labelled questions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.cli.common import AsJson, Heads, Model, OcrLanguage, Set, gather_settings, require_extra
from vera_retriever.cli.terminal import progress_on_stderr, show, show_json
from vera_retriever.errors import UsageError

if TYPE_CHECKING:
    from vera_retriever.evaluation.experiment import Experiment
    from vera_retriever.evaluation.report import Report

DEFAULT_OUT = Path("vera-results")
DEFAULT_METHODS = ("fused", "bm25", "hybrid", "reranked")

SETS_HELP = "A folder of questions or a benchmark's file, with any options: PATH:join=4,limit=50."
Sets = Annotated[list[str], typer.Argument(metavar="SET...", help=SETS_HELP)]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="Holds the reports, and results for later runs to reuse.")
]
Name = Annotated[str, typer.Option(help="The report is NAME.md and NAME.json.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Questions from each set.")]
Split = Annotated[str, typer.Option(help="The split to use, or all.")]
Answers = Annotated[bool, typer.Option("--answers", help="Also answer each question, and score the answers.")]
Redo = Annotated[
    list[str] | None,
    typer.Option(metavar="METHOD", help="Ignore a method's stored results; may be repeated."),
]


def require_evaluation() -> None:
    require_extra("eval", "bm25s")


def evaluate(
    sets: Sets,
    method: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            metavar="NAME[:OPTION=VALUE,...]",
            help="none, text, paper, fused, random, random-heads, ocr-heads, bm25, dense, hybrid, reranked, "
            f"visual, colpali or colpali-rows; may be repeated. Default: {', '.join(DEFAULT_METHODS)}.",
        ),
    ] = None,
    answers: Answers = False,
    limit: Limit = None,
    split: Split = "test",
    out: Out = DEFAULT_OUT,
    name: Name = "report",
    redo: Redo = None,
    model: Model = None,
    heads: Heads = None,
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Compare retrieval methods on labelled questions, and write a report."""
    require_evaluation()
    from vera_retriever.evaluation.datasets import load_sets
    from vera_retriever.evaluation.methods import ComparedMethod

    settings = gather_settings(pairs, model=model, heads=heads)
    methods = [
        ComparedMethod.parse(spec, settings) for spec in method or (*["none"] * answers, *DEFAULT_METHODS)
    ]
    data = load_sets(sets, split, limit)
    with (
        reporting(out, name, settings, as_json) as report,
        working(out, answers, ocr_language, redo) as experiment,
    ):
        from vera_retriever.evaluation.runner import run

        report.add_results(run(experiment, data, methods))


@contextmanager
def reporting(out: Path, name: str, given: dict[str, Any], as_json: bool) -> Iterator[Report]:
    """A report that is saved and printed when the block ends."""
    from vera_retriever.settings import Settings

    settings = Settings.parse(**given).model_dump(mode="json", exclude={"model_options", "storage_options"})
    if not name or Path(name).name != name:
        raise UsageError(f"--name must be a file name without a folder, not {name!r}.")
    from vera_retriever.evaluation.report import Report

    report = Report(out, name, {"model": settings["model"], "settings": settings})
    yield report
    show(f"Wrote {report.save()}", error=True)
    if as_json:
        show_json(report.json)
    else:
        show(*report.markdown.splitlines())


@contextmanager
def working(out: Path, answers: bool, ocr_language: str, redo: Sequence[str] | None) -> Iterator[Experiment]:
    from vera_retriever.evaluation.methods import NAMES

    names = {spec.partition(":")[0] for spec in redo or ()}
    if unknown := names - {*NAMES, "all"}:
        raise UsageError(f"--redo takes all or a method, not {min(unknown)!r}.")
    from vera_retriever.evaluation.experiment import Experiment

    with progress_on_stderr() as progress:
        yield Experiment(out, answers=answers, redo=names, ocr_language=ocr_language, progress=progress)
