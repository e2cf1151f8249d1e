import random

import pytest
from llama_index.core import get_response_synthesizer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.retrievers.vera import VERALLM, VERARetriever

from vera_retriever import SAMPLE_PDF, VERAIndex
from vera_retriever.model.loading import load_model

pytestmark = pytest.mark.model

numbers = random.Random(0)
TEXTS = {
    "prose": "The ferries carried more passengers than in any earlier year. " * 900,
    "accounts": " ".join(str(numbers.randrange(10**12)) for _ in range(1500)),
    "korean": "이 계약은 양 당사자가 서명한 날부터 효력이 발생합니다. " * 300,
}


@pytest.fixture
def calls(monkeypatch):
    """The messages of each call, which is not run: that would take minutes."""
    made = []
    monkeypatch.setattr(VERAIndex, "chat", lambda _, turns, max_tokens: made.append(turns) or ["Unknown."])
    return made


@pytest.mark.parametrize("max_tokens", [64, 2000])
@pytest.mark.parametrize("kind", TEXTS)
def test_what_llama_index_packs_fits_the_model_with_its_answer(notes, calls, kind, max_tokens):
    llm, model = VERALLM(index=notes, max_tokens=max_tokens), load_model(notes.settings.model)
    get_response_synthesizer(llm=llm).get_response("How many?", [TEXTS[kind]])
    longest = max(sum(map(len, model.prompter.conversation(turns))) for turns in calls)
    assert 1500 < longest <= model.context_length - max_tokens


def test_a_page_and_its_passages_go_in_one_call(calls):
    retriever = VERARetriever.from_files(SAMPLE_PDF, images=True, k=1, attention=False)
    llm = VERALLM(index=retriever.index)
    RetrieverQueryEngine.from_args(retriever, llm=llm, multimodal=True).query("What was the tax rate?")
    assert len(calls) == 1
    assert VERALLM(index=retriever.index, context_window=5000).metadata.context_window == 5000
