"""Scoring every head of a model on examples, and testing the best on examples that were held out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vera_retriever.errors import UsageError
from vera_retriever.heads.examples import Example
from vera_retriever.heads.probes import fit_probe, probe_samples, probed_heads
from vera_retriever.heads.score import best_heads, coverage, random_heads, ver_scores
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.profiles import HeadProfile
from vera_retriever.model.tokens import Head
from vera_retriever.models import Models
from vera_retriever.progress import Progress, silent
from vera_retriever.units.patches import PatchWeights, overlaps, top_patches, touched_rows
from vera_retriever.vision.views import PageView

HEADS_KEPT = 20
RANDOM_DRAWS = 10


class HeldOut(NamedTuple):
    """The paper's recipe on questions that played no part in choosing the heads."""

    questions: int
    recall: float
    text_returned: float
    random_recall: float
    """With as many random heads, averaged over draws."""


@dataclass(frozen=True)
class Calibration:
    profile: HeadProfile
    held_out: dict[str, HeldOut]
    """By set of examples."""


def calibrate(
    models: Models, sets: Mapping[str, Sequence[Example]], progress: Progress = silent
) -> Calibration:
    """Rank heads by their mean VER score, and fit the probes. The named `sets` weigh the same."""
    parts = {name: _hold_out(name, examples) for name, examples in sets.items()}
    means, samples = [], defaultdict(list)
    for name, (examples, _) in parts.items():
        total = np.zeros(1)
        for done, example in enumerate(examples):
            progress(f"Scoring heads on {name}", done, len(examples))
            total = total + score_example(models, example)
            for kind, sample in probe_samples(models, example).items():
                if sample.labels.any():
                    samples[kind].append(sample._replace(weight=1 / len(examples)))
        means.append(total / len(examples))
    at_moment, at_question = np.mean(means, axis=0)
    settings = models.settings
    checkpoint = Checkpoint.find(settings.model, settings.model_options)
    counts = ", ".join(f"{name} ({len(examples)})" for name, (examples, _) in parts.items())
    kept = max(HEADS_KEPT, settings.top_heads)
    profile = HeadProfile(
        model=checkpoint.name,
        layers=models.encoder.model.layers,
        heads_per_layer=models.encoder.model.heads_per_layer,
        heads=best_heads(at_moment, kept),
        origin=f"Measured by vera calibrate at resolution {settings.resolution}. Questions: {counts}.",
        question_heads=best_heads(at_question, kept),
        scores=at_moment.round(3).tolist(),
        weights=checkpoint.weights,
        probes={
            kind: fit_probe(kind, found, probed_heads(models, kind)).tolist()
            for kind, found in samples.items()
        },
    )
    chosen = profile.heads[: settings.top_heads]
    tests = {name: _test(models, chosen, held, name, progress) for name, (_, held) in parts.items()}
    return Calibration(profile, tests)


def score_example(models: Models, example: Example) -> np.ndarray:
    """(2, layers, heads): VER scores at the retrieval token and at the question's tokens."""
    model = models.encoder.model
    views = PageView.of(example.pdf, example.pages)
    probes = models.heads.probe(views, example.question, model.all_heads)
    attention = np.concatenate([np.stack([seen.at_moment, seen.at_question]) for seen in probes], axis=-1)
    covered = np.concatenate(
        [coverage(models.encoder.features(v).boxes, example.evidence.get(v.page.number, ())) for v in views]
    )
    return ver_scores(attention, covered).reshape(2, model.layers, model.heads_per_layer)


def attend_with_each(
    models: Models, views: Sequence[PageView], question: str, groups: Sequence[Sequence[Head]]
) -> list[list[PatchWeights]]:
    """The paper's attention on each page, for each group of heads, all from one probe."""
    heads = sorted({head for group in groups for head in group})
    probes = models.heads.probe(views, question, heads)
    places = [[heads.index(head) for head in group] for group in groups]
    return [
        [models.heads.weigh(v, seen.at_moment[at]) for v, seen in zip(views, probes, strict=True)]
        for at in places
    ]


def _hold_out(name: str, examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Hold out the last quarter of the documents or, where there is only one, of the questions."""
    if len(examples) < 2:
        raise UsageError(
            f"Calibration needs two questions with labelled evidence; {name} has {len(examples)}."
        )
    groups: dict[bytes, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.pdf, []).append(example)
    units = list(groups.values()) if len(groups) > 1 else [[example] for example in examples]
    cut = len(units) - max(len(units) // 4, 1)
    return [e for unit in units[:cut] for e in unit], [e for unit in units[cut:] for e in unit]


def _test(
    models: Models, heads: list[Head], examples: list[Example], name: str, progress: Progress
) -> HeldOut:
    shape = models.encoder.model.layers, models.encoder.model.heads_per_layer
    results = []
    for done, example in enumerate(examples):
        progress(f"Testing on held-out questions of {name}", done, len(examples))
        drawn = (random_heads(*shape, len(heads), n, example.question) for n in range(RANDOM_DRAWS))
        views = PageView.of(example.pdf, example.pages)
        attention = attend_with_each(models, views, example.question, [heads, *drawn])
        results.append(
            [recall_and_share(example, top_patches(a, models.settings.top_patches)) for a in attention]
        )
    recalls, shares = np.mean(results, axis=0).T
    return HeldOut(len(examples), float(recalls[0]), float(shares[0]), float(recalls[1:].mean()))


def recall_and_share(example: Example, patches: Sequence[PatchWeights]) -> tuple[float, float]:
    """The shares of the evidence's text, and of all text, in the rows that each page's `patches` touch.

    Evidence that holds no text counts as found when a patch lies on it.
    """
    returned: list[bool] = []
    lengths: list[int] = []
    areas: list[float] = []
    on_evidence = False
    for page, chosen in zip(example.pages, patches, strict=True):
        evidence = example.evidence.get(page.number, ())
        touched = {place for run, _ in touched_rows(page, chosen) for place in run}
        returned += [place in touched for place in range(len(page.rows))]
        lengths += [len(row.text) for row in page.rows]
        areas += [sum(row.box.overlap(box) for box in evidence) for row in page.rows]
        on_evidence |= bool(overlaps(evidence, chosen.boxes).any())
    recall = np.dot(returned, areas) / sum(areas) if any(areas) else on_evidence
    return float(recall), float(np.dot(returned, lengths) / max(sum(lengths), 1))
