"""A LlamaIndex query engine that answers from the evidence and its page. It runs locally, with no key."""

from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.retrievers.vera import VERALLM, VERARetriever

from vera_retriever import SAMPLE_PDF

retriever = VERARetriever.from_files(SAMPLE_PDF, k=1, images=True)
llm = VERALLM(index=retriever.index, max_tokens=24)  # Or any LLM that takes images.
engine = RetrieverQueryEngine.from_args(retriever, llm=llm, multimodal=True)

response = engine.query("What was the tax rate in 2024?")
passage = response.source_nodes[0]
print(response)
print(f"Page {passage.metadata['page_label']}: {passage.metadata['passage']}")
