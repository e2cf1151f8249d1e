"""Reading's speed, and its growth with length and with detail: python benchmarks/reading.py [FOLDER]"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pymupdf

from vera_retriever.documents import ReadOptions, count_pages, find_sources, read_document
from vera_retriever.pages import Document

FINANCEBENCH = Path(__file__).parents[2] / "shared/data/financebench/documents"


def bare(path: Path) -> None:
    with pymupdf.open(path) as document:
        for page in document:
            page.get_text("dict")
            page.get_pixmap()


def read(path: Path | bytes) -> Document:
    return read_document(find_sources(path)[0], ReadOptions(ocr="never"))


def compare_speed(paths: list[Path]) -> None:
    pages, seconds = 0, {bare: 0.0, read: 0.0}
    for path in paths:
        for method in seconds:  # In turn, so that both meet the same load.
            pymupdf.TOOLS.store_shrink(100)
            start = time.process_time()
            method(path)
            seconds[method] += time.process_time() - start
        pages += count_pages(path)
    print(f"| {len(paths)} PDFs, {pages:,} pages | CPU ms a page | Ratio |\n|---|---|---|")
    for name, method in ('`get_text("dict")` and `get_pixmap()`', bare), ("`read_document`", read):
        print(f"| {name} | {1000 * seconds[method] / pages:.1f} | {seconds[method] / seconds[bare]:.2f} |")


def drawing(labels: int) -> bytes:
    """A plan with ten strokes to each label, on a sheet that grows to hold them."""
    draw, side = random.Random(0), 38 * labels**0.5
    operators = ["0.3 w"]
    for index in range(11 * labels):
        x, y, length = draw.uniform(0, side), draw.uniform(0, side), draw.uniform(5, 60)
        if index % 11:
            across, down = draw.choice([(length, 0), (0, length), (length, 0), (length / 3, length / 4)])
            operators.append(f"{x:.1f} {y:.1f} m {x + across:.1f} {y + down:.1f} l S")
        else:
            label = draw.choice(["Valve", "Room", "Pipe run to", "DN"])
            operators.append(f"BT /helv 7 Tf {x:.1f} {y:.1f} Td ({label} {index}) Tj ET")
    with pymupdf.open() as document:
        page = document.new_page(width=side, height=side)
        page.insert_text((0, 0), " ")
        document.update_stream(page.get_contents()[0], "\n".join(operators).encode())
        return document.tobytes()


def compare_drawings() -> None:
    print("\n| Labels | Strokes | CPU seconds | ms a label |\n|---|---|---|---|")
    for labels in 2000, 8000, 32_000:
        pdf, start = drawing(labels), time.process_time()
        read(pdf)
        seconds = time.process_time() - start
        print(f"| {labels:,} | {10 * labels:,} | {seconds:.1f} | {1000 * seconds / labels:.2f} |")


def compare_memory(paths: list[Path]) -> None:
    print("\n| Pages | Peak memory, MB | The file and rows returned, MB | All else, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for count in 100, 1000:
            path = Path(folder, f"{count}.pdf")
            with pymupdf.open() as joined:
                while joined.page_count < count:
                    for source in paths:
                        if wanted := count - joined.page_count:
                            joined.insert_pdf(pymupdf.open(source), to_page=wanted - 1, links=False)
                joined.save(path, garbage=1, deflate=True)
            output = subprocess.check_output([sys.executable, __file__, "--peak", path], text=True)
            peak, result = map(float, output.split())
            print(f"| {count:,} | {peak:.0f} | {result:.0f} | {peak - result:.0f} |")


def megabytes_of(document: Document) -> float:
    rows = (row for page in document.pages for row in page.rows)
    parts = (part for row in rows for part in (row, row.text, row.box, *row.box))
    return (len(document.pdf) + sum(map(sys.getsizeof, parts))) / 1e6


def peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, getrusage would report the parent's peak.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peak"]:
        result = read(Path(sys.argv[2]))
        print(peak_megabytes(), megabytes_of(result))
    else:
        folder = Path(sys.argv[1]) if sys.argv[1:] else FINANCEBENCH
        pdfs = sorted(folder.glob("*.pdf")) or sys.exit(
            f"There are no PDFs in {folder}; name a folder of them."
        )
        compare_speed(pdfs)
        compare_memory(pdfs)
        compare_drawings()
