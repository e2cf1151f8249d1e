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

DEPTH = 0.78
"""The share of the layers that a probe reads. Later ones cost time and add next to nothing."""
DECAY = 6.0


class ProbeSample(NamedTuple):
    attention: np.ndarray
    """(2, heads, units), for the heads of `probed_heads`."""
    labels: np.ndarray
    weight: float = 1.0
    known: np.ndarray | None = None
    """Logits from other signals. The probe then learns what they lack."""


def probed_heads(models: Models) -> list[Head]:
    model = models.encoder.model
    return model.all_heads[: max(round(model.layers * DEPTH), 1) * model.heads_per_layer]


def fit_probe(samples: Sequence[ProbeSample], heads_per_layer: int, decay: float = DECAY) -> np.ndarray:
    """(2, layers, heads) weights, by a softmax loss. They decay the more, the fewer the samples."""
    samples = [sample for sample in samples if sample.labels.any()]
    features = torch.from_numpy(
        np.hstack([probe_features(s.attention).reshape(-1, len(s.labels)) for s in samples])
    ).float()
    sizes = [len(sample.labels) for sample in samples]
    owner = torch.repeat_interleave(torch.tensor(sizes))
    labels = torch.from_numpy(np.hstack([sample.labels for sample in samples])).float()
    known = torch.from_numpy(
        np.hstack([np.zeros(len(s.labels)) if s.known is None else s.known for s in samples])
    ).float()
    counts = torch.tensor([sample.weight for sample in samples])
    counts *= len(samples) / counts.sum()
    weights, trust = torch.zeros(len(features), requires_grad=True), torch.zeros((), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, trust], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = (weights @ features + trust * known).clamp(-40, 40).exp()
        of_all, of_evidence = (
            torch.zeros(len(sizes)).index_add(0, owner, part) for part in (odds, odds * labels)
        )
        total = (
            counts @ (of_all.log() - of_evidence.log()) + decay * len(samples) ** 0.5 * weights.square().sum()
        ) / len(samples)
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().double().numpy().reshape(2, -1, heads_per_layer).round(5)


def probe_samples(models: Models, example: Example, with_tokens: bool = True) -> dict[str, ProbeSample]:
    """The example's pages seen as patches, and its likeliest units by their words read as tokens."""
    pages = {("", page.number): page for page in example.pages}
    pool, heads = Pool.of(list(pages), pages), probed_heads(models)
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
        read = models.heads.read_texts(as_read(pool, chosen), example.question, heads)
        samples["tokens"] = ProbeSample(read, labels[chosen])
    return samples


def in_boxes(unit: Unit, example: Example) -> float:
    """1 if the unit covers most of the evidence, or the evidence most of the unit."""
    shared = sum(part.own.overlap(box) for part in unit.parts for box in example.evidence.get(part.page, ()))
    evidence = sum(box.area for boxes in example.evidence.values() for box in boxes)
    return float(shared > min(sum(part.own.area for part in unit.parts), evidence) / 2)
