"""`vera analyse`: the paper's studies, for any model."""

from pathlib import Path
from typing import Annotated

import typer

from vera_retriever.cli.common import AsJson, Heads, Model, OcrLanguage, Set, gather_settings
from vera_retriever.cli.evaluate import (
    DEFAULT_OUT,
    SETS_HELP,
    Answers,
    Limit,
    Name,
    Out,
    Redo,
    Sets,
    Split,
    reporting,
    require_evaluation,
    working,
)
from vera_retriever.errors import UsageError

DEFAULT_SWEEPS = ["top_heads=5,10,15,20", "top_patches=5,10,20,40", "density=0.5,1,2"]

analyse = typer.Typer(
    help="Repeat the paper's studies of a model's heads.", no_args_is_help=True, callback=require_evaluation
)


@analyse.command()
def masking(
    sets: Sets,
    draws: Annotated[int, typer.Option(min=1, help="Draws of random heads.")] = 5,
    limit: Limit = 50,
    split: Split = "test",
    out: Out = DEFAULT_OUT,
    name: Name = "masking",
    redo: Redo = None,
    model: Model = None,
    heads: Heads = None,
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Answer with VER, OCR and random heads masked."""
    from vera_retriever.evaluation.datasets import load_sets

    settings, data = gather_settings(pairs, model=model, heads=heads), load_sets(sets, split, limit)
    with (
        reporting(out, name, settings, as_json) as report,
        working(out, True, ocr_language, redo) as experiment,
    ):
        from vera_retriever.evaluation import analyses

        analyses.masking(report, experiment, data, settings, draws)


@analyse.command()
def correlation(
    sets: Sets,
    limit: Limit = 50,
    split: Split = "test",
    out: Out = DEFAULT_OUT,
    name: Name = "correlation",
    redo: Redo = None,
    model: Model = None,
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Score every head on each set, and correlate the sets."""
    from vera_retriever.evaluation.datasets import load_sets

    settings, data = gather_settings(pairs, model=model), load_sets(sets, split, limit)
    with (
        reporting(out, name, settings, as_json) as report,
        working(out, False, ocr_language, redo) as experiment,
    ):
        from vera_retriever.evaluation import analyses

        analyses.correlation(report, experiment, data, settings)


@analyse.command()
def profiles(
    before: Annotated[Path, typer.Argument(help="The first checkpoint's profile, from vera calibrate.")],
    after: Annotated[Path, typer.Argument(help="The second's, calibrated on the same questions.")],
    out: Out = DEFAULT_OUT,
    name: Name = "profiles",
    as_json: AsJson = False,
) -> None:
    """Compare two checkpoints' heads, as before and after fine-tuning."""
    from vera_retriever.evaluation import analyses
    from vera_retriever.model.profiles import HeadProfile

    first, second = HeadProfile.load(before), HeadProfile.load(after)
    with reporting(out, name, {"model": first.model}, as_json) as report:
        analyses.profiles(report, first, second)


@analyse.command()
def sweep(
    sets: Sets,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING=A,B,...", help=f"May be repeated. Default: {'; '.join(DEFAULT_SWEEPS)}."
        ),
    ] = None,
    answers: Answers = False,
    limit: Limit = 50,
    split: Split = "test",
    out: Out = DEFAULT_OUT,
    name: Name = "sweep",
    redo: Redo = None,
    model: Model = None,
    heads: Heads = None,
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Vary the number of heads, the number of patches and the density of text."""
    from vera_retriever.evaluation.datasets import load_sets

    values = {
        key: text.split(",") for key, _, text in (item.partition("=") for item in vary or DEFAULT_SWEEPS)
    }
    if any("" in listed for listed in values.values()):
        raise UsageError("--vary takes a setting and its values, such as top_heads=5,10.")
    settings, data = gather_settings(pairs, model=model, heads=heads), load_sets(sets, split, limit)
    with (
        reporting(out, name, settings, as_json) as report,
        working(out, answers, ocr_language, redo) as experiment,
    ):
        from vera_retriever.evaluation import analyses

        analyses.sweep(report, experiment, data, settings, values)


@analyse.command()
def length(
    sets: Annotated[list[str] | None, typer.Argument(metavar="[SET]...", help=SETS_HELP)] = None,
    characters: Annotated[
        list[int] | None,
        typer.Option(min=500, help="A length; may be repeated. Default: 6000, 12000, 24000."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Questions at each length.")] = 20,
    split: Split = "test",
    out: Out = DEFAULT_OUT,
    name: Name = "length",
    redo: Redo = None,
    model: Model = None,
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Run the needle test, and any sets padded to each length, as text and as images."""
    from vera_retriever.evaluation.datasets import load_set

    settings, sizes = gather_settings(pairs, model=model), sorted(set(characters or [6000, 12000, 24000]))
    tasks = {spec: {size: load_set(spec, split, limit, pad=size) for size in sizes} for spec in sets or []}
    with reporting(out, name, settings, as_json) as report, working(out, True, "eng", redo) as experiment:
        from vera_retriever.evaluation import analyses

        needles = {size: analyses.needle_set(size, limit) for size in sizes}
        analyses.length(report, experiment, {"needle": needles} | tasks, settings)
