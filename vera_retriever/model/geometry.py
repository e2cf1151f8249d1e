"""The size at which a page is drawn, and where each of its tokens lies."""

import numpy as np

MOST_TILES = 6
"""Idefics3's vocabulary names tiles up to row 6, column 6."""


def whole_cells(width: float, height: float, resolution: int, cell: int) -> tuple[int, int]:
    """The page scaled to `resolution`, with each side stretched, or squeezed a little, to whole cells."""
    cells_per_unit = resolution / max(width, height) / cell
    # Plain rounding would squeeze A4 to one tile's width, where its print cannot be read.
    columns, rows = (max(int(side * cells_per_unit + 0.75), 1) for side in (width, height))
    return columns * cell, rows * cell


def tiled_size(width: float, height: float, resolution: int, tile: int) -> tuple[int, int]:
    return whole_cells(width, height, min(resolution, MOST_TILES * tile), tile)


def grid_boxes(rows: int, columns: int) -> np.ndarray:
    """(cells, 4): the box of each cell, row by row, as fractions of the whole grid."""
    y, x = np.divmod(np.arange(rows * columns), columns)
    return np.stack([x / columns, y / rows, (x + 1) / columns, (y + 1) / rows], axis=-1, dtype=np.float32)


def tile_boxes(rows: int, columns: int, side: int) -> np.ndarray:
    """The box of each cell, tile by tile, for tiles of `side` cells each way."""
    cells = grid_boxes(rows * side, columns * side).reshape(rows, side, columns, side, 4)
    return cells.swapaxes(1, 2).reshape(-1, 4)
