"""Fitting a ranker round by round, on searches that run the pipeline's own steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vera_retriever.fitting.cases import Case
from vera_retriever.fitting.networks import Sample, blank_network, fit_network
from vera_retriever.progress import Progress, silent
from vera_retriever.ranking.ranker import Network, Ranker
from vera_retriever.search.pipeline import ROUNDS, Round

FOLDS = 3
WIDTH = 8
TRUST = 100
"""How many of a user's questions the shipped weights are worth."""
WITHOUT_MODELS = (("cross_", "dense_"), ("cross_",))
"""The columns that another language leaves out: with an English embedder, and with a multilingual one."""

OWN_SIGNALS = {"tokens": ("tokens_",), "pixels": ("pixels_",), "names": ("document_behind", "page_named")}
"""These rounds bear on few questions, and so weigh nothing else."""
SHIFTS = {"pixels": 1.0, "names": 4.0}
"""These only add to the score so far, by weights up to this: their cases are easier than real questions."""

Watcher = Callable[[Round, bool], None]
"""Called before each round with False, and after it with True."""


def fit_ranker(
    cases: Sequence[Case],
    start: Ranker | None = None,
    watch: Watcher = lambda step, done: None,
    progress: Progress = silent,
    foreign: bool = True,
) -> Ranker:
    """Leaves each case with the logits of networks that never saw its fold. `start` is only adjusted."""
    networks: dict[str, list[Network]] = {}
    for case in cases:
        ROUNDS[0].prepare(case.search)
    first_columns = [case.search.clues.columns for case in cases]
    for barred in (*(WITHOUT_MODELS if foreign and start is None else ()), ()):
        for case, columns in zip(cases, first_columns, strict=True):
            case.search.clues.columns = dict(columns)
        for done, step in enumerate(ROUNDS[:2] if barred else ROUNDS):
            progress("Fitting", done, len(ROUNDS))
            if not barred:
                watch(step, False)
            active = [case for case in cases if not done or step.prepare(case.search)]
            if start is None:
                networks.setdefault(step.name, []).insert(
                    0, _fit(step, active, _blank(step, active, barred), 0)
                )
            else:
                networks[step.name] = _adjusted(step, active, start.networks[step.name])
            if not barred:
                watch(step, True)
    return Ranker(networks)


def _blank(step: Round, cases: Sequence[Case], barred: tuple[str, ...]) -> Network:
    samples = [case.sample for case in cases if case.weight and case.search.clues.english]
    names = [name for name in samples[0].columns if not name.startswith(barred)]
    if step.name in OWN_SIGNALS:
        return blank_network(
            samples, ["so_far", *(n for n in names if n.startswith(OWN_SIGNALS[step.name]))], 0
        )
    if step is ROUNDS[0]:
        names = [name for signal in step.signals for name in signal(cases[0].search.clues) if name in names]
    return blank_network(samples, names, WIDTH)


def _adjusted(step: Round, cases: Sequence[Case], networks: Sequence[Network]) -> list[Network]:
    """Each network, on the cases that it would rank."""
    adjusted = []
    for network in networks:
        its = [case for case in cases if network.can_weigh(case.search.clues.columns)]
        cases = [case for case in cases if not network.can_weigh(case.search.clues.columns)]
        adjusted.append(_fit(step, its, network, TRUST))
    return adjusted


def _fit(step: Round, cases: Sequence[Case], start: Network, trust: float) -> Network:
    def without(fold: int | None) -> Network:
        samples = [
            c.sample for c in cases if c.weight and c.fold != fold and start.can_weigh(c.sample.columns)
        ]
        if not samples or (trust and step.name in SHIFTS):
            return start
        return (
            _weigh_shift(samples, start, SHIFTS[step.name])
            if step.name in SHIFTS
            else fit_network(samples, start, trust)
        )

    by_fold = {fold: without(fold) for fold in {case.fold for case in cases}}
    for case in cases:
        case.search.clues.logits = by_fold[case.fold].logits(case.search.clues.columns)
    return without(None)


def _weigh_shift(samples: Sequence[Sample], start: Network, most: float) -> Network:
    """Each weight in turn, by the loss of a right first result."""
    count = len(start.inputs)
    plain = replace(start, centre=np.zeros(count), spread=np.ones(count), output=np.eye(count + 1)[0])
    tables = [(s, plain.values(s.columns)) for s in samples if s.right.any()]
    tables = [(s, values) for s, values in tables if values[:, 1:count].any()]

    def loss(output: np.ndarray) -> float:
        odds = ((s, np.exp(values @ output)) for s, values in tables)
        return sum(s.weight * np.log(each.sum() / (each @ s.right)) for s, each in odds)

    output = plain.output
    for direction in [*np.eye(count + 1)[1:count]] * 2:
        output = min(
            (output * (1 - direction) + weight * direction for weight in np.linspace(-most, most, 81)),
            key=loss,
        )
    return replace(plain, output=output)
