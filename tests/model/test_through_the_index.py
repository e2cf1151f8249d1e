"""Every family behind the public interface."""

import pytest

from vera_retriever import VERAIndex
from vera_retriever.model.probe import EntropyTrigger

pytestmark = pytest.mark.model

LIMITS = {"heads": [(1, 0), (2, 3)], "resolution": 256, "max_thinking_tokens": 6, "max_answer_tokens": 3}
TEXT = "The effective tax rate was 21.5% in 2024."


def test_search_ask_and_chat(kind, model, tiny_folder, images):
    with VERAIndex(model=tiny_folder(kind), dtype="float32", top_patches=500, **LIMITS) as index:
        index.add_text(TEXT, source="note")
        for method in ("paper", "fused"):
            answer = index.ask("What was the tax rate?", method=method)
            assert [evidence.text for evidence in answer.evidence] == [TEXT]
            assert bool(answer.thoughts) == model.thinks
            assert "".join(index.ask_stream("What was the tax rate?", method=method)) == answer.text
        assert "".join(index.chat([("system", ["Be brief."]), ("user", [images[2], "What is this?"])]))


@pytest.mark.parametrize("forced", [None, True, False])
def test_the_trigger_is_on_for_thinking_models_unless_set(kind, model, tiny_folder, forced):
    with VERAIndex(model=tiny_folder(kind), dtype="float32", entropy_trigger=forced, **LIMITS) as index:
        wanted = model.thinks if forced is None else forced
        assert index.models.heads.trigger == (EntropyTrigger(2.0, 6) if wanted else None)
