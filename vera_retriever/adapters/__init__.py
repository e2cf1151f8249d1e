"""What the LangChain and LlamaIndex adapters share. Nothing here imports either framework."""
