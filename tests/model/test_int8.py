"""The converted SmolVLM beside the stock one, both tiny."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.model.stock import noise
from tests.model.tiny import save_tiny
from vera_retriever.model.int8 import llama
from vera_retriever.model.int8.graph import Graph
from vera_retriever.model.int8.rotation import rotation
from vera_retriever.model.int8.runtime import open_graph
from vera_retriever.model.int8.smolvlm import Int8SmolVLM
from vera_retriever.model.int8.tiles import inked_cells
from vera_retriever.model.loading import load_model
from vera_retriever.model.vlm import LAST_TOKEN


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    odd = {"hidden_size": 40, "intermediate_size": 53, "initializer_range": 0.05}
    return save_tiny("idefics3", tmp_path_factory.mktemp("odd"), **odd)


@pytest.fixture(scope="module")
def both(folder):
    quick, exact = load_model(folder, "cpu"), load_model(folder, "cpu", "float32")
    assert isinstance(quick, Int8SmolVLM) and not isinstance(exact, Int8SmolVLM)
    return quick, exact


def error(ours, theirs):
    assert ours.shape == theirs.shape
    return np.linalg.norm(np.float32(ours) - np.float32(theirs)) / np.linalg.norm(theirs)


@pytest.mark.model
@pytest.mark.parametrize("shape", [(595, 842, 384), (842, 400, 256), (500, 400, 128)])
def test_a_page_without_blanks_is_the_stock_models(both, shape):
    assert len({model.family.image_size(*shape) for model in both}) == 1
    ours, theirs = (model.encode(noise(model.family.image_size(*shape), 0)) for model in both)
    assert all(
        np.array_equal(getattr(ours, name), getattr(theirs, name)) for name in ("ids", "positions", "boxes")
    )
    assert error(ours.features, theirs.features) < 0.03


@pytest.mark.model
@pytest.mark.parametrize("background", ["white", "navy"])
def test_blank_cells_are_left_out_and_the_rest_keep_their_places(both, background):
    image = Image.new("RGB", (256, 256), background)
    image.paste(noise((40, 20), 0), (140, 40))
    ImageDraw.Draw(image).point((0, 255), "grey")
    ours, theirs = (model.encode(image) for model in both)
    assert (ours.boxes * 8).tolist() == [[4, 1, 5, 2], [5, 1, 6, 2], [0, 7, 1, 8]]
    assert np.array_equal(ours.ids, theirs.ids[ours.positions[0]]) and ours.extent == theirs.extent
    kept = [theirs.boxes.tolist().index(box) for box in ours.boxes.tolist()]
    assert error(ours.features, theirs.features[:, kept]) < 0.1
    quick, exact = (model.read_pages([ours]) for model in both)
    assert quick.position == exact.position and error(quick.keys[1], exact.keys[1]) < 0.05


def test_only_the_background_is_blank():
    white, scanned, bar, ink = np.full((4, 9, 3), 255, np.uint8)
    scanned[::2], bar[:, 0], ink[4] = 250, 0, 200
    assert inked_cells(np.stack([white, scanned, bar, ink, white])).tolist() == [0, 0, 1, 1, 0]
    assert inked_cells(np.stack([white, white])).all() and inked_cells(np.stack([ink, ink])).all()


@pytest.mark.model
@pytest.mark.parametrize("depth", [1, 3, 4, None])
@pytest.mark.parametrize(("masked", "block"), [([], 999), ([], 7), ([(0, 1), (0, 2), (1, 0)], 20)])
def test_the_decoder_reads_and_resumes_as_the_stock_one_does(both, monkeypatch, depth, masked, block):
    monkeypatch.setattr(llama, "BLOCK_TOKENS", block)
    page = both[1].encode(noise((128, 256), 0))

    def read(model):
        prompt = model.prompter.question("What was the <image> rate?")
        heads = [(layer, head) for layer, head in reversed(model.all_heads) if layer < (depth or 4)]
        options = {"heads": heads, "readers": [LAST_TOKEN, prompt.question], "masked": masked}
        return model.read([prompt.segment], model.read_pages([page], depth, masked), depth=depth, **options)

    ours, theirs = map(read, both)
    assert len(ours.context.keys) == len(theirs.context.keys) == (depth or 4)
    assert np.array_equal(ours.context.is_patch, theirs.context.is_patch)
    assert error(ours.attention, theirs.attention) < 0.15
    assert ours.logits is theirs.logits is None if depth else error(ours.logits, theirs.logits) < 0.15


@pytest.mark.model
def test_conversations_are_written_as_the_processor_writes_them(both):
    messages = [("system", ["Be brief."]), ("user", ["Why?"]), ("assistant", ["So."]), ("user", ["And?"])]
    ours, theirs = (np.concatenate([s.ids for s in model.prompter.conversation(messages)]) for model in both)
    assert np.array_equal(ours, theirs) and both[0].stop_tokens == both[1].stop_tokens


@pytest.mark.model
def test_it_runs_without_torch_or_transformers(folder):
    program = f"""
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
import numpy, PIL.Image, vera_retriever.vision.heads
from vera_retriever.model.loading import load_model
model = load_model({str(folder)!r}, "cpu")
seen = model.read([model.encode(PIL.Image.new("RGB", (128, 128)))], heads=model.all_heads)
print(numpy.isfinite(seen.logits).all() and numpy.allclose(seen.attention.sum(axis=-1), 1))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "True\n" and not result.stderr, result.stderr


@pytest.mark.parametrize("width", [1, 5, 64, 960])
def test_a_rotation_keeps_lengths_and_spreads_each_channel(width):
    turn = rotation(width)
    assert np.allclose(turn @ turn.T, np.eye(width), atol=1e-5) and np.abs(turn).max() ** 2 < 2.001 / width


@pytest.mark.parametrize("least", [None, -0.17])
def test_a_huge_token_leaves_the_others_their_precision(least):
    draw, graph = np.random.default_rng(0).standard_normal, Graph()
    weight, bias = draw((9, 64), np.float32), draw(9, np.float32)
    tokens = (draw((1, 4, 64), np.float32) * np.float32([[1], [1000], [0], [5]])).clip(min=least)
    given = graph.input("tokens", np.float32, 1, None, None)
    layer = graph.finish(graph.uneven_linear(given, weight, bias, least=least))
    (ours,) = open_graph(f"one layer {least}", "all", lambda: layer, 1).run(None, {"tokens": tokens})
    assert max(map(error, ours[0], tokens[0] @ weight.T + bias, strict=True)) < 0.03
