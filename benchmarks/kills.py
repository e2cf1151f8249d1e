"""Kill a writer at random moments and check what it leaves: `python benchmarks/kills.py [KILLS]`.

The writer adds, replaces and deletes text files through the code behind `vera index` and `vera delete`.
Only its vectors are made up, so that no time goes on loading a model.
"""

import hashlib
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import lancedb
import numpy as np

from vera_retriever.documents import text_source
from vera_retriever.indexing import adding, entries
from vera_retriever.indexing.requested import Requested
from vera_retriever.progress import silent
from vera_retriever.settings import Settings
from vera_retriever.store import Store, document_id
from vera_retriever.units.chunks import page_chunks

NAMES = [f"file{number}" for number in range(8)]
PARAGRAPHS = 70


def text_of(edition):
    return "\n\n".join(f"Paragraph {number} of {edition} is here." for number in range(PARAGRAPHS))


def made_up_vectors(texts, *_):
    return np.full((len(texts), 16), 0.25, dtype=np.float32)


def apply(store, change):
    """`change` maps names to their new editions, or one name to None to delete it."""
    if None in change.values():
        store.delete_many(document_id(text_source("", name).key) for name in change)
        return
    sources = [text_source(text_of(edition), name) for name, edition in change.items()]
    labels = [{"edition": edition} for edition in change.values()]
    with (
        patch.multiple(adding, BATCH_DOCUMENTS=1, COMMIT_PAGES=3),
        patch.object(entries, "_embed", made_up_vectors),
    ):
        adding.add_sources(store, sources, Requested(), Settings(), labels, silent, str)


def write_until_killed(folder, present, seed, pipe):
    chance, store = random.Random(seed), Store(folder, embedder="made-up")
    while True:
        if present and chance.random() < 0.5:
            change = {chance.choice(sorted(present)): None}
        else:
            change = {name: f"edition{chance.getrandbits(48)}" for name in chance.sample(NAMES, 3)}
        pipe.send(change)
        apply(store, change)
        present = applied(present, change)


def applied(state, change):
    return {name: edition for name, edition in (state | change).items() if edition is not None}


def whole_documents(store):
    """The edition of each name, after checking that its record, PDF, pages and chunks all agree."""
    state, expected = {}, []
    with store.read() as snapshot:
        for record in snapshot.documents():
            edition = state[record.source] = record.metadata["edition"]
            pages = snapshot.pages(record.id)
            assert " ".join(page.text for page in pages).split() == text_of(edition).split(), "torn pages"
            assert hashlib.sha256(snapshot.pdf(record.id)).hexdigest() == record.digest, "torn PDF"
            expected += [(record.id, page.number, text) for page in pages for text in page_chunks(page)]
        hits = snapshot.search("paragraph", made_up_vectors([""])[0], 1_000)
    assert sorted((hit.document_id, hit.page, hit.text) for hit in hits) == sorted(expected), "torn chunks"
    assert all(hit.lexical > 0 for hit in hits), "chunks missing from the text index"
    return state


def check_nothing_is_left(folder, state):
    table = lancedb.connect(folder).open_table("documents")
    files = len(list((folder / "documents.lance" / "data").iterdir()))
    assert files == table.stats()["fragment_stats"]["num_fragments"], "stray data files"
    assert len(list(folder.glob("documents.lance/_indices/*/metadata.lance"))) <= 1, "stray text indexes"
    assert len(list((folder / "pdfs").iterdir())) == len(state), "stray PDFs"
    assert not list(folder.glob("pending*")), "unfinished job"


def run(folder, kills):
    """Returns how many kills found each kind of change not begun, part done or done. Asserts the rest."""
    processes = multiprocessing.get_context("spawn")
    chance, store, state, outcomes = random.Random(0), Store(folder, embedder="made-up"), {}, Counter()
    for seed in range(kills):
        receiver, sender = processes.Pipe(duplex=False)
        writer = processes.Process(target=write_until_killed, args=(folder, state, seed, sender))
        writer.start()
        assert receiver.poll(60), "the writer did not start"
        time.sleep(chance.uniform(0, 0.6))
        assert writer.is_alive(), "the writer failed"
        writer.kill()
        writer.join()
        change = {}
        while receiver.poll():
            state, change = applied(state, change), receiver.recv()

        found, wanted = whole_documents(store), applied(state, change)
        for name in NAMES:
            assert found.get(name) in (state.get(name), wanted.get(name)), f"{name} was lost"
        stage = "committed" if found == wanted else "not committed" if found == state else "partly committed"
        deleting = None in change.values()
        outcomes["delete" if deleting else "add", stage] += 1
        if not (deleting and found == wanted and not (folder / "pending.json").exists()):
            apply(store, change)
        state = whole_documents(store)
        assert state == wanted, "running it again did not finish the job"
        check_nothing_is_left(folder, state)
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        counts = run(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 50)
    print("| Killed during | Its documents were | Kills |\n|---|---|--:|")
    for (action, stage), count in sorted(counts.items()):
        print(f"| {action} | {stage} | {count} |")
    print("\nNo document was torn or lost, and running the command again finished each job.")
