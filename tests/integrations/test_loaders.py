"""Which of a loader's documents are searched on their real pages, and which are typeset."""

import datetime

import langchain_vera
import pymupdf
import pytest
from langchain_community.document_loaders import PyMuPDFLoader, PyPDFLoader
from langchain_core.documents import Document
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import SimpleDirectoryReader
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.schema import NodeWithScore
from llama_index.readers.file import PyMuPDFReader
from llama_index.retrievers import vera as llama_vera

from vera_retriever import SAMPLE_PDF, VERAIndex

pytestmark = pytest.mark.model

TAX = "What was the tax rate in 2024?"


def from_documents(documents, **options):
    return langchain_vera.VERARetriever.from_documents(documents, attention=False, **options)


def on_the_tax_row(metadata):
    return metadata["page_label"] == "2" and any(y0 < 0.55 < y1 for _, y0, _, y1 in metadata["boxes"])


def chunks():
    splitter = RecursiveCharacterTextSplitter(chunk_size=200, chunk_overlap=30, add_start_index=True)
    return splitter.split_documents(PyPDFLoader(SAMPLE_PDF).load())


def read():
    return SimpleDirectoryReader(input_files=[SAMPLE_PDF]).load_data()


@pytest.mark.parametrize(
    "load", [PyMuPDFLoader(SAMPLE_PDF).load, PyPDFLoader(SAMPLE_PDF, mode="single").load, chunks]
)
def test_langchain_documents_become_the_real_file(load):
    retriever = from_documents(load(), k=1, metadata={"year": 2024})
    assert [record.pages for record in retriever.index.documents()] == [3]
    (found,) = retriever.invoke(TAX, where={"year": 2024})
    assert on_the_tax_row(found.metadata) and found.metadata["title"].startswith("Tidewren")


@pytest.mark.parametrize(
    "load",
    [read, lambda: PyMuPDFReader().load(SAMPLE_PDF), lambda: TokenTextSplitter(100, 10)(read())],
)
def test_llama_index_documents_become_the_real_file(load):
    retriever = llama_vera.VERARetriever.from_documents(load(), k=1, attention=False)
    assert [record.pages for record in retriever.index.documents()] == [3]
    assert on_the_tax_row(retriever.retrieve(TAX)[0].metadata)


@pytest.fixture
def redacted(tmp_path):
    with pymupdf.open() as pdf:
        for line in ("The winning bid was eighty thousand crowns in all.", "Bids closed in May."):
            page = pdf.new_page()
            page.insert_text((40, 100), line)
            page.insert_text((40, 200), "The losing bid was a secret.", color=(1, 1, 1))
        pdf[0].draw_rect(pdf[0].search_for("eighty thousand")[0], fill=(0, 0, 0))
        pdf.save(tmp_path / "bids.pdf")
    return tmp_path / "bids.pdf"


def test_unseen_words_stay_out_when_documents_are_typeset(redacted):
    pages = PyPDFLoader(redacted).load()
    for number, page in enumerate(pages):
        page.metadata["chunk_id"] = number
    found = from_documents(pages).invoke("What was the winning bid?")
    assert {d.page_content for d in found} == {"The winning bid was crowns in all.", "Bids closed in May."}


def test_unseen_words_stay_out_when_a_reranker_typesets(redacted):
    whole = PyPDFLoader(redacted, mode="single").load()
    reranker = langchain_vera.VERAReranker(index=VERAIndex(attention=False))
    found = reranker.compress_documents(whole, "What was the bid?")
    text = " ".join(document.page_content for document in found)
    assert "The winning bid" in text and "eighty" not in text and "secret" not in text


def test_a_document_with_an_id_replaces_its_old_self(tmp_path):
    for price in (10, 12):
        ticket = Document(f"A ticket costs {price} euros.", id="price", metadata={"page": float("nan")})
        retriever = from_documents([ticket], path=tmp_path / "index")
    assert [d.page_content for d in retriever.invoke("How much?")] == ["A ticket costs 12 euros."]


def test_a_page_with_no_text_comes_along_with_its_file(tmp_path):
    with pymupdf.open(SAMPLE_PDF) as pdf:
        pdf.new_page(0)
        pdf.save(tmp_path / "cover.pdf")
    for mode in "page", "single":
        retriever = from_documents(PyPDFLoader(tmp_path / "cover.pdf", mode=mode).load(), k=1)
        evidence = []
        retriever.invoke(TAX, on_evidence=evidence.extend)
        assert evidence[0].page == 3 and evidence[0].pdf() == (tmp_path / "cover.pdf").read_bytes()


def test_pages_left_out_stay_out_and_can_be_added_later():
    pages = PyPDFLoader(SAMPLE_PDF).load()
    retriever = from_documents(pages[1:2], k=50)
    found = retriever.invoke(TAX)
    assert on_the_tax_row(found[0].metadata)
    assert {document.metadata["page"] for document in found} == {1}
    langchain_vera.VERARetriever.from_documents(pages[2:], index=retriever.index)
    assert {document.metadata["page"] for document in retriever.invoke("Routes and tax")} == {1, 2}


@pytest.mark.parametrize("replacement", ["[REDACTED]", ""])
def test_redacted_words_do_not_come_back_from_the_file(notes, replacement):
    pages = PyPDFLoader(SAMPLE_PDF).load()
    pages[1].page_content = pages[1].page_content.replace("21.5%", replacement)
    retrieved = from_documents(pages, k=50).invoke(TAX)
    reranked = langchain_vera.VERAReranker(index=notes, k=50).compress_documents(pages, TAX)
    for found in retrieved, reranked:
        assert not any("21.5" in document.page_content for document in found)
        edited = next(document.metadata for document in found if "24.0%" in document.page_content)
        assert (edited["source"], edited["page"], edited["boxes"]) == (str(SAMPLE_PDF), 1, [])


def test_a_reranked_chunk_gets_real_boxes_and_not_the_rest_of_its_page(notes):
    chunk = next(chunk for chunk in chunks() if "21.5%" in chunk.page_content)
    found = langchain_vera.VERAReranker(index=notes, k=9).compress_documents([chunk], TAX)
    assert on_the_tax_row(found[0].metadata)
    assert not any(word in passage.page_content for passage in found for word in ("Revenue", "cents"))


def test_texts_that_share_a_source_or_have_none_are_all_kept():
    texts = ["Gulls nest on the roof.", "Terns dive for eels.", "Seals rest on sand.", "Otters eat crabs."]
    metadata = [{"source": "gone.pdf", "page": 7}, {"source": "gone.pdf", "page": 8}, {}]
    metadata.append({"seen": datetime.date(2024, 5, 1)})
    retriever = from_documents(
        [Document(text, metadata=own) for text, own in zip(texts, metadata, strict=True)]
    )
    found = {document.page_content: document.metadata for document in retriever.invoke("Which animals?")}
    assert sorted(found) == sorted(texts)
    assert [found[text]["page"] for text in texts[:2]] == [7, 8]
    assert found[texts[3]]["seen"] == "2024-05-01"


def test_metadata_that_differs_by_page_can_still_be_filtered():
    pages = PyPDFLoader(SAMPLE_PDF).load()
    for page in pages:
        page.metadata["public"] = page.metadata["page"] != 1
    found = from_documents(pages, k=50).invoke(TAX, where={"public": True})
    assert {document.metadata["page"] for document in found} == {0, 2}


def test_a_page_label_is_not_taken_for_a_position(notes, tmp_path):
    with pymupdf.open(SAMPLE_PDF) as pdf:
        pdf.set_page_labels(
            [{"startpage": 0, "style": "D"}, {"startpage": 1, "style": "D", "firstpagenum": 1}]
        )
        pdf.save(tmp_path / "labelled.pdf")
    nodes = [NodeWithScore(node=page) for page in SimpleDirectoryReader(tmp_path).load_data()]
    (found,) = llama_vera.VERAReranker(index=notes, k=1).postprocess_nodes(nodes, query_str=TAX)
    assert (found.metadata["page"], found.metadata["page_label"]) == (2, "1")
    assert "21.5%" in found.text
