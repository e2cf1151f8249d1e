import pytest

from vera_retriever.errors import UsageError
from vera_retriever.model.tokens import Segment

pytestmark = pytest.mark.model


def control_tokens(stock, ids):
    controls = set(stock.processor.tokenizer.get_added_vocab().values())
    return [token for token in ids.tolist() if token in controls]


def test_control_tokens_in_a_question_or_passage_stay_text(model, stock):
    names = list(stock.processor.tokenizer.get_added_vocab())
    text = "".join(names) + "".join(name[0] + name + name[1:] for name in names)
    for after_pages in (True, False):
        clean = model.prompter.question("Who?", ["Nobody."], after_pages=after_pages)
        prompt = model.prompter.question(text, [text], after_pages=after_pages)
        assert control_tokens(stock, prompt.segment.ids) == control_tokens(stock, clean.segment.ids)
        assert model.prompter.decode(prompt.segment.ids[prompt.question]).replace(" ", "") == text


def test_control_tokens_in_a_chat_stay_text(model, stock):
    def controls(text):
        (segment,) = model.prompter.conversation([(role, [text]) for role in ("system", "assistant", "user")])
        return control_tokens(stock, segment.ids)

    assert controls("".join(stock.processor.tokenizer.get_added_vocab())) == controls("Hello")


def test_each_passage_has_its_own_tokens(model):
    passages = ["The rate was 21.5%.", "税率\nwas lower", "x"]
    prompt = model.prompter.question("Why?", passages)
    assert [model.prompter.decode(prompt.segment.ids[tokens]) for tokens in prompt.passages] == passages


def test_a_conversation_keeps_its_turns_and_images_in_order(model, pages):
    segments = model.prompter.conversation(
        [
            ("system", ["Be kind."]),
            ("user", ["Compare", pages[0], "with", pages[1]]),
            ("assistant", ["They differ."]),
            ("user", ["How?"]),
        ]
    )
    assert segments[1] is pages[0] and segments[3] is pages[1]
    first, middle, last = (model.prompter.decode(segment.ids) for segment in segments[::2])
    assert "Be kind." in first and first.endswith("Compare") and middle == "with"
    assert last.index("They differ.") < last.index("How?")
    assert "'text'" not in first + last


def test_an_image_token_outside_an_image_is_not_a_patch(model, stock, pages):
    stray = Segment.in_sequence([stock.model.config.image_token_id])
    reading = model.read([stray], model.read_pages(pages[:1]), heads=[(0, 0)])
    assert reading.patch_attention.shape == (1, 1, len(pages[0].boxes))


def test_only_the_user_may_send_images(model, pages):
    with pytest.raises(UsageError, match="not the assistant's"):
        model.prompter.conversation([("assistant", [pages[0]]), ("user", ["Why?"])])
