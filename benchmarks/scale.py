"""Adding, searching and deleting as an index grows: `python benchmarks/scale.py [PAGES ...]`.

Each size runs in a process of its own, through the code behind `VERAIndex.add`. The steps whose cost does not
depend on the index are replaced: generated text is cut into rows and chunks at fixed lengths, and vectors are
made up. `--real` replaces nothing. Times are given as elapsed / processor time.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from vera_retriever.documents import find_sources
from vera_retriever.indexing import adding, entries
from vera_retriever.indexing.requested import Requested
from vera_retriever.models import Models
from vera_retriever.pages import Box, Document, Page, Row
from vera_retriever.progress import silent
from vera_retriever.settings import Settings
from vera_retriever.store import Store

PAGES_A_FILE, ROWS_A_PAGE, WORDS_A_ROW = 10, 36, 12
QUESTIONS, CHUNKS_WANTED = 100, 24

random = np.random.default_rng(0)
SYLLABLES = np.array([a + b for a in "bcdfghklmnprstvz" for b in "aeiou"], dtype=object)
VOCABULARY = random.choice(SYLLABLES, (100_000, 3)).sum(axis=1)
# Zipf's law, from the rank at which stop words end.
FREQUENCIES = np.cumsum(1 / np.arange(30, 30 + len(VOCABULARY)))
TOPICS = random.standard_normal((2_000, 384), dtype=np.float32)


def words(*shape):
    return VOCABULARY[np.searchsorted(FREQUENCIES, random.random(shape) * FREQUENCIES[-1])]


def write_files(folder, count):
    folder.mkdir()
    for number in range(count):
        lines = words(PAGES_A_FILE * ROWS_A_PAGE, WORDS_A_ROW)
        (folder / f"{number}.txt").write_text("\n".join(" ".join(line) + "." for line in lines))
    return find_sources(folder)


def made_up_vectors(texts, *_):
    vectors = TOPICS[random.integers(len(TOPICS), size=len(texts))]
    vectors += random.standard_normal(vectors.shape, dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def cut_into_rows(source, *_):
    lines = source.read().decode().splitlines()
    boxes = np.sort(random.random((len(lines), 4))).tolist()
    rows = [Row(line, Box(*box), at // 6) for at, (line, box) in enumerate(zip(lines, boxes, strict=True))]
    starts = enumerate(range(0, len(rows), ROWS_A_PAGE), 1)
    pages = (Page(n, str(n), 595, 842, tuple(rows[start : start + ROWS_A_PAGE])) for n, start in starts)
    return Document(source.name, source.read(), tuple(pages))


def cut_into_chunks(page):
    return [" ".join(row.text for row in page.rows[at : at + 6]) for at in range(0, len(page.rows), 6)]


def timed(action):
    """Elapsed and processor seconds."""
    start = np.array([time.perf_counter(), time.process_time()])
    action()
    return np.array([time.perf_counter(), time.process_time()]) - start


def show(times, digits=1):
    return " / ".join(f"{value:.{digits}f}" for value in times)


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def shortlist(store, question, vector, where=None):
    """What a question asks of the store: the best chunks, then four pages with their records."""
    with store.read(where) as snapshot:
        for hit in snapshot.search(question, vector, CHUNKS_WANTED)[:4]:
            snapshot.pages(hit.document_id, [hit.page])
            snapshot.record(hit.document_id)


def measure(size, real):
    settings = Settings()
    if not real:
        adding.read_document, entries.page_chunks, entries._embed = (
            cut_into_rows,
            cut_into_chunks,
            made_up_vectors,
        )
    questions = [" ".join(line) for line in words(QUESTIONS, 6)]
    vectors = entries._embed(questions, Models(settings))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sources = write_files(folder / "files", size // PAGES_A_FILE)
        labels = [{"shelf": number % 10} for number in range(len(sources))]
        before = peak_mib()
        store = Store(folder / "index", embedder=settings.embedder)
        records = []

        def add(sources, labels):
            records[:] = adding.add_sources(store, sources, Requested(), settings, labels, silent, str)

        def median_shortlist(where):
            asked = zip(questions, vectors, strict=True)
            return np.median([timed(lambda q=q: shortlist(store, *q, where)) for q in asked], axis=0)

        add_seconds = timed(lambda: add(sources, labels))
        pages = sum(record.pages for record in records)
        files = (folder / "index" / "documents.lance").rglob("*")
        stored = sum(file.stat().st_size for file in files if file.is_file())
        return {
            "Pages": f"{pages:,}",
            "Add, s": show(add_seconds),
            "Add, ms a page": show(add_seconds / pages * 1e3, 2),
            "Add again unchanged, s": show(timed(lambda: add(sources, labels)), 2),
            "Shortlist, ms": show(median_shortlist(None) * 1e3),
            "Shortlist in a tenth of the files, ms": show(median_shortlist({"shelf": 3}) * 1e3),
            "Add one more file, s": show(timed(lambda: add(write_files(folder / "more", 1), None)), 2),
            "Delete a file, s": show(timed(lambda: store.delete(adding.document_id(sources[0].key)))),
            "Index, KB a page": f"{stored / pages / 1e3:.1f}",
            "Peak memory added, MiB": f"{peak_mib() - before:.0f}",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000], metavar="PAGES")
    parser.add_argument("--real", action="store_true", help="typeset the text and run the embedder")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        columns = list(pool.map(measure, arguments.sizes, [arguments.real] * len(arguments.sizes)))
    for position, name in enumerate(columns[0]):
        print("|", " | ".join([name, *(column[name] for column in columns)]), "|")
        if position == 0:
            print("|---" + "|--:" * len(columns) + "|")


if __name__ == "__main__":
    main()
