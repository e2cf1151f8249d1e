"""Models whose outputs are kept on disk, so that fitting or indexing again takes seconds."""

import hashlib
import io
import sqlite3
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vera_retriever.models import Models
from vera_retriever.settings import Settings


class Memory:
    """Arrays by a digest of all that they depend on."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, value BLOB)"
        )

    def each(self, task: Any, items: Sequence[Any], compute: Callable[[list[Any]], Any]) -> np.ndarray:
        """An array for each of `items`, stacked. `compute` is given those that are new."""
        keys = [hashlib.sha256(repr((task, item)).encode()).digest()[:16] for item in items]
        found = {
            key: self._database.execute("SELECT value FROM arrays WHERE key = ?", [key]).fetchone()
            for key in keys
        }
        if new := {key: item for key, item in zip(keys, items, strict=True) if found[key] is None}:
            made = {
                key: (_to_bytes(array),) for key, array in zip(new, compute(list(new.values())), strict=True)
            }
            with self._database:
                self._database.executemany(
                    "REPLACE INTO arrays VALUES (?, ?)", [(k, *v) for k, v in made.items()]
                )
            found |= made
        return np.array([np.load(io.BytesIO(found[key][0])) for key in keys])


class RememberedModels(Models):
    def __init__(self, settings: Settings, memory: Memory) -> None:
        super().__init__(settings)
        self.memory = memory

    @cached_property
    def embedder(self) -> Any:
        return _TextModel(self.memory, self.settings.embedder, lambda: Models(self.settings).embedder)

    @cached_property
    def cross_encoder(self) -> Any:
        return _TextModel(
            self.memory, self.settings.cross_encoder, lambda: Models(self.settings).cross_encoder
        )


class _TextModel:
    def __init__(self, memory: Memory, name: str, load: Callable[[], Any]) -> None:
        self._memory, self._name, self._load = memory, name, load

    @property
    def is_multilingual(self) -> bool:
        return self._load().is_multilingual

    def embed_passages(self, texts: Sequence[str]) -> np.ndarray:
        embed = self._load().embed_passages
        return self._memory.each([self._name, "passage"], texts, embed) if texts else embed(texts)

    def embed_query(self, text: str) -> np.ndarray:
        return self._memory.each([self._name, "query"], [text], lambda _: [self._load().embed_query(text)])[0]

    def score(self, question: str, texts: Sequence[str]) -> np.ndarray:
        return self._memory.each([self._name, question], texts, lambda new: self._load().score(question, new))


def _to_bytes(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
