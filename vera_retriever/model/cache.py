"""Encoded pages on disk."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, deserialize
from safetensors.numpy import save

from vera_retriever.model.tokens import Segment

CHECKSUM_BYTES = hashlib.sha256().digest_size


def entry_name(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]


class FeatureCache:
    """One file for each encoded page, in one folder for each document. The least recently used go first."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder / "features"
        self._limit = limit
        self._room = 0
        """Bytes that this process may write before it measures the folder again."""

    def get(self, digest: str, key: str) -> Segment | None:
        """The page stored under `key`; None if it is missing or damaged."""
        path = self._path(digest, key)
        with suppress(OSError, SafetensorError):
            stored = path.read_bytes()
            body = stored[CHECKSUM_BYTES:]
            if stored[:CHECKSUM_BYTES] == hashlib.sha256(body).digest():
                with suppress(OSError):
                    os.utime(path)
                return Segment(**{name: _array(**view) for name, view in deserialize(body)})
        return None

    def put(self, digest: str, key: str, page: Segment) -> None:
        body = save({name: np.ascontiguousarray(array) for name, array in vars(page).items()})
        if len(body) > self._limit:
            return
        path = self._path(digest, key)
        # A full or read-only disk costs time later; it must not cost this answer.
        with suppress(OSError):
            for folder in (self._folder.parent, self._folder, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(hashlib.sha256(body).digest() + body)
            Path(file.name).replace(path)
            self._room -= len(body)
            if self._room < 0:
                self._trim()

    def forget(self, digest: str) -> None:
        shutil.rmtree(self.folder_of(digest), ignore_errors=True)

    def folder_of(self, digest: str) -> Path:
        return self._folder / digest

    def entries(self, digest: str) -> frozenset[str]:
        """The `entry_name` of each of a document's cached pages."""
        return frozenset(path.name for path in self.folder_of(digest).glob("*"))

    def _path(self, digest: str, key: str) -> Path:
        return self.folder_of(digest) / entry_name(key)

    def _trim(self) -> None:
        """Leave a twentieth of the limit free, so that the folder is seldom measured."""
        files = sorted(
            ((path.stat(), path) for path in self._folder.glob("*/*")), key=lambda f: f[0].st_mtime_ns
        )
        used = sum(status.st_size for status, _ in files)
        self._room = self._limit // 20
        for status, path in files:
            if used <= self._limit - self._room:
                break
            path.unlink(missing_ok=True)
            used -= status.st_size
            with suppress(OSError):
                path.parent.rmdir()


def _array(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    """As `safetensors.numpy.load` would, were it not for bfloat16."""
    from ml_dtypes import bfloat16

    kinds = {"I64": np.int64, "F32": np.float32, "F16": np.float16, "BF16": bfloat16}
    return np.frombuffer(data, kinds[dtype]).reshape(shape)
