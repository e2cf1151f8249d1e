"""The paper's studies. Each adds its tables and figures to a report."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from vera_retriever.errors import UsageError
from vera_retriever.evaluation.examples import examples_of
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.intervals import estimate
from vera_retriever.evaluation.methods import ComparedMethod
from vera_retriever.evaluation.plots import draw_lines
from vera_retriever.evaluation.questions import DataSet, Material, Question, by_document
from vera_retriever.evaluation.report import TITLES, Report
from vera_retriever.evaluation.runner import run
from vera_retriever.heads.calibration import score_example
from vera_retriever.heads.comparison import compare_profiles
from vera_retriever.heads.heatmap import draw_heat_maps
from vera_retriever.heads.needle import NEEDLES_A_TEXT, haystack
from vera_retriever.heads.score import best_heads, midpoint, spearman
from vera_retriever.model.profiles import HeadProfile
from vera_retriever.settings import Settings

Given = Mapping[str, Any]
"""Settings as the user gave them."""


def masking(
    report: Report, experiment: Experiment, sets: Sequence[DataSet], settings: Given, draws: int
) -> None:
    """Table 1: answers from the pages alone, with VER, OCR or random heads silenced."""
    specs = ["none", "none:mask=ver", "none:mask=ocr", f"none:mask=random,draws={draws}"]
    methods = [ComparedMethod.parse(spec, settings) for spec in specs]
    results = run(experiment, sets, methods)
    plain = methods[0].settings
    report.data["masked"] = masked = {
        "VER": experiment.models(plain).heads.at_moment,
        "OCR": experiment.ocr_heads(plain),
    }
    report.table("Masked", {kind: {"Heads": _listed(heads)} for kind, heads in masked.items()})
    report.add_results(results)


def sweep(
    report: Report,
    experiment: Experiment,
    sets: Sequence[DataSet],
    settings: Given,
    values: Mapping[str, Sequence[str]],
) -> None:
    """Table 5 and Figure 7: the paper's recipe with one setting changed at a time."""
    # These change the pages, and so also the answers that use no evidence.
    lines = {
        s: ["paper", "none"] if experiment.answers and s in ("density", "resolution") else ["paper"]
        for s in values
    }
    methods = {
        (setting, name, value): ComparedMethod.parse(f"{name}:{setting}={value}", settings)
        for setting, names in lines.items()
        for value in values[setting]
        for name in names
    }
    baseline = [ComparedMethod.parse("none", settings)] if experiment.answers else []
    summary = report.add_results(run(experiment, sets, [*baseline, *methods.values()]))
    measures = ["recall", "text_returned", *["f1"] * experiment.answers]
    for setting, names in lines.items():
        panels = {
            f"{data_set}: {TITLES[measure]}": {
                name: {
                    v: of_set.overall[methods[setting, name, v].label].get(measure) for v in values[setting]
                }
                for name in names
            }
            for data_set, of_set in summary.sets.items()
            for measure in measures
        }
        report.heading(setting)
        draw_lines(panels, setting, report.picture(setting))


def length(
    report: Report, experiment: Experiment, tasks: Mapping[str, Mapping[int, DataSet]], settings: Given
) -> None:
    """Figure 1: each task, at each length in characters, with the context as pages and as text."""
    forms = {"As images": "none", "As text": "text"}
    sets = [data for by_length in tasks.values() for data in by_length.values()]
    summary = report.add_results(
        run(experiment, sets, [ComparedMethod.parse(name, settings) for name in forms.values()])
    )
    panels = {
        f"{task}: {TITLES['f1']}": {
            form: {
                f"{size:,}": summary.sets[data.name].overall[name].get("f1")
                for size, data in by_length.items()
            }
            for form, name in forms.items()
        }
        for task, by_length in tasks.items()
    }
    report.heading("By length")
    draw_lines(panels, "Characters", report.picture("lines"))


def needle_set(characters: int, count: int) -> DataSet:
    questions = []
    for seed in range(-(-count // NEEDLES_A_TEXT)):
        text, needles = haystack(characters, seed)
        document = Material(f"haystack {seed}", text)
        questions += [
            Question(f"{seed}-{key}", asked, document, (key,), rule="contains") for asked, key in needles
        ]
    return DataSet(f"needle length={characters}", tuple(questions[:count]))


def correlation(report: Report, experiment: Experiment, sets: Sequence[DataSet], given: Given) -> None:
    """Figures 4 and 5: how few heads score high on each set, and how alike the sets rank them."""
    settings = Settings.parse(**given)
    scores = {data.name: _scores_by_question(experiment, data, settings) for data in sets}
    tables = {name: each.mean(axis=0) for name, each in scores.items()}
    flat = {name: each.reshape(len(each), -1) for name, each in scores.items()}
    share_above = np.vectorize(lambda means: (means > midpoint(means)).mean(), signature="(1,n)->()")
    rank_correlation = np.vectorize(lambda means: spearman(*means), signature="(2,n)->()")
    sparsity = {
        name: {
            "Questions": len(scores[name]),
            "Midpoint": midpoint(table),
            "Heads above": int((table > midpoint(table)).sum()),
            "Share above": estimate(share_above, [flat[name]]),
            "Best heads": _listed(best_heads(table, settings.top_heads)),
        }
        for name, table in tables.items()
    }
    pairs: dict[str, dict[str, Any]] = {}
    for first, second in combinations(flat, 2):
        pairs.setdefault(first, {})[second] = estimate(rank_correlation, [flat[first], flat[second]])
    report.data |= {
        "sparsity": sparsity,
        "spearman": pairs,
        "scores": {n: t.tolist() for n, t in tables.items()},
    }
    report.table("Set", sparsity)
    report.table("Spearman correlation", pairs)
    draw_heat_maps(tables, report.picture("heads"))


def profiles(report: Report, before: HeadProfile, after: HeadProfile) -> None:
    """Table 2."""
    report.data["change"] = change = compare_profiles(before, after)
    rows = {
        name: {
            "Model": profile.model,
            "Top 5%, threshold": change.threshold[at],
            "Top 5%, mean": change.mean_score[at],
            "Origin": profile.origin,
        }
        for at, (name, profile) in enumerate([("Before", before), ("After", after)])
    }
    report.table("Profile", rows)
    report.paragraph(
        f"Improved: {change.improved} of the {change.top_heads} top heads. Newly above the midpoint: "
        f"{change.new_heads}. Spearman correlation: {change.spearman:.3f}."
    )
    draw_heat_maps(
        {"Before": np.array(before.scores), "After": np.array(after.scores)}, report.picture("heads")
    )


def _scores_by_question(experiment: Experiment, data: DataSet, settings: Settings) -> np.ndarray:
    """(questions, layers, heads), for the questions whose evidence is found."""
    examples = cache(partial(examples_of, data.questions, experiment.read_options(settings)))

    def score(question: Question) -> list[list[float]] | None:
        example = examples().get(question)
        return score_example(experiment.models(settings), example)[0].tolist() if example else None

    identity, scores = experiment.identity(settings), []
    for done, question in enumerate(q for group in by_document(data.questions).values() for q in group):
        experiment.progress(f"Scoring heads on {data.name}", done, len(data.questions))
        asked = question.document.digest, question.text, question.evidence_texts, question.evidence_pages
        if table := experiment.remember("scores", [identity, asked], partial(score, question)):
            scores.append(table)
    if not scores:
        raise UsageError(f"{data.name} has no labelled evidence that is found in its documents.")
    return np.array(scores)


def _listed(heads: Sequence[tuple[int, int]]) -> str:
    return " ".join(map(str, heads))
