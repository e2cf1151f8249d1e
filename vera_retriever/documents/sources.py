"""Paths, folders, bytes and open files as a flat list of things to read."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from vera_retriever.documents.folders import contents
from vera_retriever.documents.formats.registry import SUFFIXES
from vera_retriever.documents.options import MAX_FILE_BYTES
from vera_retriever.errors import DocumentError, UsageError

_log = logging.getLogger(__name__)


Name = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """One file or text, not yet read."""

    name: str
    """For display: the path as given."""
    key: str
    """Identity: the resolved path; for content given directly, its name or else its hash."""
    content: Path | bytes = field(repr=False)
    is_text: bool = False
    """The content is UTF-8 text to typeset, whatever its name or first bytes suggest."""
    failure: str | None = None
    """Why there is nothing to read, as for a folder that cannot be listed. `read` raises it."""
    path: str = ""
    """Where a file on disk was found. Unlike `key`, it does not follow links inside `folder`."""
    folder: Path | None = None
    """The resolved folder that was given, if the file was found by listing one."""

    @property
    def suffix(self) -> str:
        return (self.content if isinstance(self.content, Path) else PurePath(self.name)).suffix.lower()

    def read(self) -> bytes:
        if self.failure:
            raise DocumentError(self.failure)
        if isinstance(self.content, bytes):
            self._check_size(len(self.content))
            return self.content
        try:
            self._check_size(self.content.stat().st_size)
            with self.content.open("rb") as file:
                data = _read_to_limit(file)  # A pipe has no size until it is read.
        except OSError as error:
            raise DocumentError(f"{self.name}: {error.strerror}.") from None
        self._check_size(len(data))
        return data

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise DocumentError(f"{self.name}: the file is over the limit of {MAX_FILE_BYTES // 10**6:,} MB.")


def text_source(text: str, name: Name) -> Source:
    """Text to typeset. Rows' spans index `text` itself."""
    if not isinstance(text, str):
        raise UsageError(f"Expected text as a string, not {type(text).__name__}.")
    name = _checked_name(name)
    return Source(name, f"text:{name}", text.encode(errors="replace"), is_text=True)


def find_sources(inputs: Any, name: Name | None = None) -> list[Source]:
    """The files in a path, folder, bytes, open file or list of those, each once. `name` names just one.

    Raises `DocumentError` at once for a path that is missing or holds nothing to read.
    """
    return _named([source for item in _flatten(inputs) for source in _expand(item, set())], name)


def gather_sources(inputs: Any, name: Name | None = None) -> list[Source]:
    """As `find_sources`, but a bad path fails only when read, and what folders leave out is logged."""
    sources: list[Source] = []
    skipped: set[Path] = set()
    for item in _flatten(inputs):
        try:
            sources += _expand(item, skipped)
        except DocumentError as error:
            sources.append(_failed(str(item), str(error)))
    skipped.difference_update(source.content for source in sources if isinstance(source.content, Path))
    if skipped:
        _log.warning("Skipped %s. Save as PDF any that you need.", _describe(skipped))
    return _named(sources, name)


def _named(found: list[Source], name: Name | None) -> list[Source]:
    sources = list({source.key: source for source in found}.values())
    if name is None:
        return sources
    name = _checked_name(name)
    if len(sources) > 1:
        raise UsageError(f"One name, {name!r}, cannot serve {len(sources)} files.")
    return [
        replace(source, name=name)
        if isinstance(source.content, Path)
        else replace(source, name=name, key=name, path="")
        for source in sources
    ]


def _checked_name(name: object) -> str:
    text = os.fspath(name) if isinstance(name, os.PathLike) else name
    if not isinstance(text, str):
        raise UsageError(f"source must be a string or a path, not {type(text).__name__}.")
    return text.encode(errors="backslashreplace").decode()


def _flatten(item: Any) -> Iterator[Any]:
    if isinstance(item, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(item, "read"):
        yield item
    elif isinstance(item, Iterable):
        for member in item:
            yield from _flatten(member)
    else:
        raise UsageError(f"Expected a path, a folder, bytes or an open file, not {type(item).__name__}.")


def _expand(item: Any, skipped: set[Path]) -> list[Source]:
    if isinstance(item, Source):
        return [item]
    if isinstance(item, str | os.PathLike):
        return _from_path(os.fspath(item), skipped)
    return [_from_file(item) if hasattr(item, "read") else _from_bytes(bytes(item))]


def _from_path(given: str, skipped: set[Path]) -> list[Source]:
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~$draft.docx")
    if not given or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a very long name)
        shown = given if len(given) < 300 and "\n" not in given else repr(given[:60] + "...")
        raise DocumentError(f"{shown or repr(given)}: no such file or folder.")
    if not path.is_dir():
        return [_from_disk(given, path)]
    root = path.resolve()
    errors: list[OSError] = []
    files = {file for _, each in contents(path, errors.append) for file in each}
    others = {file.absolute() for file in files if file.suffix.lower() not in SUFFIXES}
    sources = [
        replace(_from_disk(str(file), file), path=str(root / file.relative_to(path)), folder=root)
        for file in sorted(files)
        if file.suffix.lower() in SUFFIXES
    ]
    failures = {error.filename: f"{error.filename}: {error.strerror}." for error in errors}
    if not sources:
        only = f", only {_describe(others)}" if others else ""
        empty = f"{given}: the folder holds no documents that can be read{only}."
        raise DocumentError("\n".join(failures.values()) or empty)
    skipped |= others
    return sources + [_failed(*failure) for failure in failures.items()]


def _describe(files: set[Path]) -> str:
    kinds = Counter(sorted(file.suffix.lower() or "without extension" for file in files)).most_common()
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds[:10]) + (", ..." if kinds[10:] else "")
    return f"{len(files):,} unsupported {'file' if len(files) == 1 else 'files'} ({listed})"


def _failed(name: str, message: str) -> Source:
    return Source(name, f"failed:{name!a}", b"", failure=message)


def _from_disk(name: str, path: Path) -> Source:
    real = os.path.realpath(path)  # Path.resolve raises on a link to itself.
    return Source(key_of(name), key_of(real), path.absolute(), path=real)


def key_of(path: str) -> str:
    """A path that is not valid Unicode could be neither printed nor stored."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _from_bytes(data: bytes) -> Source:
    digest = hashlib.sha256(data).hexdigest()
    return Source(f"document-{digest[:8]}", digest, data)


def _from_file(file: Any) -> Source:
    if getattr(file, "closed", False):
        raise UsageError("The file is closed; pass it while it is open, or pass its path.")
    file = getattr(file, "buffer", file)  # A PDF opened in text mode is still a PDF.
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)  # An upload is often at its end, having just been written.
    data = _read_to_limit(file)
    name = getattr(file, "name", None)
    unnamed = _from_bytes(data)
    if not isinstance(name, str) or name.startswith("<"):
        return unnamed
    # Only a real path tells two files apart: two uploads may both be called "scan.pdf".
    on_disk = hasattr(file, "raw") and Path(name).is_file()
    path = str(Path(name).resolve()) if on_disk else ""
    return Source(name, path or unnamed.key, data, path=path)


def _read_to_limit(file: Any) -> bytes:
    parts, size = [], 0
    while size <= MAX_FILE_BYTES and (part := file.read(1 << 24)):
        parts.append(part.encode(errors="replace") if isinstance(part, str) else part)
        size += len(part)
    return b"".join(parts)
