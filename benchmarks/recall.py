"""How many of a question's nearest chunks the approximate vector search finds, on real embeddings.

`python benchmarks/recall.py INDEX QUESTIONS.jsonl...`, for an index large enough to have a vector index.
"""

import json
import sys
from pathlib import Path

import numpy as np

from vera_retriever import Settings
from vera_retriever.model.text import load_embedder
from vera_retriever.search.stored import CHUNKS_FETCHED
from vera_retriever.store import Store
from vera_retriever.store.upkeep import VECTOR_INDEX_FROM


def main() -> None:
    lines = [line for path in sys.argv[2:] for line in Path(path).read_text().splitlines()]
    embedder, found = load_embedder(Settings().embedder), []
    with Store(sys.argv[1], embedder=None, create=False).read() as snapshot:
        vectors = np.concatenate([snapshot.entry(record.id).vectors for record in snapshot.documents()])
        if len(vectors) < VECTOR_INDEX_FROM:
            sys.exit(
                f"The index has {len(vectors):,} chunks, and is searched exactly below {VECTOR_INDEX_FROM:,}."
            )
        for line in lines:
            question = embedder.embed_query(json.loads(line)["question"])
            # With no words to match, every hit comes from the vectors.
            ours = np.array([hit.dense for hit in snapshot.search("", question, CHUNKS_FETCHED)])
            exact = np.sort(vectors @ question)[::-1]
            found.append([min((ours >= exact[n - 1] - 1e-6).sum() / n, 1) for n in (1, 10, CHUNKS_FETCHED)])
    print(f"| Chunks | Questions | Nearest | Nearest 10 | Nearest {CHUNKS_FETCHED} |\n|--:|--:|--:|--:|--:|")
    print(f"| {len(vectors):,} | {len(found)} |", *(f"{share:.3f} |" for share in np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
