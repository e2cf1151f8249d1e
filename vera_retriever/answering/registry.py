"""Which model answers."""

from vera_retriever.answering.base import Answerer
from vera_retriever.models import Models


def answerer_for(models: Models, on_pages: bool = False) -> Answerer:
    """Each is slow to import, so only the one in use is."""
    if models.settings.llm:
        from vera_retriever.answering.remote import RemoteAnswerer

        return RemoteAnswerer(models.settings)
    from vera_retriever.answering.local import LocalAnswerer

    return LocalAnswerer(models, on_pages)
