"""From tokens to pixels."""

import random
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.model import tiny
from tests.model.stock import noise
from vera_retriever.errors import ModelError
from vera_retriever.model.loading import load_model

pytestmark = pytest.mark.model


@contextmanager
def patches_kept_apart(model):
    """Silence the vision tower's attention, so that a token shows its own pixels and no others."""
    kinds = {part: type(part).__name__ for part in model.family.model.modules()}
    attentions = [part for part, kind in kinds.items() if kind.endswith("VisionAttention")]

    def silence(_module, _inputs, output):
        return (output[0] * 0, None) if isinstance(output, tuple) else output * 0

    hooks = [attention.register_forward_hook(silence) for attention in attentions]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


@pytest.mark.parametrize("shape", [(595, 842), (842, 420)], ids=["tall", "wide"])
def test_a_painted_square_changes_exactly_the_tokens_under_it(model, shape):
    width, height = model.family.image_size(*shape, 384)
    page, chance = Image.new("RGB", (width, height), "silver"), random.Random(0)
    with patches_kept_apart(model):
        plain = model.encode(page)
        x0, y0, x1, y1 = (plain.boxes * [width, height, width, height]).round().T
        for _ in range(4):
            left, top = chance.randrange(width - 40), chance.randrange(height - 40)
            painted = page.copy()
            ImageDraw.Draw(painted).rectangle((left, top, left + 39, top + 39), fill="red")
            change = np.abs(model.encode(painted).features - plain.features).max(axis=2)
            under = (x0 < left + 40) & (x1 > left) & (y0 < top + 40) & (y1 > top)
            for level in change:
                assert (level > 1e-4).tolist() == under.tolist()


@pytest.mark.parametrize(
    ("width", "height", "resolution"),
    [(595, 842, 64), (200, 5000, 512), (14400, 3, 4096), (3, 14400, 4096), (612, 792, 512)],
)
def test_boxes_tile_a_page_of_any_shape(model, width, height, resolution):
    boxes = model.encode(noise(model.family.image_size(width, height, resolution))).boxes
    assert len(np.unique(boxes, axis=0)) == len(boxes)
    assert (boxes.min(), boxes.max()) == (0, 1)
    assert float((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum()) == pytest.approx(1)


@pytest.mark.parametrize("short", ["ids", "features"])
def test_token_counts_that_disagree_raise(model, images, pages, monkeypatch, short):
    page = pages[0]
    faulty = {"ids": page.ids[page.ids != np.bincount(page.ids).argmax()], "features": page.features[:, 1:]}
    monkeypatch.setattr(model.family, "encode", lambda _: replace(page, **{short: faulty[short]}))
    with pytest.raises(ModelError, match=f"grid has {len(page.boxes)} cells"):
        model.encode(images[0])


def test_a_processor_that_does_not_fit_the_tower_raises(tmp_path):
    processor = tiny.make_processor("idefics3")
    processor.image_seq_len = 9
    processor.save_pretrained(tiny.save_tiny("idefics3", tmp_path))
    with pytest.raises(ModelError, match="9 image tokens and the vision tower 16"):
        load_model(tmp_path, "cpu", "float32").encode(noise((128, 128)))


def test_tiles_are_found_when_their_names_are_plain_text(tmp_path, tiny_folder, monkeypatch):
    image = noise((256, 384))
    expected = load_model(tiny_folder("idefics3"), "cpu", "float32").encode(image).boxes
    controls = "<end_of_utterance> <|im_start|> <image> <fake_token_around_image>"
    monkeypatch.setitem(tiny.CONTROL_TOKENS, "idefics3", controls)
    found = load_model(tiny.save_tiny("idefics3", tmp_path), "cpu", "float32").encode(image).boxes
    assert np.array_equal(found, expected)
