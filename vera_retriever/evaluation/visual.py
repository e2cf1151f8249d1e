"""Retrievers that embed page images: one vector a page (CLIP, SigLIP), or one a patch (ColPali, ColQwen2)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from PIL.Image import Image
from torch import Tensor

from vera_retriever.errors import ModelError
from vera_retriever.model.backend import Backend
from vera_retriever.model.checkpoint import Checkpoint, load_processor, load_weights
from vera_retriever.model.geometry import grid_boxes
from vera_retriever.model.loading import shared
from vera_retriever.units.patches import PatchWeights

LATE_INTERACTION = {"colpali": "ColPaliForRetrieval", "colqwen2": "ColQwen2ForRetrieval"}
SINGLE_VECTOR = dict.fromkeys(("clip", "siglip", "siglip2"), "AutoModel")


class EmbeddedPage(NamedTuple):
    vectors: Tensor
    """(tokens, width) unit vectors."""
    is_patch: Tensor
    boxes: np.ndarray
    """(patches, 4), as fractions of the page."""


def class_for(name: str, classes: dict[str, str]) -> str:
    """Refuses an unsupported checkpoint without loading its weights."""
    model_type = Checkpoint.find(name).model_type
    if model_type not in classes:
        raise ModelError(f"{name} is a {model_type} model; this method takes: {', '.join(classes)}.")
    return classes[model_type]


class _ImageRetriever:
    classes: dict[str, str]

    def __init__(self, name: str, backend: Backend) -> None:
        load = getattr(transformers, class_for(name, self.classes)).from_pretrained
        self._model = load_weights(load, name, dtype=backend.dtype).to(backend.device).eval()
        self._processor = load_processor(transformers.AutoProcessor.from_pretrained, name)

    def _inputs(self, **content: Any) -> Any:
        return self._processor(**content, return_tensors="pt").to(self._model.device, self._model.dtype)


class LateInteraction(_ImageRetriever):
    classes = LATE_INTERACTION

    def embed_page(self, image: Image) -> EmbeddedPage:
        inputs = self._inputs(images=[image])
        is_patch = (inputs["input_ids"][0] == self._processor.image_token_id).cpu()
        if "image_grid_thw" in inputs:
            rows, columns = (
                inputs["image_grid_thw"][0, 1:] // self._processor.image_processor.merge_size
            ).tolist()
        else:
            vision = self._model.config.vlm_config.vision_config
            rows, columns = (side // vision.patch_size for side in inputs["pixel_values"].shape[-2:])
        if rows * columns != is_patch.sum():
            raise ModelError(
                f"The processor made {is_patch.sum()} image tokens for {rows} x {columns} patches."
            )
        return EmbeddedPage(self._embed(inputs), is_patch, grid_boxes(rows, columns))

    def embed_question(self, question: str) -> Tensor:
        return self._embed(self._inputs(text=[question]))

    @torch.inference_mode()
    def _embed(self, inputs: Any) -> Tensor:
        inputs.pop("labels", None)
        return self._model(**inputs).embeddings[0].float().cpu()


class SingleVector(_ImageRetriever):
    classes = SINGLE_VECTOR

    @torch.inference_mode()
    def embed_page(self, image: Image) -> EmbeddedPage:
        vector = _unit(self._model.get_image_features(**self._inputs(images=[image])))
        return EmbeddedPage(vector, torch.tensor([True]), grid_boxes(1, 1))

    @torch.inference_mode()
    def embed_question(self, question: str) -> Tensor:
        # SigLIP reads its last position, so it was trained with every text padded to the full length.
        length = self._model.config.text_config.max_position_embeddings
        inputs = self._inputs(text=[question], padding="max_length", truncation=True, max_length=length)
        return _unit(self._model.get_text_features(**inputs))


def load_retriever(kind: type[LateInteraction | SingleVector], name: str, backend: Backend) -> Any:
    return shared(f"image retriever {Checkpoint.find(name).revision} {backend}", lambda: kind(name, backend))


def page_scores(question: Tensor, pages: Sequence[EmbeddedPage]) -> list[float]:
    """The sum of each question vector's best match on the page."""
    return [float((question @ page.vectors.T).amax(dim=1).sum()) for page in pages]


def patch_map(question: Tensor, page: EmbeddedPage) -> PatchWeights:
    """Each patch's best match among the question's vectors, from 0 to 1."""
    best = (question @ page.vectors[page.is_patch].T).amax(dim=0)
    return PatchWeights(page.boxes, (best.numpy() + 1) / 2)


def _unit(output: Any) -> Tensor:
    return torch.nn.functional.normalize(output.pooler_output.float().cpu())
