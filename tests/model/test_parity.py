"""Every family against the stock model's own forward pass and generation."""

import copy
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
import torch
from PIL import Image
from torch.testing import assert_close

from tests.model.stock import entropies, of_heads
from tests.model.tiny import LAYERS
from vera_retriever.errors import UsageError
from vera_retriever.model.generation import decode_greedily
from vera_retriever.model.probe import EntropyTrigger, probe
from vera_retriever.model.tokens import Segment

pytestmark = pytest.mark.model

QUESTION = "What was the effective tax rate?"
HEADS = [(2, 3), (0, 0), (2, 1), (1, 2)]


def assert_same(ours, theirs):
    assert_close(torch.as_tensor(ours), torch.as_tensor(theirs), rtol=2e-3, atol=1e-6)


def greedy(model, segments, context, tokens=8, **options):
    return [token for token, _ in islice(decode_greedily(model, segments, context, **options), tokens)]


@pytest.mark.parametrize("chosen", [[0], [2], [0, 1, 2], [2, 1, 1]], ids=str)
def test_probe_equals_eager_attention(model, stock, images, pages, chosen):
    inputs = stock.inputs([images[n] for n in chosen], QUESTION)
    attention = stock.forward(inputs)[0].flatten(0, 1)[..., stock.patches(inputs)]
    prompt = model.prompter.question(QUESTION)
    segments = [model.prompter.opening, *(pages[n] for n in chosen), prompt.segment]
    assert np.concatenate([segment.ids for segment in segments]).tolist() == inputs["input_ids"][0].tolist()

    seen = probe(model, model.read_pages(segments[1:-1]), QUESTION, model.all_heads)

    assert_same(seen.at_moment, attention[:, -1])
    assert_same(seen.at_question, attention[:, -len(prompt.segment) :][:, prompt.question].mean(dim=1))
    assert model.prompter.decode(prompt.segment.ids[prompt.question]).strip() == QUESTION


def test_a_blank_page_equals_the_stock_models(model, stock):
    white = Image.new("RGB", model.family.image_size(595, 842, 256), "white")
    inputs = stock.inputs([white], QUESTION)
    seen = probe(model, model.read_pages([model.encode(white)]), QUESTION, HEADS)
    assert_same(seen.at_moment, of_heads(stock.forward(inputs)[0], HEADS)[:, -1, stock.patches(inputs)])


def test_cached_and_uncached_answers_equal_stock_generation(model, stock, images, pages):
    inputs = stock.inputs(images, QUESTION)
    expected, logits, _ = stock.generate(inputs, 8)
    question, context = model.prompter.question(QUESTION).segment, model.read_pages(pages)

    assert greedy(model, [question], context) == expected
    assert greedy(model, [model.prompter.opening, *pages, question], None) == expected
    assert_close(model.read([question], context).logits, logits[0], rtol=0, atol=1e-3)


def test_pages_read_one_after_another_equal_pages_read_together(model, pages):
    in_turn = model.read(pages[1:], model.read_pages(pages[:1])).context
    together = probe(model, model.read_pages(pages), QUESTION, HEADS)
    assert_same(probe(model, in_turn, QUESTION, HEADS).at_moment, together.at_moment)


def test_alternating_contexts_from_threads_keep_their_own_positions(model, stock, images, pages):
    contexts = [model.read_pages([page]) for page in pages[:2]]
    expected = [stock.generate(stock.inputs([image], QUESTION), 4)[0] for image in images[:2]]
    question = model.prompter.question(QUESTION).segment
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda context: greedy(model, [question], context, 4), contexts * 3))
    assert answers == expected * 3


def test_use_changes_neither_context_nor_pages(model, pages):
    pages_before = copy.deepcopy(pages)
    context = model.read_pages(pages)
    before = copy.deepcopy(context)
    probe(model, context, QUESTION, HEADS, EntropyTrigger(99, 3))
    greedy(model, [model.prompter.question("Who?").segment], context, masked=HEADS)
    for now, then in zip([context, *pages], [before, *pages_before], strict=True):
        assert_close(vars(now), vars(then), rtol=0, atol=0)


def test_nothing_runs_past_the_deepest_head(model, pages):
    heads, started = [(1, 3), (0, 1)], []
    whole = probe(model, model.read_pages(pages), QUESTION, heads)
    hooks = [
        part.register_forward_pre_hook(lambda *_, name=(number, name): started.append(name))
        for number, layer in enumerate(model.family.decoder.layers)
        for name, part in (("attention", layer.self_attn), ("mlp", layer.mlp))
    ]
    try:
        shallow = probe(model, model.read_pages(pages, depth=2), QUESTION, heads)
    finally:
        for hook in hooks:
            hook.remove()
    assert started == [(0, "attention"), (0, "mlp"), (1, "attention")] * 2
    assert (shallow.at_moment == whole.at_moment).all()


def test_masked_heads_equal_a_model_without_their_output(model, stock, images, pages):
    masked = [(0, 1), (2, 0), (LAYERS - 1, 3)]
    pruned = copy.deepcopy(stock)
    decoder = pruned.model.get_decoder()
    for layer, head in masked:
        decoder.layers[layer].self_attn.o_proj.weight.data[:, 16 * head : 16 * (head + 1)] = 0
    expected, logits, _ = pruned.generate(pruned.inputs(images, QUESTION), 4)
    segments = [model.prompter.opening, *pages, model.prompter.question(QUESTION).segment]

    assert_close(model.read(segments, masked=masked).logits, logits[0], rtol=0, atol=1e-3)
    assert np.abs(model.read(segments).logits - logits[0]).max() > 0.1
    assert greedy(model, segments, None, 4, masked=masked) == expected


def test_the_trigger_probes_the_first_uncertain_token_or_else_the_most_uncertain(model, stock, images, pages):
    _, logits, attention = stock.generate(stock.inputs(images, QUESTION), 12)
    entropy, context = entropies(logits), model.read_pages(pages)
    ordered = sorted(entropy)
    between = [(low + high) / 2 for low, high in zip(ordered[-4:-1], ordered[-3:], strict=True)]
    cases = [
        (0.0, 12, 0),
        (99.0, 12, entropy.index(max(entropy))),
        (99.0, 3, entropy.index(max(entropy[:3]))),
    ]
    cases += [(limit, 12, next(n for n, nats in enumerate(entropy) if nats > limit)) for limit in between]
    assert any(step > 0 for *_, step in cases)
    for threshold, max_tokens, step in cases:
        seen = probe(model, context, QUESTION, HEADS, EntropyTrigger(threshold, max_tokens))
        assert seen.step == step
        assert_same(seen.at_moment, of_heads(attention[step], HEADS))


def test_a_prompt_past_the_models_limit_is_refused(model):
    with pytest.raises(UsageError, match="8193 tokens; the model's limit is 8192"):
        model.read([Segment.in_sequence([5] * 8193)])
