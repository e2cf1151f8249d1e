"""A checkpoint's weights and tokenizer, read without torch or transformers."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint, Report


def read_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise ModelError(f"Model {checkpoint.name!r} has a damaged tokenizer.json: {error}") from error
    tokenizer.no_padding()
    return tokenizer


class Weights(Mapping[str, np.ndarray]):
    """Each is read only when asked for, as float32."""

    def __init__(
        self, checkpoint: Checkpoint, report: Report | None, rename: Callable[[str], str] = str
    ) -> None:
        self._checkpoint, self.report, self._rename = checkpoint, report, rename

    def __getitem__(self, name: str) -> np.ndarray:
        import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)

        if name not in self._places:
            raise ModelError(f"Model {self._checkpoint.name!r} cannot be loaded: it has no {name} weights.")
        if self.report:
            self.report(f"Converting {self._checkpoint.name} for this processor (first use only)", 0, 1)
        path, stored = self._places[name]
        with safe_open(path, "numpy") as file:
            return file.get_tensor(stored).astype(np.float32)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @cached_property
    def _places(self) -> dict[str, tuple[Path, str]]:
        places: dict[str, tuple[Path, str]] = {}
        for path in self._checkpoint.fetch_weights(self.report):
            try:
                with safe_open(path, "numpy") as file:
                    places |= {self._rename(name): (path, name) for name in file.keys()}  # noqa: SIM118
            except (OSError, SafetensorError) as error:
                raise ModelError(f"Model {self._checkpoint.name!r} cannot be loaded: {error}") from error
        return places
