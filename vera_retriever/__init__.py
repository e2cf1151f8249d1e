"""Ask questions of PDFs and get evidence you can point at."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vera_retriever.errors import DocumentError, ModelError, StoreError, UsageError, VERAError

if TYPE_CHECKING:
    from vera_retriever.answering.answer import Answer, AnswerError, Citation
    from vera_retriever.evidence.results import Evidence
    from vera_retriever.index import VERAIndex
    from vera_retriever.settings import Settings

SAMPLE_PDF = Path(__file__).with_name("sample.pdf")
"""A three-page annual report of an invented ferry company."""

__all__ = [
    "SAMPLE_PDF",
    "Answer",
    "AnswerError",
    "Citation",
    "DocumentError",
    "Evidence",
    "ModelError",
    "Settings",
    "StoreError",
    "UsageError",
    "VERAError",
    "VERAIndex",
]

# Imported on first use, so that `vera --help` and `vera_retriever.model` need none of their dependencies.
_HOMES = {
    "Answer": "answering.answer",
    "AnswerError": "answering.answer",
    "Citation": "answering.answer",
    "Evidence": "evidence.results",
    "Settings": "settings",
    "VERAIndex": "index",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
