"""Finding and loading a model's files, and telling checkpoints apart without loading weights."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.utils import tqdm
from safetensors import SafetensorError

from vera_retriever.errors import ModelError

Report = Callable[[str, int, int], None]
"""Told of a first download or conversion."""

# Mirrors ask for years here, to mean "wait". The hub's HTTP client fails on any time-out above 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 7 * 86_400)

_WEIGHT_FILES = ["model.safetensors", "model-*-of-*.safetensors"]

_SMALL_FILES = [
    "*config.json",
    "tokenizer*",
    "*tokens*.json",
    "vocab*",
    "merges.txt",
    "*.model",
    "chat_template*",
]


def _from_hub[Loaded](load: Callable[..., Loaded], name: str, *arguments: Any, **options: Any) -> Loaded:
    """Call a loader, touching the network only if the files are not on this machine."""
    try:
        with suppress(OSError):
            return load(name, *arguments, **options | {"local_files_only": True})
        return load(name, *arguments, **options)
    except (OSError, ValueError, TypeError, ImportError, SafetensorError) as error:
        absent = isinstance(error, OSError) and not Path(name).is_dir()
        problem = "is not a model folder and could not be downloaded" if absent else "cannot be loaded"
        raise ModelError(f"Model {name!r} {problem}: {_first_line(error)}") from error


def load_weights[Loaded](load: Callable[..., Loaded], name: str, **options: Any) -> Loaded:
    """Load safetensors, never pickles, and keep transformers' bar off the caller's terminal."""
    from transformers.utils import logging as transformers_logging

    safe = {"use_safetensors": True, "trust_remote_code": False}
    options = safe | _with_small_files(name, options)
    previous = transformers_logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
    )
    try:
        return _from_hub(load, name, **options)
    finally:
        transformers_logging.set_tqdm_hook(previous)


def load_processor(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Load a tokenizer, or a processor that holds one."""
    processor = _from_hub(load, name, **{"trust_remote_code": False} | _with_small_files(name, options))
    tokenizer = getattr(processor, "tokenizer", processor)
    # Without its files, transformers makes a tokenizer of special tokens, to which all text is unknown.
    if len(tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()) < 10:
        raise ModelError(f"Model {name!r} has no vocabulary: a file such as tokenizer.json is missing.")
    return processor


def _with_small_files(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """`options`, held to the cached commit, whose small files are then all here."""
    if Path(name).is_dir():
        return options
    checkpoint = Checkpoint.find(name, options)
    checkpoint.fetch_small_files()
    return options | {"revision": checkpoint.folder.name}


def _fetch_configuration(name: str, **options: Any) -> str:
    try:
        return hf_hub_download(name, "config.json", tqdm_class=_NoBar, **options)
    except Exception as error:  # A name that is no repository's, and the hub's errors, are not all OSErrors.
        raise OSError(_first_line(error)) from error


class _NoBar(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def hub_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those loading options that say where the files come from."""
    return {
        key: options[key] for key in ("revision", "token", "cache_dir", "local_files_only") if key in options
    }


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    model_type: str | None
    config: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    source: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The `hub_options` that it was found with."""

    @classmethod
    def find(cls, name: str | Path, options: dict[str, Any] | None = None) -> Checkpoint:
        """Locate `name` on disk, fetching only its configuration if it is on the hub."""
        name = str(Path(name).expanduser()) if str(name).startswith("~") else str(name)
        source, found = hub_options(options or {}), Path(name, "config.json")
        if not Path(name).is_dir():
            found = Path(_from_hub(_fetch_configuration, name, **source))
        elif not found.is_file():
            raise ModelError(f"Model folder {name!r} has no config.json.")
        try:
            config = json.loads(found.read_bytes())
            return cls(name, found.parent, config.get("model_type"), config, source)
        except (ValueError, AttributeError) as error:
            raise ModelError(f"{found} is not a model's configuration.") from error

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files; empty if it has none of that name."""
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"Model {self.name!r} has a damaged {name}: {error}") from error

    def fetch_small_files(self) -> None:
        """Fetch what an interrupted download left out, since transformers takes a default for such a file.

        The hub's list of files tells which should be there, and is cached too, so a whole model needs no
        network.
        """
        self._fetch(_SMALL_FILES)

    def fetch_weights(self, report: Report | None) -> list[Path]:
        if not Path(self.name).is_dir() and not (self.folder / _WEIGHT_FILES[0]).exists():
            if report and not any(self.folder.glob(_WEIGHT_FILES[1])):
                report(f"Downloading {self.name} (first use only)", 0, 1)
            self._fetch(_WEIGHT_FILES)
        if files := [path for pattern in _WEIGHT_FILES for path in sorted(self.folder.glob(pattern))]:
            return files
        raise ModelError(f"Model {self.name!r} cannot be loaded: it has no model.safetensors.")

    def _fetch(self, patterns: list[str]) -> None:
        if Path(self.name).is_dir():
            return
        # Of the subfolders, only an embedder's 1_Pooling is of use.
        wanted = {"allow_patterns": patterns, "ignore_patterns": "[!1]*/*", "revision": self.folder.name}
        fetch = partial(snapshot_download, self.name, tqdm_class=_NoBar, **self.source | wanted)
        try:
            fetch()
        except Exception as error:  # Whatever keeps the hub away, the files that are here may be enough.
            try:
                fetch(local_files_only=True)
            except OSError:
                problem = f"is partly downloaded, and the rest failed: {_first_line(error)}"
                raise ModelError(f"Model {self.name!r} {problem}") from error

    @property
    def revision(self) -> str:
        """Changes with the files: a hub snapshot is named by its commit, and a folder's files are dated."""
        if not Path(self.name).is_dir():
            return f"{self.name}@{self.folder.name}"
        files = sorted(path for path in self.folder.iterdir() if path.suffix in (".safetensors", ".json"))
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return f"{self.folder.resolve()}@{stamps}"

    @property
    def context_length(self) -> int:
        from transformers import AutoConfig

        config = _from_hub(AutoConfig.from_pretrained, str(self.folder), trust_remote_code=False)
        return config.get_text_config().max_position_embeddings

    @property
    def weights(self) -> str | None:
        """A digest of samples from the weights, the same for every copy; None if they are not downloaded."""
        files = sorted(self.folder.glob("*.safetensors"))
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                for sample in range(64):
                    file.seek(path.stat().st_size * sample // 64)
                    digest.update(file.read(4096))
        return digest.hexdigest()[:16] if files else None
