"""`where=` filters. They run in Python over document records, so their text never reaches SQL."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from vera_retriever.errors import UsageError
from vera_retriever.store.records import DocumentRecord, as_json

Where = Mapping[str, Any]
RecordPredicate = Callable[[DocumentRecord], bool]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPPOSITES = {"$ne": "$eq", "$nin": "$in"}


def clean_filter(where: Where) -> dict[str, Any]:
    """`where` with its values converted as metadata is, so that a date matches a stored date."""
    return as_json(dict(_require_dict(where)), "A filter")


def compile_filter(where: Where) -> RecordPredicate:
    """Raises `UsageError` for a malformed filter, even when there is no document to try it on."""
    clauses = [_clause(key, value) for key, value in _require_dict(where).items()]
    return lambda record: all(clause(record) for clause in clauses)


def _require_dict(where: Any) -> Where:
    if not isinstance(where, Mapping):
        raise UsageError(f'A filter must be a dict such as {{"year": 2024}}, not {type(where).__name__}.')
    return where


def _clause(key: str, value: Any) -> RecordPredicate:
    if key == "$not":
        negated = compile_filter(value)
        return lambda record: not negated(record)
    if key in ("$and", "$or"):
        parts = [compile_filter(part) for part in _require_list(key, value)]
        combine = all if key == "$and" else any
        return lambda record: combine(part(record) for part in parts)
    if key.startswith("$") and key != "$id":
        raise UsageError(f"Unknown filter operator {key!r}. Filters are joined by $and, $or and $not.")
    conditions = value if isinstance(value, dict) and value else {"$eq": value}
    tests = [_test(name, operand) for name, operand in conditions.items()]
    return lambda record: all(test(_values(record, key)) for test in tests)


def _test(name: str, operand: Any) -> Callable[[list[Any]], bool]:
    """A test of the values that a document has for one key."""
    if name in ("$in", "$nin"):
        _require_list(name, operand)
    if name in _OPPOSITES:
        opposite = _test(_OPPOSITES[name], operand)
        return lambda values: not opposite(values)
    if name in ("$eq", "$in"):
        wanted = {_identity(item) for item in (operand if name == "$in" else [operand])}
        return lambda values: any(_identity(value) in wanted for value in values)
    if name not in _ORDERINGS:
        raise UsageError(
            f"Unknown filter operator {name!r}. Use $eq, $ne, $gt, $gte, $lt, $lte, $in or $nin."
        )
    kinds = (str,) if isinstance(operand, str) else (int, float)
    if type(operand) not in kinds:
        raise UsageError(f"{name} needs a number, text or a date, not {operand!r}.")
    return lambda values: any(type(value) in kinds and _ORDERINGS[name](value, operand) for value in values)


def _values(record: DocumentRecord, key: str) -> list[Any]:
    """A list counts as itself and as each of its items; a missing key counts as None."""
    if key == "$id":
        return [record.id]
    if key == "source" and key not in record.metadata:
        return [record.source]
    value = record.metadata.get(key)
    items = value if isinstance(value, list) else []
    return [value, *items, record.source] if key == "source" else [value, *items]


def _identity(value: Any) -> Any:
    """A hashable form in which 1 equals 1.0 but not True."""
    if isinstance(value, list):
        return tuple(map(_identity, value))
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    return (bool, value) if isinstance(value, bool) else value


def _require_list(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise UsageError(f"{name} needs a list, not {type(value).__name__}.")
    return value
