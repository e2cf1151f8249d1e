"""Fits the networks of `method="fused"` on the dev splits of text sets and on generated pages.

    python benchmarks/fit_fusion.py DATA --work FOLDER [--write]

What the models saw is kept in FOLDER, so after the first run a change to the features takes seconds to try.
The figures printed are cross-validated by document.
"""

import argparse
import hashlib
import json
import pickle
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch

from vera_retriever import VERAIndex
from vera_retriever.evaluation.datasets import load_set
from vera_retriever.evaluation.overlap import evidence_missed, evidence_precision
from vera_retriever.evaluation.questions import by_document
from vera_retriever.evidence.passages import fused_passages
from vera_retriever.heads.generated import generated_examples
from vera_retriever.ranking import ranker
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.columns import AFTER_FIRST_SCORES, FIRST_ROUND, SECOND_ROUND, columns_of
from vera_retriever.search.looks import choose_to_reread, look_at_pages, reread
from vera_retriever.search.stored import reading

SETS = ("xquad:join=4,limit=120", "tatqa", "hotpotqa", "qasper", "musique")
GENERATED = 72
THRESHOLDS = 0.1, 0.2, 0.3, 0.5
FOLDS, WIDTH, STEPS, DECAY = 4, 12, 250, 2e-3
ATTENTION = ("moment_", "question_shown", "question_share", "question_lift", "question_paragraph", "text_")
ENGLISH = ("chunk_", "dense_", "sentence_", "text_")


@dataclass
class Case:
    name: str
    group: str
    fold: int
    clues: Clues
    labels: np.ndarray
    evidence: tuple
    columns: dict = field(default_factory=dict)


def documents(data):
    """(set, key, text or PDF, [(question, evidence texts, evidence boxes)]) for each document."""
    for spec in SETS:
        groups = list(by_document(load_set(f"{data}/{spec}", "dev").questions).items())
        for n, (document, questions) in enumerate(groups):
            asked = [(question.text, question.evidence_texts, None) for question in questions]
            if len(questions) > 1 or n % 4 == 0:
                # Another document's question teaches what "nothing here answers it" looks like.
                asked.append((groups[n - 1][1][0].text, (), None))
            yield spec.partition(":")[0], document.digest, document.content, asked
    generated = defaultdict(list)
    for example in generated_examples(GENERATED):
        generated[example.pdf].append((example.question, (), example.evidence))
    for pdf, asked in generated.items():
        yield "generated", hashlib.sha256(pdf).hexdigest(), pdf, asked


def kept(path, compute):
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def first_look(index, question):
    with reading(index.store, None) as collection:
        shortlist = collection.shortlist(question, 20, index.models)
        clues = Clues(question, shortlist.pool, shortlist.chunks)
        look_at_pages(clues, collection.pages, shortlist.looked_at, index.models)
    return clues


def second_look(clues, chosen, models):
    reread(clues, chosen, models)
    return clues


def gather(data, work):
    for group, key, content, asked in documents(data):
        index = VERAIndex(work / key[:16])
        index.add_text(content, source=key) if isinstance(content, str) else index.add(content)
        for question, evidence, boxes in asked:
            name = hashlib.sha256(f"{key} {question}".encode()).hexdigest()[:16]
            clues = kept(work / name, partial(first_look, index, question))
            labels = np.array([label(unit, evidence, boxes) for unit in clues.pool.units])
            fold = int(name, 16) % FOLDS if group == "xquad" else int(key, 16) % FOLDS
            yield Case(name, group, fold, clues, labels, evidence, columns_of(FIRST_ROUND, clues))


def label(unit, evidence, boxes):
    if boxes is None:
        return evidence_precision(evidence, [unit.text])
    parts = [(part.own, box) for part in unit.parts for box in boxes.get(part.page, ())]
    smaller = min(sum(part.own.area for part in unit.parts), sum(b.area for p in boxes.values() for b in p))
    return float(sum(own.overlap(box) for own, box in parts) > smaller / 2)


def fit(cases, inputs):
    """Logistic loss, with every set weighing the same and long evidence weighing less for each unit."""
    sizes = defaultdict(int)
    for case in cases:
        sizes[case.group] += 1
    share = {group: (0.4 if group == "generated" else 1.0) / size for group, size in sizes.items()}
    values = np.vstack([np.column_stack([case.columns[name] for name in inputs]) for case in cases]).astype(
        float
    )
    weights = np.concatenate(
        [np.full(len(c.labels), share[c.group] / max(c.labels.sum(), 1) ** 0.7) for c in cases]
    )
    mean, spread = values.mean(axis=0), values.std(axis=0) + 0.05
    x, y, w = (
        torch.tensor(array, dtype=torch.float32)
        for array in (
            (values - mean) / spread,
            np.concatenate([c.labels for c in cases]),
            weights / len(sizes),
        )
    )
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(len(inputs), WIDTH), torch.nn.Linear(len(inputs) + WIDTH, 1)
    optimiser = torch.optim.LBFGS(
        [*hidden.parameters(), *output.parameters()],
        max_iter=STEPS,
        history_size=10,
        line_search_fn="strong_wolfe",
    )

    def loss():
        optimiser.zero_grad()
        direct, deep = output.weight[0].split([len(inputs), WIDTH])
        logits = x @ direct + hidden(x).tanh() @ deep + output.bias
        total = torch.nn.functional.binary_cross_entropy_with_logits(logits, y, w, reduction="sum")
        total = total + DECAY * (
            40 * hidden.weight.square().sum() + 40 * direct.square().sum() + 4 * deep.square().sum()
        )
        total.backward()
        return total

    optimiser.step(loss)

    def on_raw_values(weight, bias):
        weight = weight.detach().numpy().T / spread[:, None]
        return np.vstack([weight, bias.detach().numpy() - mean @ weight])

    direct = on_raw_values(output.weight[:, : len(inputs)], output.bias)[:, 0]
    deep = output.weight[0, len(inputs) :].detach().numpy()
    return ranker.Network(inputs, on_raw_values(hidden.weight, hidden.bias), np.concatenate([direct, deep]))


def cross_validate(cases, inputs, title):
    """Each case's chances from a network that never saw its document."""
    networks = [fit([case for case in cases if case.fold != fold], inputs) for fold in range(FOLDS)]
    chances = [ranker.chance(networks[case.fold].logits(case.columns)) for case in cases]
    missed = defaultdict(list)
    for case, scores in zip(cases, chances, strict=True):
        if case.evidence:
            texts = [passage.text for passage in fused_passages(case.clues.pool, scores, 20)]
            missed[case.group].append(evidence_missed(case.evidence, texts))
    means = {group: np.mean(values) for group, values in missed.items()}
    print(
        f"{title:26} missed {sum(means.values()):.3f}:",
        *(f"{g} {m:.3f}" for g, m in means.items()),
        flush=True,
    )
    for answerable in (True, False):
        best = [
            s.max()
            for c, s in zip(cases, chances, strict=True)
            if bool(c.evidence) == answerable and c.group != "generated"
        ]
        shares = (f"{threshold}: {np.mean(np.array(best) >= threshold):.0%}" for threshold in THRESHOLDS)
        print(
            f"  best score of {len(best)} {'own' if answerable else 'unrelated'} questions reaches", *shares
        )
    return chances


def usable(columns, english, attention):
    barred = ("page_logit",) + (() if english else ENGLISH) + (() if attention else ATTENTION)
    return [name for name in columns if not name.startswith(barred)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds the data sets")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the shipped networks")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    cases = list(gather(arguments.data, arguments.work))
    first_inputs, models, networks = list(cases[0].columns), VERAIndex().models, {}
    for english, attention in ((True, True), (True, False), (False, True), (False, False)):
        first, second = (
            ranker.variant(english=english, attention=attention, second=s) for s in (False, True)
        )
        inputs = usable(first_inputs, english, attention)
        networks[first] = fit(cases, inputs)
        for case, chances in zip(cases, cross_validate(cases, inputs, first), strict=True):
            case.clues.first_scores = chances
            case.columns |= columns_of(AFTER_FIRST_SCORES, case.clues)
            if english and attention:
                chosen = choose_to_reread(case.clues.pool, case.columns)
                path = arguments.work / hashlib.sha256(f"{case.name} {chosen}".encode()).hexdigest()[:16]
                case.columns |= columns_of(
                    SECOND_ROUND, kept(path, partial(second_look, case.clues, chosen, models))
                )
        inputs = usable(cases[0].columns, english, attention)
        networks[second] = fit(cases, inputs)
        cross_validate(cases, inputs, second)
    if arguments.write:
        lines = (
            f'"{name}": {json.dumps(vars(n), default=lambda a: a.round(4).tolist())}'
            for name, n in networks.items()
        )
        Path(ranker.__file__).with_suffix(".json").write_text(
            "{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8"
        )


if __name__ == "__main__":
    main()
