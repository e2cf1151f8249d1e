"""Compare VERA with ColPali and text search on your own PDFs.

    python examples/compare_with_colpali.py questions.csv

The CSV file has the columns file, question and pages; files are found beside it, and pages (from 1,
separated by spaces) are those that hold the answer. ColPali is a download of several gigabytes.
"""

import argparse
import csv
from pathlib import Path

from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.methods import ComparedMethod
from vera_retriever.evaluation.questions import DataSet, Material, Question
from vera_retriever.evaluation.report import Report
from vera_retriever.evaluation.runner import run


def read_questions(path: Path) -> DataSet:
    with path.open(encoding="utf-8-sig", newline="") as file:
        questions = tuple(
            Question(
                str(number),
                row["question"],
                Material(row["file"], path.parent / row["file"]),
                evidence_pages=tuple(map(int, row["pages"].split())),
            )
            for number, row in enumerate(csv.DictReader(file), 1)
        )
    return DataSet(path.stem, questions)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare VERA with ColPali and text search.")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--retriever", default="vidore/colpali-v1.3-hf", help="ColPali or ColQwen2 weights")
    parser.add_argument("--out", type=Path, default=Path("vera-results"))
    arguments = parser.parse_args()

    specs = [
        "fused",
        "reranked",
        *(f"{n}:retriever={arguments.retriever}" for n in ("colpali", "colpali-rows")),
    ]
    methods = [ComparedMethod.parse(spec, {}) for spec in specs]
    report = Report(arguments.out, "colpali", {"model": methods[0].settings.model})
    report.add_results(run(Experiment(arguments.out), [read_questions(arguments.questions)], methods))
    print(report.markdown)
    print("Wrote", report.save())


if __name__ == "__main__":
    main()
