"""How often `ask` is right, wrong or declines, and what `cite` marks. docs/answers.md has the method.

    python benchmarks/answers.py DATA/ohr --work FOLDER [--split dev] [--limit N] [--no-attention] [CHECK ...]

Indexes and results stay in the folder, so a stopped run is continued. Delete `*.jsonl` to start anew.
"""

import argparse
import json
import re
import zlib
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from vera_retriever import VERAIndex
from vera_retriever.answering.amounts import amounts_in, values_in
from vera_retriever.answering.dates import years_in
from vera_retriever.evaluation.answers import RULES

COMPANIES = "Walmart", "Siemens", "Toyota", "General Motors", "Bank of Ireland", "AMD"


def shuffled(questions):
    return sorted(questions, key=lambda question: zlib.crc32(question["id"].encode()))


class Checks:
    """Each check yields `(what was tried, outcome)` for one question."""

    def __init__(self, data, split, work, attention):
        lines = (data / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        questions = [q for q in map(json.loads, lines) if q["split"] == split]
        self.documents = sorted({q["document"] for q in questions})
        self.index = VERAIndex(work / f"{data.name}-{split}.vera", attention=attention)
        for name in sorted(set(self.documents) - {r.metadata["name"] for r in self.index.documents()}):
            self.index.add(data / "documents" / name, metadata={"name": name})
        self.text = cache(self._text)
        self.questions = shuffled(
            filter(self._needs_no_sum if data.name == "tatqa" else self._is_short, questions)
        )

    def right(self, question):
        yield "own question", self._outcome(question["question"], question["document"], question["answers"])

    def declined(self, question):
        text, name = question["question"], question["document"]
        others = [other for other in self.documents if other != name]
        turn = zlib.crc32(text.encode())
        yield "another document", self._outcome(text, others[turn % len(others)])
        if years := years_in(text):
            absent = next(y for y in range(years[0] - 1, 0, -1) if str(y) not in self.text(name))
            if str(years[0]) in text:
                yield "absent year", self._outcome(text.replace(str(years[0]), str(absent)), name)
        # A file's name starts with its company's.
        owner = re.split("[_-]", name)[0].casefold()
        for company in re.findall(r"(?<= )[A-Z]\w+(?: [A-Z]\w+)*", text):
            if len(first := company.split()[0].casefold()) > 3 and owner.startswith(first):
                absent = [other for other in COMPANIES if other not in self.text(name)]
                yield "absent company", self._outcome(text.replace(company, absent[turn % len(absent)]), name)
                break

    def cite(self, question):
        answer = question["answers"][0]
        citations = self._cite(question, answer)
        yield "true answer", _verdict(citations)
        if pages := question.get("evidence_pages"):
            is_labelled = citations and citations[0].evidence.page in pages
            yield "true answer's page", "labelled" if is_labelled else "other"
        if not (amounts := [amount for amount in values_in(answer) if not amount.spelt]):
            return
        amount = amounts[0]
        changes = {"changed number": f"{amount.value * 1.13 + 1:,.{amount.decimals}f}"}
        if neighbour := self._neighbour(question, amount):
            changes["neighbouring cell"] = neighbour
        for kind, number in changes.items():
            yield kind, _verdict(self._cite(question, answer[: amount.start] + number + answer[amount.end :]))

    def _outcome(self, question, name, answers=None):
        answer = self.index.ask(question, where={"name": name})
        if not answer.found or answer.verbatim:
            return "passage" if answer.found else "declined"
        return "answered" if answers is None else "right" if RULES["right"](answer.text, answers) else "wrong"

    def _cite(self, question, text):
        return self.index.cite(question["question"], text, where={"name": question["document"]})

    def _neighbour(self, question, amount):
        """Another number from beside, above or below the answer's cell."""
        pages = question.get("evidence_pages")
        rows = [
            [next(iter(values_in(cell.text)), None) for cell in row.cells[1:]]
            for page in self._pages(question["document"])
            for row in page.rows
            if row.cells and not row.is_header and (not pages or page.number in pages)
        ]
        cells = {(r, c): value for r, row in enumerate(rows) for c, value in enumerate(row) if value}
        near = [
            cells[place]
            for (r, c), value in cells.items()
            for place in ((r, c - 1), (r, c + 1), (r - 1, c), (r + 1, c))
            if value.value == amount.value and place in cells and cells[place].value != amount.value
        ]
        return near[zlib.crc32(question["id"].encode()) % len(near)].text if near else None

    def _is_short(self, question):
        return any(len(answer.split()) <= 4 for answer in question["answers"][:1])

    def _needs_no_sum(self, question):
        """By the labelled rows and sentences: a sum or a count may stand elsewhere by chance."""
        stated = {amount.value for text in question["evidence_texts"] for amount in amounts_in(text)}
        return all(a.is_year or a.value in stated for a in amounts_in(question["answers"][0]))

    def _pages(self, name):
        with self.index.store.read({"name": name}) as snapshot:
            return snapshot.pages(snapshot.documents()[0].id)

    def _text(self, name):
        return "\n".join(page.text for page in self._pages(name))


def _verdict(citations):
    if not citations:
        return "no claim"
    return "supported" if all(citation.supported for citation in citations) else "marked"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=["right", "declined", "cite"])
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--no-attention", action="store_true")
    options = parser.parse_intermixed_args()
    options.work.mkdir(parents=True, exist_ok=True)
    checks = Checks(options.data, options.split, options.work, not options.no_attention)
    for check in options.checks:
        log = options.work / f"{options.data.name}-{options.split}-{check}.jsonl"
        log.touch()
        done = dict(map(json.loads, log.read_text().splitlines()))
        counts = defaultdict(Counter)
        for question in checks.questions[: options.limit]:
            if question["id"] not in done:
                done[question["id"]] = list(getattr(checks, check)(question))
                with log.open("a") as file:
                    print(json.dumps([question["id"], done[question["id"]]]), file=file)
            for tried, outcome in done[question["id"]]:
                counts[tried][outcome] += 1
        for tried, outcomes in counts.items():
            shares = ", ".join(
                f"{name} {n / outcomes.total():.0%} ({n})" for name, n in outcomes.most_common()
            )
            print(f"{options.data.name}, {tried}, of {outcomes.total()}: {shares}", flush=True)


if __name__ == "__main__":
    main()
