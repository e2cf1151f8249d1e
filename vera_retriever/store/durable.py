"""Changes to files on a local disk that a power cut cannot undo or leave half made."""

import os
import uuid
from contextlib import suppress
from pathlib import Path


def write(path: Path, data: bytes, *, overwrite: bool = True) -> None:
    """Makes the file's folder but none above it. Without `overwrite`, may raise `FileExistsError`."""
    with suppress(FileExistsError):
        path.parent.mkdir()
        _sync(path.parent.parent)
    staged = path.with_name(f"{path.name}#{uuid.uuid4().int}")
    try:
        with staged.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if overwrite else os.link)(staged, path)
    finally:
        staged.unlink(missing_ok=True)
    _sync(path.parent)


def make_folder(path: Path, mode: int) -> None:
    missing = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(mode, parents=True, exist_ok=True)
    for folder in missing:
        _sync(folder.parent)


def remove(path: Path) -> None:
    path.unlink()
    _sync(path.parent)


def _sync(folder: Path) -> None:
    """Windows cannot open a folder, and nor can a user who may only pass through it."""
    with suppress(PermissionError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
