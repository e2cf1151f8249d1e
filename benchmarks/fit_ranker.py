"""Fits the shipped ranker, and the default model's probes, on dev splits and generated pages.

    python benchmarks/fit_ranker.py DATA --work FOLDER [--write]

What the models saw is kept in FOLDER, so a change to the signals is quick to try.
The figures printed are cross-validated. Sets whose licence forbids fitting are only measured.
"""

import argparse
import random
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from contract_questions import WORDINGS
from generated_tables import with_table

from vera_retriever.documents import ReadOptions
from vera_retriever.evaluation.corpus import Corpus
from vera_retriever.evaluation.datasets import load_set
from vera_retriever.evaluation.overlap import evidence_missed
from vera_retriever.evaluation.questions import Material, Question, by_document
from vera_retriever.evaluation.remembered import Memory, RememberedModels
from vera_retriever.evidence.passages import fused_passages
from vera_retriever.fitting.cases import Case, begin_search
from vera_retriever.fitting.rounds import FOLDS, fit_ranker
from vera_retriever.heads.generated import generated_examples, pictured_examples
from vera_retriever.heads.probes import ProbeSample, fit_probe, in_boxes, probe_samples, probed_heads
from vera_retriever.model import profiles
from vera_retriever.ranking.groups import chance
from vera_retriever.ranking.ranker import SHIPPED
from vera_retriever.search.reading import units_to_read
from vera_retriever.settings import Settings
from vera_retriever.vision.heads import HeadReader

TEXT_SETS = {"xquad:join=4,limit=120": 1.0, "tatqa": 1.2, "hotpotqa": 1.0, "qasper": 1.2, "musique": 1.0}
"""With each one's share of the loss."""
CONTRACTS, GENERATED, TABLES = 3.5, 0.8, 0.6
MEASURED = ("ohr", "charts", "mmlongbench", "financebench")
PROFILE = Path(profiles.__file__).with_name("SmolVLM-500M-Instruct.json")


class RememberedHeads(HeadReader):
    def __init__(self, models, probes):
        super().__init__(models.settings, models.contexts, probes)
        self._memory, self._heads = models.memory, probed_heads(models, "tokens")

    def read_texts(self, texts, question, heads):
        def read(_):
            return [HeadReader.read_texts(self, texts, question, self._heads)]

        return self._memory.each(["heads", question], [texts], read)[0][
            :, list(map(self._heads.index, heads))
        ]


class FoldModels(RememberedModels):
    """Its probes never saw the questions of one fold."""

    def __init__(self, settings, memory):
        super().__init__(settings, memory)
        self.probes = {}

    @cached_property
    def heads(self):
        return RememberedHeads(self, self.probes)


class Cases:
    def __init__(self, data, work):
        self.data, self.work, self.rng = data, work, random.Random(0)
        memory = Memory(work / "outputs.db")
        self.models = [FoldModels(Settings(), memory) for _ in range(FOLDS)]
        self.all, self.examples = [], []

    def corpus(self, name, materials):
        return Corpus(self.work / name, list(materials), self.models[0], ReadOptions())

    def add(self, group, fold, question, corpus, weight, text=None, alone=True, label=None):
        where = corpus.only(question.document) if alone else None
        search = begin_search(text or question.text, corpus.store, where, self.models[fold % FOLDS])
        if search.clues.pool.units:
            self.all.append(
                Case(group, fold % FOLDS, question, search, corpus.ids[question.document], weight, label)
            )

    def add_texts(self, spec, share):
        name, questions = spec.partition(":")[0], load_set(f"{self.data}/{spec}", "dev").questions
        groups = list(by_document(questions).items())
        corpus = self.corpus(name, dict(groups))
        for n, (document, asked) in enumerate(groups):
            for place, question in enumerate(asked):
                fold = place if name == "xquad" else n
                self.add(name, fold, question, corpus, share / len(questions))
                # In a whole collection, words that happen to open another document must not mislead.
                if name in ("xquad", "hotpotqa", "musique") and self.rng.random() < 0.3:
                    self.add("texts together", fold, question, corpus, share / len(questions), alone=False)
            if len(asked) > 1 or n % 4 == 0:
                # Another document's question teaches what "nothing here answers it" looks like.
                unrelated = Question("", groups[n - 1][1][0].text, document)
                self.add("unrelated", n, unrelated, corpus, 1.0 / len(questions))

    def add_contracts(self):
        """Folds are kinds of clause, so that the figures are for questions that were never seen."""
        questions = load_set(f"{self.data}/cuad", "dev").questions
        corpus, kinds = self.corpus("cuad", by_document(questions)), defaultdict(list)
        for question in questions:
            kinds[question.kind].append(question)
        for fold, (kind, asked) in enumerate(sorted(kinds.items())):
            for question in (asked := asked[:45]):
                wording = self.rng.choice([*WORDINGS[kind], question.text.replace("the agreement", "{}")])
                parties = re.search(
                    r"between (.*)",
                    question.in_collection.removesuffix(question.text.partition("agreement")[2]),
                )[1]
                add = partial(
                    self.add,
                    fold=fold,
                    question=question,
                    corpus=corpus,
                    weight=CONTRACTS / len(kinds) / len(asked),
                )
                draw, party = self.rng.random(), self.rng.choice(parties.split(" and "))
                if draw < 0.6:
                    add("cuad", text=wording.format(self.rng.choice(["the agreement", "the contract"])))
                elif draw < 0.95:
                    named = [
                        f"the agreement between {parties}",
                        f"the {party} contract",
                        f"our deal with {party}",
                    ]
                    add("cuad together", text=wording.format(self.rng.choice(named)), alone=False)
                else:
                    add(
                        "named page",
                        text=f"What is set out on page {self.rng.choice(question.evidence_pages)}?",
                    )

    def add_generated(self, group, examples, weight):
        materials = {}
        for n, pdf in enumerate(dict.fromkeys(example.pdf for example in examples)):
            (path := self.work / f"{group}-{n}.pdf").write_bytes(pdf)
            materials[pdf] = Material(path.name, path)
        corpus = self.corpus(group, materials.values())
        for example in examples:
            fold = list(materials).index(example.pdf)
            question = Question(
                "", example.question, materials[example.pdf], evidence_pages=tuple(example.evidence)
            )
            self.add(
                group,
                fold,
                question,
                corpus,
                weight,
                label=partial(in_boxes, example=example),
            )
            self.examples.append((fold % FOLDS, example))

    def add_tables(self, count):
        asked = {}
        for seed in range(count):
            text, questions = with_table(seed)
            (path := self.work / f"tables-{seed}.md").write_text(text, encoding="utf-8")
            asked[Material(path.name, path)] = questions
        corpus = self.corpus("tables", asked)
        for fold, (material, questions) in enumerate(asked.items()):
            for text, evidence in questions:
                question = Question("", text, material, evidence_texts=(evidence,))
                self.add("tables", fold, question, corpus, TABLES / count / len(questions))

    def add_measured(self, spec):
        name, questions = spec.partition(":")[0], load_set(f"{self.data}/{spec}", "dev").questions
        corpus = self.corpus(name, by_document(load_set(f"{self.data}/{name}", "dev").questions))
        for n, question in enumerate(questions):
            self.add(name, n, question, corpus, 0.0)
            if name in ("ohr", "financebench") and n < 40:
                self.add(f"{name} together", n, question, corpus, 0.0, alone=False)

    def fit_probes(self, kind):
        """Returns the probe of all folds."""
        models, samples = self.models[0], []
        heads = probed_heads(models, kind)
        if kind == "patches":
            for fold, example in self.examples:
                samples.append((fold, probe_samples(models, example, with_tokens=False)["patches"]))
        for case in self.all if kind == "tokens" else ():
            if case.weight and case.search.clues.english and case.search.asks_the_heads:
                chosen, texts = units_to_read(case.search)
                if len(chosen) > 1 and case.labels[chosen].any():
                    read = models.heads.read_texts(texts, case.search.clues.question, heads)
                    samples.append(
                        (
                            case.fold,
                            ProbeSample(
                                read, case.labels[chosen], case.weight, case.search.clues.logits[chosen]
                            ),
                        )
                    )

        def without(fold):
            return fit_probe(kind, [sample for its, sample in samples if its != fold], heads)

        for fold, its_models in enumerate(self.models):
            its_models.probes[kind] = without(fold)
        print(f"The probe for {kind} is fitted on {len(samples)} questions.", flush=True)
        return without(None)

    def report(self, title):
        """Evidence missed in texts, or a wrong first page; then the mean first score."""
        figures = defaultdict(list)
        for case in self.all:
            pool, scores = case.search.clues.pool, chance(case.search.clues.logits)
            wrong = not case.right[scores.argmax()]
            if case.question.evidence_texts and not case.question.evidence_pages:
                wrong = evidence_missed(
                    case.question.evidence_texts, [p.text for p in fused_passages(pool, scores, 12)]
                )
            figures[case.group].append((wrong, scores.max()))
        print(
            f"{title:10}",
            *("{} {:.2f} ({:.2f})".format(g, *np.mean(v, axis=0)) for g, v in figures.items()),
            sep=" | ",
            flush=True,
        )


def gather(data, work):
    cases = Cases(data, work)
    for spec, share in TEXT_SETS.items():
        cases.add_texts(spec, share)
    cases.add_contracts()
    pages = generated_examples(96)
    pictures = [example for seed in range(10) for example in pictured_examples(seed)]
    for group, examples in ("generated", pages), ("pictures", pictures):
        cases.add_generated(group, examples, GENERATED / (len(pages) + len(pictures)))
    cases.add_tables(18)
    for spec in MEASURED:
        cases.add_measured(spec)
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds the data sets")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the shipped ranker and probes")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    cases, probes = gather(arguments.data, arguments.work), {}

    def watch(step, done):
        if done:
            cases.report(step.name)
        elif kind := {"tokens": "tokens", "pixels": "patches"}.get(step.name):
            probes[kind] = cases.fit_probes(kind).tolist()

    ranker = fit_ranker(cases.all, watch=watch)
    if arguments.write:
        ranker.save(SHIPPED)
        replace(profiles.HeadProfile.load(PROFILE), probes=probes).save(PROFILE)


if __name__ == "__main__":
    main()
