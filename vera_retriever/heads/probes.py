"""Linear probes over all heads: which of a few units is the evidence, from the attention on each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from vera_retriever.heads.examples import Example
from vera_retriever.model.tokens import Head
from vera_retriever.models import Models
from vera_retriever.ranking.rarity import TermWeights
from vera_retriever.search.reading import UNITS_READ, as_read
from vera_retriever.text.words import stems
from vera_retriever.units.pool import Pool
from vera_retriever.units.unit import PICTURE, Unit
from vera_retriever.vision.heads import probe_features
from vera_retriever.vision.views import PageView

LAYERS = {"tokens": (0.44, 0.66), "patches": (0.0, 0.78)}
"""The stretch of the layers that each probe reads. Later ones cost time and add next to nothing."""
DECAY = 6.0
FREE_SHARE = 0.5
"""Free weights learn what evidence looks like in the documents at hand, which misleads on other kinds."""


class ProbeSample(NamedTuple):
    attention: np.ndarray
    """(readers, heads, units), for the heads of `probed_heads`."""
    labels: np.ndarray
    weight: float = 1.0
    known: np.ndarray | None = None
    """Logits from other signals. The probe then learns what they lack."""


def probed_heads(models: Models, kind: str) -> list[Head]:
    model = models.encoder.model
    first, end = (round(model.layers * share) for share in LAYERS[kind])
    end = max(end, 1)
    return model.all_heads[min(first, end - 1) * model.heads_per_layer : end * model.heads_per_layer]


def fit_probe(kind: str, samples: Sequence[ProbeSample], heads: Sequence[Head]) -> np.ndarray:
    """(readers, layers, heads) weights for `heads`, which are whole layers; those of earlier layers are 0."""
    samples = [sample for sample in samples if sample.labels.any()]
    features = np.concatenate([probe_features(kind, sample.attention) for sample in samples], axis=-1)
    weights = _fit_weights(samples, features)
    if kind == "tokens":
        # What the question adds to the attention from before it owes nothing to a unit's length or place.
        gains = _fit_weights(samples, features[:-1] - features[-1], positive=True)
        contrast = np.vstack([gains, -gains.sum(axis=0)])
        weights = FREE_SHARE * weights + (1 - FREE_SHARE) * contrast
    layers, places = np.array(heads).T
    grid = np.zeros((len(weights), layers.max() + 1, places.max() + 1))
    grid[:, layers, places] = weights
    return grid.round(5)


def _fit_weights(samples: Sequence[ProbeSample], features: np.ndarray, positive: bool = False) -> np.ndarray:
    """By a softmax loss on (readers, heads, all units). They decay the more, the fewer the samples."""
    values = torch.from_numpy(features).float().flatten(0, 1)
    sizes = [len(sample.labels) for sample in samples]
    owner = torch.repeat_interleave(torch.tensor(sizes))
    labels = torch.from_numpy(np.hstack([sample.labels for sample in samples])).float()
    known = torch.from_numpy(
        np.hstack([np.zeros(len(s.labels)) if s.known is None else s.known for s in samples])
    ).float()
    counts = torch.tensor([sample.weight for sample in samples])
    counts *= len(samples) / counts.sum()
    # A positive weight is a square, which starts off zero so that it can move.
    free = torch.full((len(values),), 0.03 * positive, requires_grad=True)
    trust, power = torch.zeros((), requires_grad=True), 2 if positive else 1
    optimiser = torch.optim.LBFGS([free, trust], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        weights = free**power
        odds = (weights @ values + trust * known).clamp(-40, 40).exp()
        of_all, of_evidence = (
            torch.zeros(len(sizes)).index_add(0, owner, part) for part in (odds, odds * labels)
        )
        total = (
            counts @ (of_all.log() - of_evidence.log()) + DECAY * len(samples) ** 0.5 * weights.square().sum()
        ) / len(samples)
        total.backward()
        return total

    optimiser.step(loss)
    return (free.detach().double() ** power).numpy().reshape(features.shape[:2])


def probe_samples(models: Models, example: Example, with_tokens: bool = True) -> dict[str, ProbeSample]:
    """The example's pages seen as patches, and its likeliest units by their words read as tokens."""
    pages = {("", page.number): page for page in example.pages}
    pool, heads = Pool.of(list(pages), pages), probed_heads(models, "patches")
    labels = np.array([in_boxes(unit, example) for unit in pool.units])
    patches = models.heads.read_pages(PageView.of(example.pdf, example.pages), example.question, heads)
    seen, attention = pool.attention_on_units(dict(zip(pages, patches, strict=True)))
    samples = {"patches": ProbeSample(attention, labels[seen])}
    words = TermWeights(stems, [unit.in_context for unit in pool.units])
    promise = words.coverage(stems(example.question), words.terms) + (
        np.arange(len(labels)) == labels.argmax()
    )
    chosen = sorted(
        n for n in np.argsort(-promise, kind="stable")[:UNITS_READ].tolist() if pool.units[n].text != PICTURE
    )
    if with_tokens and len(chosen) > 1:
        read = models.heads.read_texts(
            as_read(pool, chosen), example.question, probed_heads(models, "tokens")
        )
        samples["tokens"] = ProbeSample(read, labels[chosen])
    return samples


def in_boxes(unit: Unit, example: Example) -> float:
    """1 if the unit covers most of the evidence, or the evidence most of the unit."""
    shared = sum(part.own.overlap(box) for part in unit.parts for box in example.evidence.get(part.page, ()))
    evidence = sum(box.area for boxes in example.evidence.values() for box in boxes)
    return float(shared > min(sum(part.own.area for part in unit.parts), evidence) / 2)
