"""SmolVLM-256M with its real weights, tokenizer and chat template."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont
from torch.testing import assert_close

from tests.model.stock import Stock, entropies
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.generation import Reply
from vera_retriever.model.loading import load_model
from vera_retriever.model.probe import EntropyTrigger, probe
from vera_retriever.model.vlm import LAST_TOKEN

pytestmark = pytest.mark.model

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "What is the name of the ferry?"
LINES = [
    "The company was founded in 1968 and employs 612 people on four island routes.",
    "Its newest electric ferry is called Golden Eagle and carries 450 passengers.",
    "The effective tax rate was 21.5% in 2024, down from 24.0% the year before.",
]


@pytest.fixture(scope="module")
def page():
    image = Image.new("RGB", (1024, 512), "white")
    ImageDraw.Draw(image).text((30, 80), "\n".join(LINES), "black", ImageFont.load_default(26), spacing=110)
    return image


@pytest.fixture(scope="module")
def exact():
    return load_model(NAME, "cpu", "float32")


@pytest.fixture(scope="module")
def encoded(exact, page):
    return exact.encode(page)


@pytest.fixture(scope="module")
def context(exact, encoded):
    return exact.read_pages([encoded])


@pytest.fixture(scope="module")
def generated(exact, page):
    """The stock model's answer, each step's entropy, and each step's (all heads, patches) attention."""
    stock = Stock(Checkpoint.find(NAME).folder)
    ids, logits, attention = stock.generate(stock.inputs([page], QUESTION), 12)
    answer = stock.processor.decode(ids, skip_special_tokens=True).strip()
    return answer, entropies(logits), [step.flatten(0, 1).numpy() for step in attention]


def test_probe_equals_eager_attention(exact, context, generated):
    seen = probe(exact, context, QUESTION, exact.all_heads)
    assert_close(seen.at_moment, generated[2][0], rtol=2e-3, atol=1e-6)


def test_a_cached_answer_equals_stock_generation(exact, context, generated):
    probe(exact, context, "Which year?", [(20, 1)])
    answer = "".join(Reply(exact, [exact.prompter.question(QUESTION).segment], context, max_tokens=12))
    assert answer == generated[0]
    assert "Golden Eagle" in answer


def test_the_entropy_trigger_can_be_forced_on(exact, context, generated):
    _, entropy, attention = generated
    step = entropy.index(max(entropy))
    assert step > 0
    just_below = (max(entropy[:step]) + entropy[step]) / 2
    for threshold in (just_below, 99.0):
        seen = probe(exact, context, QUESTION, exact.all_heads, EntropyTrigger(threshold, 12))
        assert seen.step == step
        assert_close(seen.at_moment, attention[step], rtol=2e-3, atol=1e-6)


def test_8_bits_see_the_page_and_give_the_answer(exact, page, encoded):
    quick = load_model(NAME, "cpu")
    ours = quick.encode(page)
    kept = [encoded.boxes.tolist().index(box) for box in ours.boxes.tolist()]
    assert len(kept) < len(encoded.boxes) / 2 and ours.extent == encoded.extent
    both = torch.tensor(np.stack([np.float32(ours.features), encoded.features[:, kept]]))
    assert torch.cosine_similarity(*both, dim=-1).mean() > 0.93
    question = quick.prompter.question(QUESTION).segment
    assert "Golden Eagle" in "".join(Reply(quick, [question], quick.read_pages([ours]), max_tokens=12))
    assert quick.stop_tokens == exact.stop_tokens


def test_8_bits_attend_to_passages_as_the_stock_model_does(exact):
    def log_shares(model):
        prompt = model.prompter.question(QUESTION, LINES * 2, after_pages=False)
        seen = model.read([prompt.segment], heads=model.all_heads, readers=[LAST_TOKEN, prompt.question])
        logs = np.log([seen.attention[..., tokens].sum(axis=-1) for tokens in prompt.passages])
        return (logs - logs.mean(axis=0)).flatten()

    assert np.corrcoef(log_shares(load_model(NAME, "cpu")), log_shares(exact))[0, 1] > 0.99
