"""`add` of a scan, of Office files and of any files given, and how much of that is reading them."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pptx
import pymupdf
from clock import CPU_TIME, now
from corpus import make_pdf
from formats import clauses, write

from vera_retriever import SAMPLE_PDF, VERAIndex
from vera_retriever.documents.ocr.processes import close_idle


def write_scan(path: Path, pages: int) -> None:
    with pymupdf.open(stream=make_pdf(pages, seed=0)[0]) as document, pymupdf.open() as scan:
        for page in document:
            scan.new_page(width=page.rect.width, height=page.rect.height).insert_image(
                page.rect, pixmap=page.get_pixmap(dpi=200, colorspace="gray")
            )
        scan.save(path, deflate=True)


def write_slides(path: Path, count: int) -> None:
    deck = pptx.Presentation()
    for heading, body in clauses(count):
        title, text = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, text.text = heading, "\n".join(paragraph[:60] for paragraph in body)
    deck.save(str(path))


def generated(folder: Path) -> Iterator[Path]:
    for name, size, writer in (
        ("scan.pdf", 4, write_scan),
        ("contract.docx", 20, write),
        ("1000-rows.xlsx", 1000, write),
        ("slides.pptx", 20, write_slides),
    ):
        writer(folder / name, size)
        yield folder / name


def print_row(path: Path) -> None:
    read_at = []

    def note(stage: str, done: int, total: int) -> None:
        if stage.startswith("Reading") and done == total:
            close_idle()  # A process's time is counted once it has ended.
            read_at.append(now())

    with VERAIndex(device="cpu", progress=note) as index:
        start = now()
        (record,) = index.add(path)
        took = now() - start
    reading = read_at[-1] - start
    print(f"| {path.name} | {record.pages} | {took:.1f} | {reading:.1f} | {took / record.pages:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--cpu-time", action="store_true", help="count the processor's time")
    options = parser.parse_args()
    if options.cpu_time:
        os.environ[CPU_TIME] = "1"
    with VERAIndex(device="cpu") as index:
        index.add(SAMPLE_PDF)  # The embedder loads before the clock starts.
    print("| File | Pages | Seconds | Of which reading | A page |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for path in [*generated(Path(folder)), *options.files]:
            print_row(path)


if __name__ == "__main__":
    main()
