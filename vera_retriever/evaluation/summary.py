"""Results gathered into means and paired comparisons, each with its interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vera_retriever.evaluation.intervals import Estimate, estimate, mean_of
from vera_retriever.evaluation.measures import Result

PEERS = ("bm25", "hybrid", "reranked")
BANDS = 5
BASELINES = ("none", "fused:evidence=false")

Statistic = Callable[[np.ndarray], np.ndarray]
Table = dict[str, dict[str, Estimate | None]]
"""By row, then by column."""


@dataclass(frozen=True)
class Comparison:
    """Methods beside one other, over every set that has the measure."""

    measure: str
    against: str
    sets: list[str]
    overall: Table
    differences: Table
    """By method, then by set."""


@dataclass(frozen=True)
class SetSummary:
    questions: int
    documents: int
    overall: Table
    by_kind: dict[str, Table]


@dataclass(frozen=True)
class Summary:
    sets: dict[str, SetSummary]
    comparisons: list[Comparison]
    calibration: Table


def summarise(results: Sequence[Result]) -> Summary:
    sets = {}
    for name, of_set in _grouped(results, "data_set").items():
        kinds = _grouped(of_set, "kind")
        sets[name] = SetSummary(
            len(_grouped(of_set, "question")),
            len(_grouped(of_set, "document")),
            _means(of_set),
            {kind: _means(kinds[kind]) for kind in sorted(kinds)} if len(kinds) > 1 else {},
        )
    return Summary(sets, _comparisons(results), _calibration(results))


def _grouped(results: Sequence[Result], field: str) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(getattr(result, field), []).append(result)
    return groups


def _means(results: Sequence[Result]) -> Table:
    return {
        method: {
            name: mean_of([result.measures[name] for result in group if name in result.measures])
            for name in dict.fromkeys(name for result in group for name in result.measures)
        }
        for method, group in _grouped(results, "method").items()
    }


def _calibration(results: Sequence[Result]) -> Table:
    """The mean gap between first results' scores and how often they are on a right page, in five bands."""
    table: Table = {}
    for method, group in _grouped([r for r in results if "first_score" in r.measures], "method").items():
        scores, wrong = np.array([[r.measures["first_score"], r.measures["wrong_page"]] for r in group]).T
        gaps = np.eye(BANDS)[(scores * BANDS).astype(int).clip(max=BANDS - 1)] * (scores - 1 + wrong)[:, None]
        table[method] = {"error": estimate(lambda means: np.abs(means[..., 0, :]).sum(axis=-1), [gaps])}
    return table


def _comparisons(results: Sequence[Result]) -> list[Comparison]:
    comparisons = []
    for name, pooled in (("missed", False), ("wrong_page", True)):
        methods = _grouped([result for result in results if name in result.measures], "method")
        if len(methods) > 1:
            each = [
                _compare(methods, name, peer, pooled) for peer in methods if peer.partition(":")[0] in PEERS
            ]
            comparisons += sorted(each, key=lambda c: c.overall[c.against]["value"] or ())[:1]
    methods = _grouped([result for result in results if "f1" in result.measures], "method")
    if len(methods) > 1:
        comparisons += [
            _compare(methods, "f1", baseline, True) for baseline in BASELINES if baseline in methods
        ]
    return comparisons


def _compare(methods: dict[str, list[Result]], name: str, against: str, pooled: bool) -> Comparison:
    """`pooled` weighs every question alike; otherwise the sets' means are summed."""
    theirs = {(result.data_set, result.question): result.measures[name] for result in methods[against]}

    def total(means: np.ndarray, column: int) -> np.ndarray:
        return (
            np.average(means[..., column], axis=-1, weights=sizes) if pooled else means[..., column].sum(-1)
        )

    statistics: dict[str, Statistic] = {
        "value": lambda means: total(means, 0),
        "difference": lambda means: total(means, 0) - total(means, 1),
        "ratio": lambda means: total(means, 0) / total(means, 1),
    }
    if name == "f1":
        statistics["gain"] = lambda means: total(means, 0) / total(means, 1) - 1
        statistics["extra_tokens"] = lambda means: total(means, 2)
        statistics["extra_share"] = lambda means: total(means, 2) / (total(means, 3) - total(means, 2))
        del statistics["ratio"]
    overall: Table = {}
    differences: Table = {}
    for method, group in methods.items():
        sets = {
            data_set: np.array(
                [_columns(result, name, theirs[data_set, result.question]) for result in of_set]
            )
            for data_set, of_set in _grouped(group, "data_set").items()
        }
        sizes = [len(values) for values in sets.values()]
        overall[method] = {key: estimate(rule, list(sets.values())) for key, rule in statistics.items()}
        if method != against:
            differences[method] = {key: mean_of(list(v[:, 0] - v[:, 1])) for key, v in sets.items()}
    return Comparison(name, against, list(sets), overall, differences)


def _columns(result: Result, name: str, theirs: float) -> list[float]:
    measures = result.measures
    return [measures[name], theirs, measures.get("extra_tokens", 0), measures.get("tokens", 0)]
