"""`vera fit`: adjust the ranking to labelled questions."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from vera_retriever.cli.common import AsJson, Heads, Model, OcrLanguage, Set, gather_settings
from vera_retriever.cli.evaluate import Limit, Sets
from vera_retriever.cli.terminal import progress_on_stderr, show, show_json
from vera_retriever.errors import UsageError


def fit(
    sets: Sets,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The ranker to write.")],
    split: Annotated[str, typer.Option(help="The split to fit on, or all.")] = "dev",
    limit: Limit = None,
    model: Model = None,
    heads: Heads = None,
    ocr_language: OcrLanguage = "eng",
    pairs: Set = None,
    as_json: AsJson = False,
) -> None:
    """Adjust the ranking to your own labelled questions."""
    from vera_retriever.documents import ReadOptions
    from vera_retriever.evaluation.datasets import load_sets
    from vera_retriever.settings import Settings
    from vera_retriever.temporary import TemporaryFolder

    settings = Settings.parse(**gather_settings(pairs, model=model, heads=heads))
    options = ReadOptions(ocr_language=ocr_language, density=settings.density)
    if out.is_dir() or not out.parent.is_dir():
        raise UsageError(f"--out must name a file in a folder that exists, not {out}.")
    data = load_sets(sets, split, limit)
    from vera_retriever.fitting.adjusting import adjust_ranker

    with progress_on_stderr() as progress, closing(TemporaryFolder()) as work:
        result = adjust_ranker(data, settings, options, work.path, progress)
    result.ranker.save(out)
    if as_json:
        show_json(vars(result) | {"ranker": str(out)})
        return
    show(
        f"The first result is right for {result.right_after} of {result.questions} held-out questions, "
        f"and was for {result.right_before}."
    )
    advice = (
        f"Use it with --set ranker={out}."
        if result.right_after > result.right_before
        else "It is no better: label more questions."
    )
    show(f"Wrote {out}. {advice}")
