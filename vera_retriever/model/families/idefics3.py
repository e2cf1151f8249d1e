"""SmolVLM and Idefics3: square tiles, each a small grid of tokens, at plain positions."""

import math
import re
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor, nn

from vera_retriever.model.backend import input_device
from vera_retriever.model.families.base import Family, as_features
from vera_retriever.model.geometry import tile_boxes, tiled_size
from vera_retriever.model.tokens import Segment


class Idefics3(Family):
    @property
    def decoder(self) -> nn.Module:
        return self.model.model.text_model

    @property
    def placeholder(self) -> str:
        return self.processor.image_token

    @property
    def _tile_side(self) -> int:
        return self.processor.image_processor.max_image_size["longest_edge"]

    def image_size(self, width: float, height: float, resolution: int) -> tuple[int, int]:
        return tiled_size(width, height, resolution, self._tile_side)

    def encode(self, image: Image) -> Segment:
        inputs = self.processor(text=self.placeholder, images=[image], do_resize=False, return_tensors="pt")
        ids, tiles = inputs["input_ids"][0].tolist(), inputs["pixel_values"][0]
        tokenizer = self.processor.tokenizer
        # Read from the text, because not every vocabulary has a token for a tile's name.
        names = re.findall(r"<row_(\d+)_col_(\d+)>", tokenizer.decode(ids))
        rows, columns = map(int, names[-1]) if names else (1, 1)
        # The tokenizer may have put its own tokens around the image's.
        fake = tokenizer.convert_tokens_to_ids(self.processor.fake_image_token)
        ids = ids[ids.index(fake) : len(ids) - ids[::-1].index(fake)]
        if names:
            # The last tile is the whole page again, too small to read: it costs a tile and finds nothing.
            tiles = tiles[:-1]
            ids = ids[: len(ids) - ids[-2::-1].index(fake) - 1]
        boxes = tile_boxes(rows, columns, math.isqrt(self.processor.image_seq_len))
        features = torch.cat([self._blank if tile.equal(self._white) else self._see(tile) for tile in tiles])
        return Segment.in_sequence(ids, features=as_features(features[None]), boxes=boxes)

    def _see(self, tile: Tensor) -> Tensor:
        vision = self.model.model
        pixels = tile[None].to(input_device(vision.vision_model), self.model.dtype)
        return vision.connector(vision.vision_model(pixel_values=pixels).last_hidden_state)[0]

    @cached_property
    def _white(self) -> Tensor:
        images = self.processor.image_processor
        white = (1 - torch.tensor(images.image_mean)) / torch.tensor(images.image_std)
        return white[:, None, None].expand(-1, self._tile_side, self._tile_side)

    @cached_property
    def _blank(self) -> Tensor:
        return self._see(self._white)

    def decoder_inputs(self, positions: Tensor, is_patch: Tensor, deeper: Tensor | None) -> dict[str, Any]:
        return {"position_ids": positions[:1]}
