"""The files of an index beside its table, on a disk or in a bucket: the format marker and the PDFs."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from vera_retriever.errors import StoreError, UsageError, VERAError
from vera_retriever.store import durable

FORMAT = 2
MARKER = "vera.json"
# Left by systems, consoles and tools. `locks` is left by a reader that outlived the index before.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", "locks", ".keep", ".gitkeep", ".bzEmpty"}
_DIGEST = re.compile("[0-9a-f]{64}")


class Stamp(NamedTuple):
    """Tells an index from one that was built or restored in its place."""

    identity: str | None
    written: float


class Folder:
    """Each write appears whole or not at all, and is on the disk once it returns."""

    def __init__(self, uri: str | Path, storage_options: Mapping[str, str]) -> None:
        scheme, has_scheme, _ = str(uri).partition("://")
        if has_scheme and scheme != "s3":
            raise UsageError(f"An index is a folder or an s3:// address, not {scheme}://.")
        if not str(uri):
            raise UsageError("The index's path is empty.")
        self.name = str(uri)
        self.path = None if has_scheme else Path(uri).expanduser().resolve()
        self.uri = str(self.path or uri).rstrip("/")
        self.storage_options = dict(storage_options)
        self.objects: LocalStore | S3Store
        self._embedder: str | None = None

    def open(self, embedder: str | None, create: bool) -> str:
        """Check or write the marker, and return the name of the index's embedder."""
        if self.path is None:
            self.objects = _bucket(self.uri, self.storage_options)
        else:
            if self.path.is_file():
                raise StoreError(f"{self.name} is a file, not an index.")
            if create:
                durable.make_folder(self.path, 0o700)
            elif not self.path.exists():
                raise StoreError(f"There is no index at {self.name}.")
            self.objects = LocalStore(self.path)
        marker = self.read(MARKER)
        if marker is None and self._is_empty():
            if not create or embedder is None:
                raise StoreError(f"There is no index at {self.name}.")
            self._create(embedder)
        # Read again, since another process may have just made the index.
        self._embedder = self._check(marker or self.read(MARKER), embedder)
        return self._embedder

    def stamp(self) -> Stamp:
        """Raises unless the folder still holds an index that can be used as the one that was opened."""
        try:
            found = self.objects.get(MARKER)
            # A copy can keep a file's time of modification, but not its time of change.
            written = (
                (self.path / MARKER).stat().st_ctime if self.path else found.meta["last_modified"].timestamp()
            )
            marker = bytes(found.bytes())
        except FileNotFoundError:
            raise StoreError(f"There is no index at {self.name} any more: it was moved or removed.") from None
        self._check(marker, self._embedder)
        return Stamp(json.loads(marker).get("id"), written)

    def raise_format(self) -> None:
        """Before writing what older versions cannot read. What they stored is read as it is."""
        marker = json.loads(self.read(MARKER) or "")
        if marker["format"] < FORMAT:
            self.write(MARKER, json.dumps(marker | {"format": FORMAT}).encode())

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(self.objects.get(name).bytes())
        except FileNotFoundError:
            return None

    def read_pdf(self, digest: str) -> bytes | None:
        """None unless it is there and whole."""
        with self.explaining("read"):
            pdf = self.read(pdf_name(digest))
        return pdf if pdf is not None and hashlib.sha256(pdf).hexdigest() == digest else None

    def write(self, name: str, data: bytes) -> None:
        if self.path is None:
            self.objects.put(name, data, use_multipart=False)
        else:
            durable.write(self.path / name, data)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            if self.path is None:
                self.objects.delete(name)
            else:
                durable.remove(self.path / name)

    def sizes(self, prefix: str | None) -> Iterator[tuple[str, int]]:
        """The name and length of each file under `prefix`."""
        return ((file["path"], file["size"]) for files in self.objects.list(prefix) for file in files)

    def digests(self) -> Iterator[str]:
        """Of the PDFs that are here."""
        return filter(_DIGEST.fullmatch, (name.removeprefix("pdfs/") for name, _ in self.sizes("pdfs")))

    def sweep(self) -> None:
        """Remove the half-written files of killed writers. Only the holder of the writer's lock may."""
        if self.path is not None:
            for pattern in ("pdfs/*#*", "*.json#*", "*.lance/**/*#*", "*.lance/**/.tmp*"):
                for file in self.path.glob(pattern):
                    file.unlink(missing_ok=True)

    @contextmanager
    def explaining(self, action: str) -> Iterator[None]:
        """Turn the storage libraries' errors into one line."""
        try:
            yield
        except Exception as error:
            if not (is_lance_error(error) or isinstance(error, OSError | BaseError)):
                raise
            # LanceDB appends the places in its Rust source.
            cause = re.split(r"\n|, \S+\.rs:\d", str(error).strip())[0]
            raise StoreError(f"Cannot {action} the index {self.name}: {cause}") from error

    def _is_empty(self) -> bool:
        if self.path is None:
            # A console's "Create folder" writes an empty object that is named as the prefix itself.
            prefix = self.uri.split("/", 3)[3:]
            files = (name for name, size in self.sizes(None) if size or name not in ("", *prefix))
            return all(name.partition("/")[0] in _LITTER for name in files)
        return all(file.name in _LITTER or file.name.startswith(f"{MARKER}#") for file in self.path.iterdir())

    def _create(self, embedder: str) -> None:
        marker = json.dumps({"format": FORMAT, "embedder": embedder, "id": uuid.uuid4().hex}).encode()
        # Another process may get there first, and even sweep away this one's half-written marker.
        with suppress(AlreadyExistsError, FileExistsError, FileNotFoundError):
            if self.path is None:
                self.objects.put(MARKER, marker, mode="create")
                return
            self.path.chmod(0o700)
            durable.write(self.path / MARKER, marker, overwrite=False)

    def _check(self, data: bytes | None, embedder: str | None) -> str:
        if data is None:
            raise StoreError(f"{self.name} holds other files and is not an index.")
        try:
            marker = json.loads(data)
            if marker["format"] > FORMAT:
                raise StoreError(
                    f"{self.name} has index format {marker['format']} and this version reads {FORMAT}: "
                    "upgrade vera-retriever."
                )
            built_with = marker["embedder"]
        except ValueError, KeyError, TypeError:
            raise StoreError(f"{self.name} is not an index, or its {MARKER} is damaged.") from None
        if embedder not in (None, built_with):
            raise StoreError(
                f"{self.name} was built with the embedder {built_with}, not {embedder}: "
                "use that setting or another index."
            )
        return built_with


def is_lance_error(error: Exception) -> bool:
    """LanceDB has no class for its errors, and does not export the one for a panic over a damaged file."""
    is_lance = isinstance(error, RuntimeError | ValueError) or type(error).__name__ == "RustPanic"
    return is_lance and not isinstance(error, VERAError)


def pdf_name(digest: str) -> str:
    """With no extension, so that an index inside a folder of documents is not itself indexed."""
    return f"pdfs/{digest}"


def _bucket(uri: str, storage_options: Mapping[str, str]) -> S3Store:
    """LanceDB and obstore wrap one Rust client, but obstore takes its HTTP options apart."""
    options: dict[str, Any] = {
        name.lower().removeprefix("aws_"): value for name, value in storage_options.items()
    }
    http = {"allow_http", "allow_invalid_certificates", "connect_timeout", "proxy_url", "timeout"}
    client: Any = {name: options.pop(name) for name in http & set(options)}
    return S3Store.from_url(uri, client_options=client or None, **options)
