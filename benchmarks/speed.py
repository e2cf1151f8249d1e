"""VERA beside plain hybrid search with a reranker (plain.py), on the processor, on the PDFs given.

Each step runs in a process of its own, with its models loaded before the clock starts. With --results, a step
that has been measured is not run again.
"""

import argparse
import compileall
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pymupdf
from clock import CPU_TIME, seconds
from PIL import Image

from vera_retriever import SAMPLE_PDF, Settings, VERAIndex
from vera_retriever.model.int8.runtime import thread_count
from vera_retriever.model.loading import load_model
from vera_retriever.settings import cache_folder

HERE = Path(__file__).parent
GENERAL_QUESTIONS = [
    "What are the main risks?",
    "How much was paid in taxes?",
    "Why did the results change from the year before?",
]
Rows = dict[str, Any]
"""Under each kind of work, what VERA and the other side took, and the target for their ratio."""


def cut(paths: list[Path], pages: int, folder: Path) -> dict[Path, int]:
    """Copies of the first of `paths`, with at most `pages` in all, and the pages of each."""
    copies: dict[Path, int] = {}
    for path in paths:
        with pymupdf.open(path) as document:
            if (kept := min(len(document), pages - sum(copies.values()))) <= 0:
                break
            if kept < len(document):
                document.select(range(kept))
            document.save(folder / path.name, garbage=1)
        copies[folder / path.name] = kept
    return copies


def questions_about(path: Path, options: argparse.Namespace) -> list[str]:
    lines = map(json.loads, options.questions.read_text().splitlines()) if options.questions else []
    return [line["question"] for line in lines if line["document"] == path.name][:3] or GENERAL_QUESTIONS


def warm_up() -> None:
    with VERAIndex(device="cpu") as index:
        index.add(SAMPLE_PDF)
        index.search("What was the tax rate?")
    # Whether or not that question needed the vision model, a later one may.
    model = load_model(Settings().model, "cpu")
    corner = Image.new("RGB", (512, 512), "white")
    corner.paste("black", (10, 10, 50, 50))
    model.read_pages([model.encode(corner)])


def beside_plain(options: argparse.Namespace, folder: Path, step: str) -> Rows:
    from plain import Plain

    plain = Plain()
    note = f"The plain pipeline ran in {plain.tune(options.pdfs[0])}."
    plain.search(plain.add(SAMPLE_PDF), "What was the tax rate?")
    warm_up()
    return {"filing": filing, "collection": collection}[step](options, folder, plain) | {note: None}


def filing(options: argparse.Namespace, folder: Path, plain: Any) -> Rows:
    """Of every file that is long enough, since a single question may or may not need the vision model."""
    lengths = {path: min(len(pymupdf.open(path)), 100) for path in options.pdfs}
    pages = max(lengths.values())
    paths = [copy for path in lengths if lengths[path] == pages for copy in cut([path], pages, folder)]

    def once(path: Path, question: str, **settings: Any) -> None:
        shutil.rmtree(cache_folder() / "features", ignore_errors=True)
        with VERAIndex(device="cpu", **settings) as index:
            index.add(path)
            index.search(question)

    def each(path: Path, question: str) -> tuple[float, ...]:
        theirs = seconds(lambda: plain.search(plain.add(path), question))
        return (
            seconds(once, path, question),
            seconds(partial(once, path, question, only_for=question)),
            theirs,
        )

    times = [each(path, questions_about(path, options)[0]) for path in paths]
    ours, sparing, theirs = map(statistics.mean, zip(*times, strict=True))
    return {
        f"`add` and first `search` of a new {pages}-page PDF, mean of {len(paths)}": (ours, theirs, 2),
        "The same with `only_for`": (sparing, theirs, 2),
    }


def collection(options: argparse.Namespace, folder: Path, plain: Any) -> Rows:
    paths, plain_indexes = cut(options.pdfs, options.pages, folder), {}
    index = VERAIndex(folder / "index", device="cpu")
    ours = seconds(index.add, list(paths))
    theirs = seconds(lambda: plain_indexes.update({path: plain.add(path) for path in paths}))
    rows = {f"`add` of {sum(paths.values()):,} pages": (ours, theirs, 2)}

    sources = {Path(record.source).name: record.source for record in index.documents()}
    asked = [(path, question) for path in paths for question in questions_about(path, options)]
    theirs = statistics.mean(seconds(plain.search, plain_indexes[path], question) for path, question in asked)
    for attention, work, target in (True, "", 0.5), (False, " with `attention=False`", 1.5):
        search = VERAIndex(folder / "index", device="cpu", attention=attention).search
        ours = statistics.mean(
            seconds(partial(search, question, where={"source": sources[path.name]}))
            for path, question in asked
        )
        rows[f"A new question{work}, mean of {len(asked)}"] = ours, theirs, target

    compileall.compile_dir(SAMPLE_PDF.parent, quiet=1)  # As pip does, and has done for the other side.
    vera = [Path(sys.executable).with_name("vera"), "search", asked[0][1], "--index", folder / "index"]
    commands = [*vera, "--set", "attention=false", "--set", "device=cpu"], [sys.executable, HERE / "plain.py"]
    ours, theirs = best_in_turn(5, *(partial(seconds, output_of, command) for command in commands))
    return rows | {
        "A whole `vera search --index` without a look, beside loading two models": (ours, theirs, 3)
    }


def encoding(options: argparse.Namespace, folder: Path) -> Rows:
    command = [sys.executable, HERE / "encoding.py", *options.pdfs[:4]]
    if not options.released:
        ours = float(output_of(command))
        return {f"Encoding a page takes {ours:.2f} s; --released compares that with version 0.1.0.": None}
    ours, theirs = best_in_turn(
        3,
        lambda: float(output_of(command)),
        lambda: float(output_of(command, PYTHONPATH=str(options.released))),
    )
    has_vnni = not options.avx2 and "avx512_vnni" in Path("/proc/cpuinfo").read_text()
    return {"Encoding a page, beside version 0.1.0": (ours, theirs, 1.5 if has_vnni else 3)}


def memory(options: argparse.Namespace, folder: Path) -> Rows:
    """Questions, answers and looks at many pages, which fill the caches that are kept in memory."""
    paths, index = cut(options.pdfs, 24, folder), VERAIndex(folder / "index", device="cpu")
    records = index.add(list(paths))
    for question in [*questions_about(options.pdfs[0], options), *GENERAL_QUESTIONS]:
        index.ask(question)
        index.search(question, method="paper")
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20
    work = f"six answers and six `paper` searches over {sum(record.pages for record in records)} pages"
    return {f"Peak memory after {work}: {peak:.2f} GiB (target 2.5, {verdict(peak <= 2.5)}).": None}


STEPS = {
    "filing": partial(beside_plain, step="filing"),
    "collection": partial(beside_plain, step="collection"),
    "encoding": encoding,
    "memory": memory,
}


def best_in_turn(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """Short jobs take turns, since a shared host's speed changes within a minute."""
    return [min(times) for times in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)]


def output_of(command: list[Any], **environment: str) -> str:
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if run.returncode:
        sys.exit(run.stderr)
    return run.stdout


def verdict(met: bool) -> str:
    return "met" if met else "missed"


def print_table(rows: Rows) -> None:
    print("\n| Work | VERA | Baseline | Times faster | Target |\n|---|--:|--:|--:|---|")
    for work, (ours, theirs, target) in ((work, row) for work, row in rows.items() if row):
        ratio = theirs / ours
        print(
            f"| {work} | {ours:.2f} s | {theirs:.2f} s | {ratio:.2f} | {target}, {verdict(ratio >= target)} |"
        )
    print("", *(note for note, row in rows.items() if not row), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdfs", nargs="+", type=Path)
    parser.add_argument(
        "--questions", type=Path, help="JSON lines with `document` (a file name) and `question`"
    )
    parser.add_argument("--pages", type=int, default=1000, help="how many to add; fewer make a quick run")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2; needs a C compiler")
    parser.add_argument("--cpu-time", action="store_true", help="count the processor's time, on one thread")
    parser.add_argument("--released", type=Path, help="a checkout of version 0.1.0")
    parser.add_argument("--results", type=Path, help="a JSON file in which finished steps are kept")
    parser.add_argument("--steps", nargs="+", choices=STEPS, help="measure only these, even if they are kept")
    options = parser.parse_args()
    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    kept = results.setdefault(f"avx2={options.avx2} cpu_time={options.cpu_time}", {})
    with tempfile.TemporaryDirectory() as scratch:
        # The converted models are kept, but no encoded page.
        converted, cache = cache_folder() / "models", Path(scratch, "cache")
        for folder in (converted, cache):
            folder.mkdir(parents=True, exist_ok=True)
        (cache / "models").symlink_to(converted)
        os.environ.update(VERA_CACHE=str(cache), HF_HUB_DISABLE_PROGRESS_BARS="1")
        if options.cpu_time:
            os.environ.update({CPU_TIME: "1", "OMP_NUM_THREADS": "1"})
        if options.avx2:
            output_of(["cc", "-O2", "-shared", "-fPIC", "-o", f"{scratch}/avx2.so", HERE / "avx2.c"])
            os.environ["LD_PRELOAD"] = f"{scratch}/avx2.so"
        for step in options.steps or [step for step in STEPS if step not in kept]:
            print(f"Measuring: {step}", file=sys.stderr)
            shutil.rmtree(cache / "features", ignore_errors=True)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                kept[step] = process.submit(
                    STEPS[step], options, Path(tempfile.mkdtemp(dir=scratch))
                ).result()
            if options.results:
                options.results.write_text(json.dumps(results, indent=1))
    clock, instructions = "Processor" if options.cpu_time else "Wall", "AVX2" if options.avx2 else "native"
    print(f"{clock} time, {instructions} instructions, threads: {thread_count()}.")
    print_table({work: row for step in STEPS for work, row in kept.get(step, {}).items()})


if __name__ == "__main__":
    main()
