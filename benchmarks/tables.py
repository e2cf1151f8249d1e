"""Table rows, cells and reading time beside PyMuPDF4LLM: python benchmarks/tables.py dev|test [--wrong]

Needs `pip install pymupdf4llm`, whose output is kept under build/. docs/tables.md defines the figures.
"""

import argparse
import json
import re
import subprocess
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

TABLES = Path(__file__).parents[2] / "shared/data/tables"
KEPT = Path(__file__).parents[1] / "build/pymupdf4llm"

TrueRow = dict[str, Any]


class Line(NamedTuple):
    text: str
    cells: list[str]


class Reading(NamedTuple):
    pages: list[list[Line]]
    seconds: float


def plain(text: str) -> str:
    """Letters and digits alone, so that neither reader's markup counts against it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def read_ours(path: Path) -> Reading:
    from vera_retriever.documents import ReadOptions, find_sources, read_document

    start = time.process_time()
    pages = read_document(find_sources(path)[0], ReadOptions(ocr="never")).pages
    seconds = time.process_time() - start
    lines = [[Line(row.text, [cell.text for cell in row.cells]) for row in page.rows] for page in pages]
    return Reading(lines, seconds)


def read_theirs(path: Path) -> Reading:
    kept = json.loads((KEPT / f"{path.stem}.json").read_text())
    pages = [re.sub(r"</?(br|sup|sub|u|mark)>", " ", page).splitlines() for page in kept["pages"]]
    lines = [[Line(line, line.split("|")[1:-1]) for line in page] for page in pages]
    return Reading(lines, kept["seconds"])


def keep_theirs(paths: list[Path]) -> None:
    """Run in a process of its own, because importing PyMuPDF4LLM moves PyMuPDF's boxes."""
    import pymupdf4llm

    KEPT.mkdir(parents=True, exist_ok=True)
    pymupdf4llm.to_markdown(str(paths[0]), pages=[0], use_ocr=False)  # Loading its model is not timed.
    for path in paths:
        start = time.process_time()
        chunks = pymupdf4llm.to_markdown(str(path), page_chunks=True, use_ocr=False)
        kept = {"pages": [chunk["text"] for chunk in chunks], "seconds": time.process_time() - start}
        (KEPT / f"{path.stem}.json").write_text(json.dumps(kept))


def wrong_rows(table: list[TrueRow], pages: list[list[Line]]) -> Iterator[TrueRow]:
    """Those that no line holds alone. A column that a row leaves out may repeat the label above."""
    above: dict[int, str] = {}
    for row in table:
        own = {column: plain(cell) for column, cell in zip(row["columns"], row["cells"], strict=True)}
        above |= own
        pattern = "".join(own.get(column, f"(?:{above[column]})?") for column in sorted(above))
        if not any(re.fullmatch(pattern, plain(line.text)) for line in pages[row["page"] - 1]):
            yield row


def right_cells(table: list[TrueRow], pages: list[list[Line]]) -> int:
    """Those found whole in the line most like their row, and in the same column as most of their column."""
    places: dict[int, Counter[int]] = defaultdict(Counter)
    for row in table:
        wanted = [plain(cell) for cell in row["cells"]]
        lines = ([plain(cell) for cell in line.cells] for line in pages[row["page"] - 1])
        best = max(lines, key=lambda cells: sum(cell in cells for cell in wanted if cell), default=[])
        for column, cell in zip(row["columns"], wanted, strict=True):
            places[column].update(index for index, found in enumerate(best) if cell and found == cell)
    return sum(max(counts.values(), default=0) for counts in places.values())


def compare(split: str, show_wrong: bool) -> None:
    entries = [json.loads(line) for line in (TABLES / "rows.jsonl").read_text().splitlines()]
    truth = {TABLES / entry["file"]: entry["rows"] for entry in entries if entry["split"] == split}
    if missing := [path for path in truth if not (KEPT / f"{path.stem}.json").exists()]:
        subprocess.run([sys.executable, __file__, split, "--keep", *missing], check=True)
    rows = sum(map(len, truth.values()))
    cells = sum(bool(plain(cell)) for true in truth.values() for row in true for cell in row["cells"])
    print(f"| {len(truth)} files, {rows:,} rows | Rows wrong | Rows right | Cells right | CPU ms a page |")
    print("|---|---|---|---|---|")
    for name, read in ("VERA", read_ours), ("PyMuPDF4LLM", read_theirs):
        wrong, right, pages, seconds = 0, 0, 0, 0.0
        for path, true in truth.items():
            reading = read(path)
            pages, seconds = pages + len(reading.pages), seconds + reading.seconds
            for _, group in groupby(true, key=lambda row: row["table"]):
                table = list(group)
                right += right_cells(table, reading.pages)
                for row in wrong_rows(table, reading.pages):
                    wrong += 1
                    if show_wrong and read is read_ours:
                        print(path.name, row["page"], " | ".join(row["cells"]), file=sys.stderr)
        shares = f"{1 - wrong / rows:.1%} | {right / cells:.1%}"
        print(f"| {name} | {wrong} | {shares} | {1000 * seconds / pages:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--wrong", action="store_true", help="list the rows that VERA gets wrong")
    parser.add_argument("--keep", nargs="+", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.keep:
        keep_theirs(arguments.keep)
    else:
        compare(arguments.split, arguments.wrong)
