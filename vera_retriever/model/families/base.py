"""What every family provides."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor, nn

from vera_retriever.model.tokens import Segment


class Family(ABC):
    """Adapts one architecture. It calls the stock processor and modules, and changes neither."""

    always_thinks = False
    """For models that open their thoughts themselves, rather than in the chat template."""
    plain_turns = False
    """For chat templates that want system and assistant turns as strings, rather than lists of parts."""

    def __init__(self, model: Any, processor: Any) -> None:
        self.model = model
        self.processor = processor

    @property
    @abstractmethod
    def decoder(self) -> nn.Module: ...

    @property
    @abstractmethod
    def placeholder(self) -> str:
        """What the chat template writes for one image."""

    @abstractmethod
    def image_size(self, width: float, height: float, resolution: int) -> tuple[int, int]:
        """The width and height in pixels at which to draw a page, `resolution` on its long side."""

    @abstractmethod
    def encode(self, image: Image) -> Segment:
        """Everything that stands for `placeholder` in the decoder's input."""

    @abstractmethod
    def decoder_inputs(self, positions: Tensor, is_patch: Tensor, deeper: Tensor | None) -> dict[str, Any]:
        """The decoder's keywords, from (3, tokens) positions and the feature levels after the first."""


def as_features(levels: Tensor) -> np.ndarray:
    """Off the device, and no wider than they were. NumPy has no bfloat16; float16 holds the same digits."""
    return (levels.half() if levels.dtype == torch.bfloat16 else levels).cpu().numpy()
