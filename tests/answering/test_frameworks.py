"""Citations and chat history in LangChain and LlamaIndex."""

import json

import langchain_vera
import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from llama_index.core.base.response.schema import Response, StreamingResponse
from llama_index.retrievers import vera as llama_vera

from vera_retriever import SAMPLE_PDF
from vera_retriever.evidence.marks import UNSUPPORTED

pytestmark = pytest.mark.model

TAX = "What was the tax rate in 2024?"
WRITTEN = "The tax rate was 21.5%. It will be 48%."


@pytest.mark.parametrize(
    "history",
    [[HumanMessage(TAX), AIMessage("21.5%")], [("human", TAX), ("ai", "21.5%")], [(TAX, "21.5%")]],
)
@pytest.mark.parametrize("key", ["question", "input"])
def test_the_context_follows_the_chat_history_and_names_no_path(report, history, key):
    context = langchain_vera.VERARetriever(index=report).as_context(images=False)
    found = context.invoke({key: "And in 2023?", "chat_history": history})
    assert (found["question"], found["chat_history"]) == ("What was the tax rate in 2023?", history)
    text = found["context"][0].text
    assert report.search(found["question"])[0].in_context in text
    assert "[1] sample.pdf, page 2" in text and str(SAMPLE_PDF.parent) not in text


def test_a_chains_answer_is_checked(report):
    retriever = langchain_vera.VERARetriever(index=report)
    prompt = ChatPromptTemplate([MessagesPlaceholder("context"), ("human", "{question}")])
    answering = prompt | FakeListChatModel(responses=[WRITTEN])
    result = (retriever.as_context(images=False).assign(answer=answering) | retriever.as_citer()).invoke(TAX)
    assert result["answer"] == f"{WRITTEN} {UNSUPPORTED}"
    assert [c["supported"] for c in json.loads(json.dumps(result["citations"]))] == [True, False]


@pytest.mark.parametrize("make", [Response, str, lambda text: StreamingResponse(iter(text))])
def test_an_engines_answer_is_checked(report, make):
    response = llama_vera.cite(llama_vera.VERARetriever(report), TAX, make(WRITTEN))
    assert str(response) == f"{WRITTEN} {UNSUPPORTED}"
    assert [(c.supported, c.evidence.page) for c in response.metadata["citations"]] == [(True, 2), (False, 2)]
