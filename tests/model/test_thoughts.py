"""Thoughts and answers. A random model says nothing useful, so a hook on its last layer gives it lines."""

from contextlib import contextmanager

import pytest
import torch

from vera_retriever.model.generation import Reply
from vera_retriever.model.loading import load_model

pytestmark = pytest.mark.model


@contextmanager
def saying(model, text):
    """Make `model` say `text` and then stop for good. Yields the token ids that it was fed."""
    script, fed = iter(model.prompter.plain(text).ids.tolist()), []

    def say(_module, _inputs, logits):
        token = next(script, min(model.stop_tokens))
        return torch.zeros_like(logits).index_fill(-1, torch.tensor(token), 100)

    stock = model.family.model
    listen = stock.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: fed.extend(ids[0].tolist())
    )
    with stock.lm_head.register_forward_hook(say), listen:
        yield fed


@pytest.fixture
def reply(tiny_folder):
    def run(kind, text, max_tokens=99, **limits):
        model = load_model(tiny_folder(kind), "cpu", "float32")
        prompt = model.prompter.question("Why?", after_pages=False).segment
        with saying(model, text) as fed:
            reply = Reply(model, [prompt], max_tokens=max_tokens, **limits)
            pieces = list(reply)
        assert fed[: len(prompt)] == prompt.ids.tolist()
        return reply.thoughts, pieces, model.prompter.decode(fed[len(prompt) :])

    return run


def test_only_thinking_models_think(model, kind):
    assert model.thinks == (kind in ("qwen3_vl_thinking", "glm4v"))


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("qwen3_vl_thinking", "Look at row 2.\n</think>\n\n21.5%"),
        ("glm4v", "<think>Look at row 2.</think><answer>21.5%</answer>"),
        ("glm4v", "<think>Look at row 2.</think>\n<answer><|begin_of_box|>21.5%<|end_of_box|></answer>"),
    ],
)
def test_thoughts_are_kept_apart_from_the_answer(reply, family, text):
    thoughts, pieces, fed = reply(family, text)
    assert (thoughts, "".join(pieces), fed) == ("Look at row 2.", "21.5%", text)


@pytest.mark.parametrize(
    ("family", "text", "limit", "thoughts", "fed"),
    [
        ("qwen3_vl_thinking", "123456", 4, "1234", "1234</think>56"),
        ("glm4v", "<think>12356", 4, "123", "<think>123</think>56"),
        ("qwen3_vl_thinking", "123</think>56", 4, "123", "123</think>56"),
        ("qwen3_vl_thinking", "12<|im_end|>56", 9, "12", "12</think>56"),
        ("qwen3_vl_thinking", "56", 0, "", "</think>56"),
    ],
)
def test_unfinished_thoughts_are_closed_and_an_answer_follows(reply, family, text, limit, thoughts, fed):
    assert reply(family, text, max_thinking_tokens=limit) == (thoughts, ["5", "6"], fed)


def test_thoughts_do_not_use_up_the_answers_tokens(reply):
    assert reply("qwen3_vl_thinking", "123456</think>789", max_tokens=2)[:2] == ("123456", ["7", "8"])


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (" 税率 is 21.5% 🙂\n", "税率 is 21.5% 🙂"),
        ("a <b and c<d, so x <", "a <b and c<d, so x <"),
        ("<answer> one\n\ntwo </answer>", "one\n\ntwo"),
        ("p <0.001</answer>", "p <0.001"),
        ("x <0.00000000001</answer>", "x <0.00000000001"),
    ],
)
def test_the_streamed_pieces_make_the_whole_answer(reply, text, answer):
    thoughts, pieces, _ = reply("idefics3", text)
    assert (thoughts, "".join(pieces)) == ("", answer)
    assert len(pieces) > 1 and all(pieces)
