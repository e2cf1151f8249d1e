"""Keep your vector store, and narrow the pages that it finds to the rows that answer the question.

Needs `pip install langchain-community pypdf`.
"""

from langchain_classic.retrievers import ContextualCompressionRetriever
from langchain_community.document_loaders import PyPDFLoader
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_vera import VERAReranker

from vera_retriever import SAMPLE_PDF
from vera_retriever.model.text import load_embedder


class LocalEmbeddings(Embeddings):
    """Stands in for the embeddings that you already use, so that this runs with no key."""

    embedder = load_embedder("intfloat/e5-small-v2")

    def embed_documents(self, texts):
        return self.embedder.embed_passages(texts).tolist()

    def embed_query(self, text):
        return self.embedder.embed_query(text).tolist()


store = InMemoryVectorStore.from_documents(PyPDFLoader(SAMPLE_PDF).load(), LocalEmbeddings())
retriever = ContextualCompressionRetriever(
    base_retriever=store.as_retriever(search_kwargs={"k": 2}), base_compressor=VERAReranker(k=1)
)

for document in retriever.invoke("What was the tax rate in 2024?"):
    print(f"Page {document.metadata['page_label']}: {document.metadata['passage']}")
