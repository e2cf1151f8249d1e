"""Pages as bytes: compressed JSON in which a page and each row is a list of its fields' values.

A new field goes at the end of its table below and has a default, which pages stored without it take.
Older versions cannot read the longer lists, so it also takes a new `folder.FORMAT`.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from vera_retriever.pages import Box, Cell, Page, Row

Fields = Mapping[str, Callable[[Any], Any]]
"""Names in their stored order, each with what makes its value from JSON."""

_CELL: Fields = {"text": str, "box": Box._make, "columns": int}
_ROW: Fields = {
    "text": str,
    "box": Box._make,
    "block": int,
    "kind": str,
    "span": lambda span: span and tuple(span),
    "cells": lambda cells: tuple(Cell(**_named(_CELL, cell)) for cell in cells),
    "is_header": bool,
    "section": tuple,
}
_PAGE: Fields = {
    "number": int,
    "label": str,
    "width": float,
    "height": float,
    "rows": lambda rows: tuple(Row(**_named(_ROW, row)) for row in rows),
    "pictures": lambda boxes: tuple(map(Box._make, boxes)),
    "unread": lambda boxes: tuple(map(Box._make, boxes)),
}
_STORED: dict[type, Fields] = {Page: _PAGE, Row: _ROW, Cell: _CELL}


def encode_page(page: Page) -> bytes:
    return zlib.compress(json.dumps(page, separators=(",", ":"), default=_plain).encode(), 1)


def decode_page(data: bytes) -> Page:
    return Page(**_named(_PAGE, json.loads(zlib.decompress(data))))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return [getattr(value, name) for name in _STORED[type(value)]]


def _named(fields: Fields, values: list[Any]) -> dict[str, Any]:
    return {name: make(value) for (name, make), value in zip(fields.items(), values, strict=False)}
