"""Which documents came from a folder and are no longer in it."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from vera_retriever.documents import Source
from vera_retriever.documents.sources import key_of
from vera_retriever.store import DocumentRecord, Store, document_id

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Departures:
    gone: list[DocumentRecord] = field(default_factory=list)
    emptied: dict[Path, list[DocumentRecord]] = field(default_factory=dict)
    """By the subfolder, which is there but holds nothing to read, as an unmounted drive's does."""

    @property
    def absent(self) -> list[DocumentRecord]:
        return list(chain(self.gone, *self.emptied.values()))


def departed(store: Store, found: Sequence[Source]) -> Departures:
    """The documents that have left the folders in which `found` were found. In doubt, a document stays.

    A folder that is missing, unreadable or empty gave no source, so nothing counts as having left it.
    """
    roots = {source.folder for source in found if source.folder}
    if not roots:
        return Departures()
    present, paths = {document_id(source.key) for source in found}, {source.path for source in found}
    with store.read() as snapshot:
        absent = [record for record in snapshot.documents() if record.id not in present]
    filled = {folder for path in paths for folder in Path(path).parents} if absent else set()
    listing, subfolders = cache(_listing), cache(_subfolders)
    departures = Departures()
    for record in absent:
        for root in roots:
            path = _former_path(record, root, subfolders) if record.path is None else record.path
            if not path.startswith(os.path.join(root, "")):  # noqa: PTH118 (keeps the final separator)
                continue
            # A path that is found, but under another id, is a link that now leads to another file.
            if folder := root if path in paths else _missing_from(root, Path(path), listing):
                is_emptied = folder not in filled and folder.is_dir()
                kind = departures.emptied.setdefault(folder, []) if is_emptied else departures.gone
                kind.append(replace(record, path=path))
                break
    return departures


def mention_departed(store: Store, found: Sequence[Source]) -> None:
    if gone := departed(store, found).gone:
        _log.warning("%s in the index but no longer in the folder. Sync removes what has gone.", _are(gone))


def mention_emptied(departures: Departures) -> None:
    for folder, records in departures.emptied.items():
        _log.warning(
            "%s kept from %s, which is empty and may be an unmounted drive. If not, remove that folder.",
            _are(records),
            folder,
        )


def _are(records: Sequence[DocumentRecord]) -> str:
    return "1 document is" if len(records) == 1 else f"{len(records):,} documents are"


def _missing_from(root: Path, path: Path, listing: Callable[[Path], frozenset[str] | None]) -> Path | None:
    """By listings, since a file system that ignores case still finds a file under its former name."""
    folder = root
    for name in path.relative_to(root).parts:
        if (names := listing(folder)) is None:
            return None
        if name not in names:
            return folder
        folder /= name
    return None


def _listing(folder: Path) -> frozenset[str] | None:
    try:
        return frozenset(entry.name for entry in folder.iterdir())
    except NotADirectoryError:
        return frozenset()
    except OSError:
        return None


def _former_path(record: DocumentRecord, root: Path, subfolders: Callable[[Path], list[str]]) -> str:
    """Format 1 kept only the path as typed, from an unknown folder. The id, a hash, confirms a guess."""
    guesses = _guesses(Path(record.source), root, subfolders)
    return next((path for path in guesses if document_id(key_of(path)) == record.id), "")


def _guesses(typed: Path, root: Path, subfolders: Callable[[Path], list[str]]) -> Iterator[str]:
    tail = typed.parts[1:] if typed.is_absolute() else typed.parts
    yield from (os.path.normpath(root.joinpath(*tail[start:])) for start in range(len(tail)))
    if "\0" not in str(typed):
        yield os.path.realpath(os.path.expanduser(typed))  # noqa: PTH111 (as in sources.py)
    if not typed.is_absolute():
        yield from (os.path.normpath(f"{folder}/{typed}") for folder in subfolders(root))


def _subfolders(root: Path) -> list[str]:
    return [folder for folder, _, _ in os.walk(root)]
