import json

import pytest
from langchain.agents import create_agent
from langchain_community.document_loaders import PyPDFLoader
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import HumanMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import ConfigurableField
from langchain_openai import ChatOpenAI
from langchain_tests.integration_tests import RetrieversIntegrationTests
from langchain_vera import ChatVERA, VERAReranker, VERARetriever, create_vera_tool, evidence_blocks
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import ValidationError

from vera_retriever import SAMPLE_PDF, UsageError

pytestmark = pytest.mark.model

TAX = "What was the tax rate in 2024?"


class TestStandardSuite(RetrieversIntegrationTests):
    retriever_constructor = VERARetriever
    retriever_query_example = TAX

    @pytest.fixture(autouse=True)
    def use_index(self, index):
        self.index = index

    @property
    def retriever_constructor_params(self):
        return {"index": self.index}


def years(documents):
    return sorted(document.metadata["year"] for document in documents)


def hosted(recorder, **options):
    return ChatOpenAI(model="gpt-4o", base_url=recorder.url, api_key="unused", **options)


def test_documents_carry_the_usual_metadata_as_plain_data(index):
    evidence = []
    (document,) = VERARetriever(index=index, k=1).invoke(TAX, on_evidence=evidence.extend)
    assert "21.5%" in document.page_content
    assert document.metadata == {
        "source": str(SAMPLE_PDF),
        "page": 1,
        "page_label": "2",
        "total_pages": 3,
        "year": 2024,
        "boxes": evidence[0].boxes,
        "score": evidence[0].score,
        "title": evidence[0].title,
        "section": evidence[0].section,
        "passage": evidence[0].text,
    }
    assert document.page_content == evidence[0].in_context and evidence[0].section
    assert json.loads(json.dumps(document.metadata)) == document.metadata
    assert type(document.metadata["score"]) is type(document.metadata["boxes"][0][0]) is float


def test_a_filter_given_to_a_call_narrows_the_retrievers_own(notes):
    retriever = VERARetriever(index=notes, filter={"year": {"$gte": 2023}})
    assert years(retriever.invoke(TAX)) == [2023, 2024]
    assert years(retriever.invoke(TAX, where={"year": {"$lte": 2023}})) == [2023]
    assert retriever.invoke(TAX, filter={"year": 2022}) == []


def test_k_is_configurable(notes):
    retriever = VERARetriever(index=notes).configurable_fields(k=ConfigurableField(id="k"))
    assert len(retriever.invoke(TAX, {"configurable": {"k": 2}})) == 2


def test_bad_arguments_are_refused_before_any_file_is_read(notes):
    with pytest.raises(ValidationError, match="topk"):
        VERARetriever.from_files("absent.pdf", topk=3)
    with pytest.raises(UsageError, match="shortlist"):
        VERARetriever.from_files("absent.pdf", index=notes, shortlist=2)
    with pytest.raises(UsageError):
        VERARetriever(index=notes).invoke(TAX, k=0)


def test_from_files_sends_each_argument_to_its_owner(tmp_path):
    retriever = VERARetriever.from_files(
        [SAMPLE_PDF], k=2, path=tmp_path / "kept.vera", attention=False, metadata={"year": 2024}
    )
    assert years(retriever.invoke(TAX)) == [2024, 2024]
    assert (tmp_path / "kept.vera").is_dir() and not retriever.index.settings.attention


async def test_async_calls_and_batches_leave_the_loop_free(notes, off_the_loop):
    retriever = VERARetriever(index=notes)
    off_the_loop(notes, "search")
    assert len(await retriever.ainvoke(TAX, k=2)) == 2
    batch = await retriever.abatch(["The rate in 2022?", "The rate in 2023?"], k=1)
    assert [years(documents) for documents in batch] == [[2022], [2023]]
    assert len((await retriever.as_context().ainvoke(TAX))["documents"]) == 3
    assert "24%" in (await create_vera_tool(retriever).ainvoke({"query": TAX}))[-1]["text"]


def test_callbacks_see_the_retrieval_even_inside_a_tool(notes):
    class Listener(BaseCallbackHandler):
        def on_retriever_end(self, documents, **kwargs):
            heard.append(years(documents))

    heard, config = [], {"callbacks": [Listener()]}
    retriever = VERARetriever(index=notes, k=1)
    retriever.batch([TAX], config)
    retriever.as_context(images=False).invoke(TAX, config)
    create_vera_tool(retriever, images=False).invoke(TAX, config)
    assert heard == [[2024]] * 3


@pytest.mark.parametrize("responses", [False, True])
def test_a_chain_sends_each_page_once_with_the_evidence(index, recorder, responses):
    found = VERARetriever(index=index, k=5).as_context().invoke(TAX)
    prompt = ChatPromptTemplate([MessagesPlaceholder("context"), ("human", "{question}")])
    assert (prompt | hosted(recorder, use_responses_api=responses)).invoke(found).text == "Recorded."
    (request,) = recorder.requests()
    assert len(request.images) == len({document.metadata["page"] for document in found["documents"]})
    assert all(document.page_content in request.text for document in found["documents"])
    assert TAX in request.text and "21.5%" in request.text


def test_an_agent_with_a_checkpointer_gets_pages_from_the_tool(index, recorder):
    tool = create_vera_tool(VERARetriever(index=index, k=5))
    agent = create_agent(hosted(recorder, use_responses_api=True), [tool], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    agent.invoke({"messages": [("user", TAX)]}, thread)
    messages = agent.invoke({"messages": [("user", "Thank you.")]}, thread)["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai", "human", "ai"]
    # A checkpoint gives an artifact's documents back as dicts.
    pages = {document["metadata"]["page"] for document in messages[2].artifact}
    assert [len(request.images) for request in recorder.requests()] == [0, len(pages), len(pages)]
    assert "21.5%" in recorder.requests()[-1].text


def test_a_tool_without_images_sends_text_alone_to_chat_completions(notes, recorder):
    tool = create_vera_tool(VERARetriever(index=notes), images=False)
    create_agent(hosted(recorder), [tool]).invoke({"messages": [("user", TAX)]})
    request = recorder.requests()[-1]
    assert "[1] 2024.txt, page 1\n" in request.text and "The tax rate in 2024 was 24%." in request.text
    assert not request.images


async def test_the_reranker_narrows_a_loaders_pages_on_the_real_pages(index, off_the_loop):
    pages = PyPDFLoader(SAMPLE_PDF).load()
    off_the_loop(index, "rerank")
    (passage,) = await VERAReranker(index=index, top_n=1).acompress_documents(pages, TAX)
    assert "21.5%" in passage.page_content and "Revenue" not in passage.page_content
    assert passage.metadata.items() >= pages[1].metadata.items()
    assert any(y0 < 0.55 < y1 for _, y0, _, y1 in passage.metadata["boxes"])
    assert "boxes" not in pages[1].metadata


def test_the_reranker_typesets_bare_text(notes):
    documents = [Document("Gulls nest on the roof."), Document("The tax rate in 2024 was 9%.", id="tax")]
    reranker = VERAReranker(index=notes, k=1)
    passages, evidence = reranker.rerank(documents, TAX)
    assert [(passage.id, passage.page_content) for passage in passages] == [
        ("tax", documents[1].page_content)
    ]
    assert [block["type"] for block in evidence_blocks(passages, evidence)] == ["image", "text"]
    assert reranker.compress_documents([], TAX) == []
    assert len(notes.documents()) == 3


async def test_the_local_model_streams_and_stops(index, off_the_loop):
    model = ChatVERA(index=index, max_tokens=8)
    question = "Count from one to five in words."
    whole = model.invoke(question).text
    off_the_loop(index, "chat")
    pieces = [chunk.text async for chunk in model.astream(question) if chunk.text]
    assert len(pieces) > 1 and "".join(pieces) == whole
    stop = whole[len(pieces[0]) - 1 :][:3]
    assert (await model.ainvoke(question, stop=[stop])).text == whole.partition(stop)[0]


def test_the_local_model_refuses_what_it_cannot_do(notes, recorder):
    model, tool = ChatVERA(index=notes), create_vera_tool(VERARetriever(index=notes))
    with pytest.raises(UsageError, match="cannot choose among tools"):
        model.bind_tools([tool, tool])
    with pytest.raises(UsageError, match="fetches no address"):
        model.invoke([HumanMessage([{"type": "image", "url": f"{recorder.url}/page.png"}])])
