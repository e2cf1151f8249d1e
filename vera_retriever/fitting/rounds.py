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
    for barred in (*(WITHOUT_MODELS if foreign and start is None else ()), ()):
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
    """The model's own rounds are seldom run, so they have few cases and weigh only their own signals."""
    samples = [case.sample for case in cases if case.weight and case.search.clues.english]
    names = [name for name in samples[0].columns if not name.startswith(barred)]
    if step.name in ("tokens", "pixels"):
        return blank_network(samples, ["so_far", *(name for name in names if name.startswith(step.name))], 0)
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
        if not samples or (trust and step.name == "pixels"):
            return start
        return _weigh_shift(samples, start) if step.name == "pixels" else fit_network(samples, start, trust)

    by_fold = {fold: without(fold) for fold in {case.fold for case in cases}}
    for case in cases:
        case.search.clues.logits = by_fold[case.fold].logits(case.search.clues.columns)
    return without(None)


def _weigh_shift(samples: Sequence[Sample], start: Network) -> Network:
    """These pages are mostly generated, so they say how far to trust a look and leave the scale alone."""

    def network(weight: float) -> Network:
        return replace(start, centre=np.zeros(2), spread=np.ones(2), output=np.array([1.0, weight, 0.0]))

    def loss(network: Network) -> float:
        odds = ((s, np.exp(network.logits(s.columns))) for s in samples if s.labels.any())
        return sum(s.weight * np.log(each.sum() / (each @ s.labels)) for s, each in odds)

    return min(map(network, np.arange(0, 1.01, 0.1)), key=loss)
