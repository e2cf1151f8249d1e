"""Families that see an image as one grid of tokens, positioned by row and column (M-RoPE)."""

from typing import Any, ClassVar

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor, nn

from vera_retriever.model.backend import input_device
from vera_retriever.model.families.base import Family, as_features
from vera_retriever.model.geometry import grid_boxes, whole_cells
from vera_retriever.model.tokens import Segment


class GridFamily(Family):
    image_tokens: ClassVar[tuple[str, str, str]]
    """The tokens that open, fill and close an image."""

    @property
    def decoder(self) -> nn.Module:
        return self.model.model.language_model

    @property
    def placeholder(self) -> str:
        return "".join(self.image_tokens)

    def image_size(self, width: float, height: float, resolution: int) -> tuple[int, int]:
        images = self.processor.image_processor
        return whole_cells(width, height, resolution, images.patch_size * images.merge_size)

    def encode(self, image: Image) -> Segment:
        images = self.processor.image_processor
        inputs = images(images=[image], return_tensors="pt").to(input_device(self.model.model.visual))
        rows, columns = (inputs["image_grid_thw"][0, 1:] // images.merge_size).tolist()
        seen = self.model.model.get_image_features(inputs["pixel_values"], inputs["image_grid_thw"])
        opening, patch, closing = self.processor.tokenizer.convert_tokens_to_ids(list(self.image_tokens))
        cell = np.arange(rows * columns)
        grid = 1 + np.stack([cell * 0, cell // columns, cell % columns])
        after = 1 + max(rows, columns)
        return Segment(
            ids=np.array([opening, *[patch] * len(cell), closing]),
            positions=np.column_stack([[0] * 3, grid, [after] * 3]),
            features=as_features(torch.stack(self.feature_levels(seen))),
            boxes=grid_boxes(rows, columns),
        )

    def feature_levels(self, seen: Any) -> list[Tensor]:
        return [seen.pooler_output[0]]

    def decoder_inputs(self, positions: Tensor, is_patch: Tensor, deeper: Tensor | None) -> dict[str, Any]:
        return {"position_ids": positions[:, None]}
