"""The files in a folder that a person would count as its contents."""

import os
from collections.abc import Callable, Iterator
from itertools import filterfalse
from pathlib import Path

_HIDDEN = (".", "~$")
_SYSTEM = {"__macosx", "$recycle.bin", "system volume information", "lost+found"}
_SYSTEM |= {"thumbs.db", "desktop.ini", "icon\r"}


def contents(root: Path, on_error: Callable[[OSError], None]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder once, with its files. Follows links; leaves out hidden and system files, and indexes."""
    # A link to a folder above the root is a cycle too, and would bring in all the root's neighbours.
    seen = set(root.resolve().parents)
    for folder, subfolders, names in os.walk(root, onerror=on_error, followlinks=True):
        real = Path(folder).resolve()
        if real in seen or _is_index(names, subfolders):
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(filter(_is_shown, subfolders))
        files = (Path(folder, name) for name in filter(_is_shown, names))
        yield Path(folder), list(filterfalse(_is_special, files))


def _is_special(path: Path) -> bool:
    """A pipe, socket or device, which may never end. A broken link is kept, so that it is reported."""
    return os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113 (Path's raise if denied)


def _is_shown(name: str) -> bool:
    return not name.startswith(_HIDDEN) and name.lower() not in _SYSTEM


def _is_index(names: list[str], subfolders: list[str]) -> bool:
    return "vera.json" in names and not {"locks", "documents.lance"}.isdisjoint(subfolders)
