"""The ways to search an index."""

from collections.abc import Iterator
from contextlib import contextmanager

from vera_retriever.models import Models
from vera_retriever.search import paper, pipeline
from vera_retriever.search.findings import Findings
from vera_retriever.search.request import Request
from vera_retriever.search.stored import reading
from vera_retriever.store import Store


@contextmanager
def find(request: Request, store: Store, models: Models, answering: bool = False) -> Iterator[Findings]:
    """The pages of the findings can be shown to the model until the block ends."""
    with reading(store, request.where) as collection:
        if request.method == "paper":
            yield paper.search(request, collection, models, answering)
        else:
            yield pipeline.search(request, collection, models)
