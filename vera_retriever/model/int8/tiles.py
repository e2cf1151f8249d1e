"""A page through the 8-bit tower, without its blank cells."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL.Image import Image
from tokenizers import Tokenizer

from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.geometry import tile_boxes, tiled_size
from vera_retriever.model.tokens import Segment

FAINT = 8
"""Of 255: pixels this near the background's colour are taken for it, as a clean scan's are."""

_AROUND = "<fake_token_around_image>"


class Tiles:
    """Stands in for the Idefics3 family and its processor."""

    placeholder = "<image>"
    always_thinks = False

    def __init__(self, checkpoint: Checkpoint, tokenizer: Tokenizer, tower: Callable[[], Any]) -> None:
        self._tokenizer, self._tower = tokenizer, tower
        vision = checkpoint.config["vision_config"]
        self._tile, self._patch = vision["image_size"], vision["patch_size"]
        self._across = checkpoint.config.get("scale_factor", 2)
        """The patches along one side of a cell."""
        self._side = self._tile // self._patch // self._across
        """The cells along one side of a tile."""
        images = checkpoint.read("processor_config.json").get("image_processor")
        images = images or checkpoint.read("preprocessor_config.json")
        self._mean, self._spread = (
            255 * np.array(images.get(key, 0.5), np.float32) for key in ("image_mean", "image_std")
        )

    def image_size(self, width: float, height: float, resolution: int) -> tuple[int, int]:
        return tiled_size(width, height, resolution, self._tile)

    def encode(self, image: Image) -> Segment:
        from ml_dtypes import bfloat16

        rows, columns = image.height // self._tile, image.width // self._tile
        cells = self._by_cell(np.asarray(image), rows, columns, self._patch)
        inked = inked_cells(cells.reshape(-1, cells[0, 0].size // 3, 3)).reshape(cells.shape[:2])
        patches = self._tile // self._patch
        places = self._by_cell(np.arange(patches**2).reshape(patches, patches, 1), 1, 1, 1)[0]
        features = [
            self._see(tile, places, kept) for tile, kept in zip(cells, inked, strict=True) if kept.any()
        ]
        ids = np.array(self._tokenizer.encode(self._prompt(rows, columns), add_special_tokens=False).ids)
        kept, shown = inked.ravel(), np.ones(len(ids), dtype=bool)
        shown[ids == self._tokenizer.token_to_id(self.placeholder)] = kept
        return Segment(
            ids[shown],
            np.tile(np.flatnonzero(shown), (3, 1)),
            np.concatenate(features)[None].astype(bfloat16),
            tile_boxes(rows, columns, self._side)[kept],
        )

    def _by_cell(self, pixels: np.ndarray, rows: int, columns: int, patch: int) -> np.ndarray:
        """(tiles, cells, patches, pixels, channels), each in reading order."""
        within = self._side, self._across, patch
        split = pixels.reshape(rows, *within, columns, *within, -1).transpose(0, 4, 1, 5, 2, 6, 3, 7, 8)
        return split.reshape(rows * columns, self._side**2, self._across**2, patch**2, -1)

    def _see(self, cells: np.ndarray, places: np.ndarray, inked: np.ndarray) -> np.ndarray:
        """The other patches attend to blank ones too, so one patch of each blank cell stands for it all."""
        patches = self._across**2
        counts = np.zeros(cells.shape[:2], np.float32)
        counts[inked] = 1
        counts[~inked, (patches + self._across) // 2 % patches] = patches
        run = counts > 0
        inputs = {
            "pixels": ((cells[run] - self._mean) / self._spread).reshape(1, run.sum(), -1),
            "places": places.reshape(run.shape)[run].astype(np.int64),
            "log_counts": np.log(counts[run])[:, None],
            "wanted": np.flatnonzero(inked[run.nonzero()[0]]),
        }
        return self._tower().run(None, inputs)[0]

    def _prompt(self, rows: int, columns: int) -> str:
        """As the processor writes it, but for the overview of several tiles, which is too small to read."""
        cells = self.placeholder * self._side**2
        if rows * columns == 1:
            return f"{_AROUND}<global-img>{cells}{_AROUND}"
        lines = (
            "".join(f"{_AROUND}<row_{row + 1}_col_{column + 1}>{cells}" for column in range(columns))
            for row in range(rows)
        )
        return "\n".join(lines) + f"\n\n{_AROUND}"


def inked_cells(cells: np.ndarray) -> np.ndarray:
    """Which of (cells, pixels, channels) show more than the background. A plain image keeps them all.

    The background is the commonest colour of the flat cells, so the inside of a chart's bar is kept.
    """
    by_channel = np.ascontiguousarray(cells.transpose(0, 2, 1))
    darkest, lightest = by_channel.min(axis=2).astype(int), by_channel.max(axis=2).astype(int)
    flat = (lightest - darkest).max(axis=1) <= FAINT
    if flat.all() or not flat.any():
        return np.ones(len(cells), dtype=bool)
    colours, counts = np.unique(lightest[flat], axis=0, return_counts=True)
    return ~flat | (np.abs(lightest - colours[counts.argmax()]).max(axis=1) > FAINT)
