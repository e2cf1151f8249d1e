import pytest
from llama_index.core import SimpleDirectoryReader
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.chat_engine.multi_modal_context import MultiModalContextChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CitationQueryEngine, RetrieverQueryEngine
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import ImageNode, MetadataMode, NodeWithScore, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.llms.openai import OpenAI, OpenAIResponses
from llama_index.retrievers.vera import VERALLM, VERAReranker, VERARetriever, create_vera_tool
from pydantic import ValidationError

from vera_retriever import SAMPLE_PDF, UsageError

pytestmark = pytest.mark.model

TAX = "What was the tax rate in 2024?"


@pytest.fixture
def llm(recorder):
    return OpenAI(model="gpt-4o", api_base=recorder.url, api_key="unused")


@pytest.fixture(scope="module")
def passages(index):
    """Five passages on three pages, so that some page holds several."""
    return index.search(TAX, k=5)


def year(operator, value):
    return MetadataFilter(key="year", operator=operator, value=value)


def assert_sent(request, passages, images):
    assert len(request.images) == (len({passage.page for passage in passages}) if images else 0)
    sent = " ".join(request.text.split())
    assert all(" ".join(passage.in_context.split()) in sent for passage in passages)
    assert "21.5%" in sent and "boxes" not in sent


def test_nodes_carry_their_place_and_keep_boxes_out_of_prompts(index, passages):
    (node,) = VERARetriever(index=index, similarity_top_k=1).retrieve(TAX)
    assert "21.5%" in node.text and 0 < node.score <= 1
    assert node.metadata == {
        "source": str(SAMPLE_PDF),
        "file_name": "sample.pdf",
        "page": 2,
        "page_label": "2",
        "total_pages": 3,
        "year": 2024,
        "boxes": passages[0].boxes,
        "title": passages[0].title,
        "section": passages[0].section,
        "passage": passages[0].text,
    }
    assert node.node.get_metadata_str(MetadataMode.LLM) == "file_name: sample.pdf\npage_label: 2"
    assert node.node.ref_doc_id == index.documents()[0].id


@pytest.mark.parametrize(
    ("members", "condition", "expected"),
    [
        ([], "and", [2022, 2023, 2024]),
        ([year("==", 2023)], "and", [2023]),
        ([year(">", 2022), year("<", 2024)], "and", [2023]),
        ([year(">=", 2024), year("<=", 2022)], "or", [2022, 2024]),
        ([year("==", 2022), year("in", [2023])], "not", [2024]),
        ([year("!=", 2022), MetadataFilters(filters=[year("nin", [2024])])], "and", [2023]),
    ],
)
def test_metadata_filters(notes, members, condition, expected):
    retriever = VERARetriever(notes, filters=MetadataFilters(filters=members, condition=condition))
    assert sorted(node.metadata["year"] for node in retriever.retrieve(TAX)) == expected


def test_bad_arguments_are_refused_before_any_file_is_read(notes):
    with pytest.raises(UsageError, match="text_match"):
        VERARetriever(notes, filters=MetadataFilters(filters=[year("text_match", "20")]))
    with pytest.raises(ValidationError, match="topk"):
        VERARetriever.from_files("absent.pdf", topk=3)


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("build", [RetrieverQueryEngine.from_args, CitationQueryEngine])
def test_query_engines_send_each_page_once_with_the_evidence(index, passages, recorder, llm, build, images):
    engine = build(VERARetriever(index, k=5, images=images), llm=llm, multimodal=images)
    assert str(engine.query(TAX)) == "Recorded."
    (request,) = recorder.requests()
    assert_sent(request, passages, images)


@pytest.mark.parametrize(
    ("engine", "argument", "images"),
    [(ContextChatEngine, "llm", False), (MultiModalContextChatEngine, "multi_modal_llm", True)],
)
def test_chat_engines(index, passages, recorder, llm, engine, argument, images):
    chat = engine.from_defaults(VERARetriever(index, k=5, images=True), **{argument: llm})
    assert str(chat.chat(TAX)) == "Recorded."
    (request,) = recorder.requests()
    assert_sent(request, passages, images)


async def test_an_agent_gets_pages_from_the_tool(index, passages, recorder, off_the_loop):
    off_the_loop(index, "search")
    llm = OpenAIResponses(model="gpt-4o", api_base=recorder.url, api_key="unused")
    tool = create_vera_tool(VERARetriever(index, k=5, images=True))
    assert str(await FunctionAgent(tools=[tool], llm=llm, streaming=False).run(TAX)) == "Recorded."
    assert_sent(recorder.requests()[-1], passages, images=True)


async def test_fusion_merges_repeats_and_leaves_the_loop_free(notes, llm, off_the_loop):
    off_the_loop(notes, "search")
    retrievers = [VERARetriever(notes, k=1), VERARetriever(notes, k=3)]
    fusion = QueryFusionRetriever(retrievers, llm=llm, num_queries=2, similarity_top_k=9)
    assert sorted(node.metadata["year"] for node in await fusion.aretrieve(TAX)) == [2022, 2023, 2024]


def test_the_reranker_narrows_a_readers_pages_on_the_real_pages(index):
    pages = SimpleDirectoryReader(input_files=[SAMPLE_PDF]).load_data()
    reranker = VERAReranker(index=index, top_n=1, images=True)
    passage, picture = reranker.postprocess_nodes([NodeWithScore(node=page) for page in pages], query_str=TAX)
    assert "21.5%" in passage.text and "Revenue" not in passage.text
    assert passage.metadata.items() >= pages[1].metadata.items()
    assert any(y0 < 0.55 < y1 for _, y0, _, y1 in passage.metadata["boxes"])
    assert passage.node.get_metadata_str(MetadataMode.LLM) == pages[1].get_metadata_str(MetadataMode.LLM)
    assert isinstance(picture.node, ImageNode) and picture.metadata["page_label"] == "2"


async def test_the_reranker_typesets_bare_text_in_an_engine(notes, recorder, llm, off_the_loop):
    off_the_loop(notes, "rerank")
    reranker = VERAReranker(index=notes, k=1)
    engine = RetrieverQueryEngine.from_args(VERARetriever(notes), llm=llm, node_postprocessors=[reranker])
    response = await engine.aquery(TAX)
    assert [node.text for node in response.source_nodes] == ["The tax rate in 2024 was 24%."]
    assert response.source_nodes[0].metadata["file_name"] == "2024.txt"
    with pytest.raises(UsageError, match="needs the question"):
        reranker.postprocess_nodes([NodeWithScore(node=TextNode(text="Tax."))])


async def test_the_local_model_gives_one_answer_through_all_its_methods(index, off_the_loop):
    llm, prompt = VERALLM(index=index, max_tokens=4), "Count from one to five in words."
    messages = [ChatMessage(prompt)]
    whole = llm.complete(prompt).text
    assert whole and llm.chat(messages).message.content == whole
    assert "".join(reply.delta for reply in llm.stream_complete(prompt)) == whole
    assert [reply.message.content for reply in llm.stream_chat(messages)][-1] == whole
    off_the_loop(index, "chat")
    assert (await llm.acomplete(prompt)).text == (await llm.achat(messages)).message.content == whole
    assert "".join([reply.delta async for reply in await llm.astream_chat(messages)]) == whole
    assert "".join([reply.delta async for reply in await llm.astream_complete(prompt)]) == whole
