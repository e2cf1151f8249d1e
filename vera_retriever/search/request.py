"""Checks on a question and its options, made before anything slow starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

from vera_retriever.errors import UsageError
from vera_retriever.settings import SearchMethod

LONGEST_QUESTION = 4_000
MOST_PASSAGES = 1_000


@dataclass(frozen=True)
class Request:
    question: str
    """As the models will get it."""
    k: int
    method: str
    where: Mapping[str, Any] | None
    per_document: int | None = None


def check_request(
    question: str,
    k: int,
    method: str = "fused",
    where: Mapping[str, Any] | None = None,
    per_document: int | None = None,
) -> Request:
    if not isinstance(question, str):
        raise UsageError(f"The question must be a string, not {type(question).__name__}.")
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question has {len(question):,} characters; the limit is {LONGEST_QUESTION:,}.")
    if not (question := " ".join(question.encode(errors="replace").decode().split())):
        raise UsageError("The question is empty.")
    if not isinstance(k, Integral) or not 1 <= k <= MOST_PASSAGES:
        raise UsageError(f"k must be a whole number from 1 to {MOST_PASSAGES:,}, not {k!r}.")
    if method not in get_args(SearchMethod):
        raise UsageError(f"Unknown method {method!r}. The methods are: {', '.join(get_args(SearchMethod))}.")
    if per_document is not None and (not isinstance(per_document, Integral) or per_document < 1):
        raise UsageError(f"per_document must be a whole number from 1, not {per_document!r}.")
    return Request(question, int(k), method, where, per_document and int(per_document))
