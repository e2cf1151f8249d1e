"""Time and memory for each format, at a usual size and at ten times it: python benchmarks/formats.py"""

import datetime
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import docx
import openpyxl
from reading import peak_megabytes, read

WORDS = (
    "the tenant shall pay rent to landlord within thirty days of each notice unless otherwise agreed".split()
)
COLUMNS = ["Order", "Date", "Customer", "Note", "Units", "Price", "Total", "Margin"]


def orders(count: int) -> Iterator[list]:
    draw = random.Random(0)
    yield COLUMNS
    for n in range(count):
        day = datetime.date(2020, 1, 1) + datetime.timedelta(n % 1500)
        names = [" ".join(draw.choices(WORDS, k=k)) for k in (2, 4)]
        yield [
            f"A-{n}",
            day,
            *names,
            draw.randrange(99),
            *(round(draw.random() * top, 2) for top in (99, 9999, 1)),
        ]


def clauses(pages: int) -> Iterator[tuple[str, list[str]]]:
    """A heading and 500 words for each page."""
    draw = random.Random(0)
    for n in range(pages):
        yield f"Article {n}", [" ".join(draw.choices(WORDS, k=100)) + "." for _ in range(5)]


def write(path: Path, size: int) -> None:
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in orders(size):
            sheet.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in orders(size)))
    elif path.suffix == ".html":
        path.write_text("".join(f"<h2>{head}</h2><p>{'<p>'.join(body)}" for head, body in clauses(size)))
    else:
        document = docx.Document()
        for head, body in clauses(size):
            document.add_heading(head)
            for text in body:
                paragraph = document.add_paragraph()
                for start in range(0, len(text), 60):  # Edited files have many runs to a paragraph.
                    paragraph.add_run(text[start : start + 60])
        document.save(str(path))


if __name__ == "__main__":
    if sys.argv[1:]:
        start = time.process_time()
        read(Path(sys.argv[1]))
        print(f"{time.process_time() - start:.1f} | {peak_megabytes():.0f}")
        sys.exit()
    print("| File | CPU seconds | Peak memory, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, usual, unit in (
            ("xlsx", 5000, "rows"),
            ("csv", 5000, "rows"),
            ("docx", 50, "pages"),
            ("html", 50, "pages"),
        ):
            for size in usual, 10 * usual:
                write(path := Path(folder, f"file.{suffix}"), size)
                figures = subprocess.check_output([sys.executable, __file__, path], text=True).strip()
                print(f"| `.{suffix}`, {size:,} {unit} | {figures} |", flush=True)
