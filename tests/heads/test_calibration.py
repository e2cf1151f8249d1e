import numpy as np
import pytest
import torch

from tests.model.tiny import save_tiny
from vera_retriever.answering.writer import Writer
from vera_retriever.heads.calibration import attend_with_each, calibrate
from vera_retriever.heads.generated import generated_examples
from vera_retriever.heads.needle import find_ocr_heads
from vera_retriever.models import Models
from vera_retriever.settings import Settings
from vera_retriever.vision.contexts import PageContexts
from vera_retriever.vision.views import PageView

pytestmark = pytest.mark.model

QUICK = {"resolution": 256, "dtype": "float32", "max_answer_tokens": 6, "max_thinking_tokens": 3}


@pytest.fixture(scope="module")
def examples():
    return generated_examples(8)


def test_the_default_models_heads_are_found_without_labels(examples):
    models = Models(Settings(top_heads=20))
    result = calibrate(models, {"prose": examples})
    # Six questions settle no order. By chance, one of the twenty would be among the shipped twenty.
    assert len(set(result.profile.heads) & set(models.heads.at_moment)) >= 10
    assert np.max(result.profile.scores) > 10 * np.median(result.profile.scores)


def test_a_thinking_model_is_calibrated(examples, tmp_path):
    models = Models(Settings(model=save_tiny("qwen3_vl_thinking", tmp_path), **QUICK))
    result = calibrate(models, {"prose": examples})
    assert np.shape(result.profile.scores) == (4, 4)
    assert result.held_out["prose"].questions == 2
    assert sorted(find_ocr_heads(models)) == models.encoder.model.all_heads


def test_groups_read_from_one_probe_equal_their_own_probes(examples, tmp_path):
    model, groups = save_tiny("idefics3", tmp_path), [[(3, 1), (0, 2)], [(0, 2), (1, 1)]]
    example = examples[0]
    views = PageView.of(example.pdf, example.pages)
    together = attend_with_each(Models(Settings(model=model, **QUICK)), views, example.question, groups)
    for heads, pages in zip(groups, together, strict=True):
        alone = Models(Settings(model=model, heads=heads, **QUICK)).heads.attend(views, example.question)
        for page, expected in zip(pages, alone, strict=True):
            assert page.weights == pytest.approx(expected.weights, abs=1e-6)


def test_masking_equals_a_model_without_those_heads(examples, tmp_path):
    from transformers import AutoModelForImageTextToText

    masked = [(0, 1), (2, 3)]
    whole, cut = (save_tiny("idefics3", tmp_path / name) for name in ("whole", "cut"))
    model = AutoModelForImageTextToText.from_pretrained(whole)
    for layer, head in masked:
        model.model.text_model.layers[layer].self_attn.o_proj.weight.data[:, 16 * head : 16 * head + 16] = 0
    model.save_pretrained(cut)
    settings = Settings(model=whole, **QUICK)
    silenced = PageContexts(Models(settings).encoder, masked=masked)
    expected = Models(Settings(model=cut, **QUICK)).contexts
    views, question = PageView.of(examples[0].pdf, examples[0].pages), examples[0].question

    torch.testing.assert_close(silenced.read(views).keys, expected.read(views).keys)
    first, second = (list(Writer(settings, c).reply(views, question, [])) for c in (silenced, expected))
    assert first == second
