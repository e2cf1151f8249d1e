"""Which model answers."""

from vera_retriever.answering.base import Answerer
from vera_retriever.models import Models


def answerer_for(models: Models) -> Answerer:
    from vera_retriever.answering.local import LocalAnswerer  # Imports torch.

    return LocalAnswerer(models.settings, models.contexts)
