"""`vera calibrate`: find a model's evidence heads."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vera_retriever.cli.common import AsJson, OcrLanguage, Set, gather_settings
from vera_retriever.cli.terminal import progress_on_stderr, show, show_json
from vera_retriever.errors import UsageError


def calibrate(
    model: Annotated[str, typer.Argument(help="Vision-language model: a hub name or a folder.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The profile to write. The heat map goes beside it.")
    ],
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="SET", help="Labelled questions, as for vera eval; may be repeated."),
    ] = None,
    generated: Annotated[
        bool, typer.Option("--generated", help="Use generated pages as well as --data.")
    ] = False,
    limit: Annotated[int, typer.Option(min=2, help="Questions from each set; a quarter are held out.")] = 96,
    split: Annotated[str, typer.Option(help="The split of --data to use, or all.")] = "dev",
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Score every head of a model and write its head profile."""
    from vera_retriever.documents import ReadOptions
    from vera_retriever.evaluation.datasets import load_sets
    from vera_retriever.evaluation.examples import examples_of
    from vera_retriever.settings import Settings

    settings = Settings.parse(**gather_settings(pairs, model=model))
    options = ReadOptions(ocr_language=ocr_language, density=settings.density)
    picture = out.with_suffix(".png") if out.name else out
    if out.is_dir() or out == picture or not out.parent.is_dir():
        raise UsageError(f"--out must name a JSON file in a folder that exists, not {out}.")
    data_sets = load_sets(data or [], split, limit)

    import numpy as np

    from vera_retriever.heads import calibration
    from vera_retriever.heads.generated import generated_examples
    from vera_retriever.heads.heatmap import draw_heat_maps
    from vera_retriever.heads.score import midpoint
    from vera_retriever.models import Models

    with progress_on_stderr() as progress:
        sets = {d.name: list(examples_of(d.questions, options, progress).values()) for d in data_sets}
        if generated or not sets:
            sets["generated pages"] = generated_examples(limit, settings.density)
        result = calibration.calibrate(Models(settings), sets, progress)
    result.profile.save(out)
    scores = np.array(result.profile.scores)
    draw_heat_maps({model: scores}, picture)
    (show_json if as_json else _print_text)(
        {
            "profile": str(out),
            "heat_map": str(picture),
            "heads": scores.size,
            "threshold": midpoint(scores),
            "above_threshold": int((scores > midpoint(scores)).sum()),
            "top": [
                {"head": head, "score": scores[head]} for head in result.profile.heads[: settings.top_heads]
            ],
            "held_out": {name: test._asdict() for name, test in result.held_out.items()},
        }
    )


def _print_text(found: dict[str, Any]) -> None:
    show("{above_threshold} of {heads} heads score above the midpoint, {threshold:.2f}.".format_map(found))
    show("Best (layer, head): " + ", ".join(f"{top['head']} {top['score']:.2f}" for top in found["top"]))
    for name, test in found["held_out"].items():
        show(
            f"On {test['questions']} held-out questions of {name}: recall {test['recall']:.0%}, "
            f"returning {test['text_returned']:.0%} of the text. Random heads: {test['random_recall']:.0%}."
        )
    show(f"Wrote {found['profile']} and {found['heat_map']}.")
